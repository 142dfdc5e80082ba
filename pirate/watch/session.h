/* Watches a command or some processes to their end, and shows each interval and the total. */
#pragma once

#include "pirate/sensor/probe_choice.h"
#include "pirate/watch/display.h"

enum { MOST_WATCHED = 16 };

struct watch_request {
    char **command; /* or NULL, with pids */
    pid_t pids[MOST_WATCHED];
    size_t pid_count;
    enum probe probe;
    uint64_t interval_ns;
};

/* Returns the command's exit status, or 0 for processes. The error may be set beside it. */
int watch_and_show(const struct watch_request *request, struct display *display, Findings *findings,
                   GError **error);
