/* What `pirate stat` prints: a table for people, or lines of JSON. */
#pragma once

#include "pirate/watch/watch.h"

#include <stdio.h>

struct display {
    FILE *out;
    bool json;
    bool in_place;  /* each interval's rows replace those before */
    size_t printed; /* rows that are on show */
};

struct stat_row {
    pid_t pid;
    struct reading reading;
};

void display_rows(struct display *display, const struct stat_row *rows, size_t count, double time_s,
                  bool total);
