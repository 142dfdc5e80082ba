/* Finds the samples in which the server was at work, and of which its log says nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A sample, with the pause after it. */
struct activity {
    int64_t start_ns;
    bool serving;        /* by the recording */
    bool logged;         /* some request began or ended in it */
    int64_t earliest_ns; /* the start of the longest of those; its own, at first */
};

/* Their share of those in which it was serving. */
double share_in_holes(const struct activity *samples, size_t count, uint64_t requests);
