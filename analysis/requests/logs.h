/* Every request of the logs that the user named. */
#pragma once

#include "analysis/requests/formats.h"

struct log_summary {
    uint64_t requests, malformed;
    int64_t first_ns, last_ns;               /* starts */
    double moment_step_ns, duration_step_ns; /* the coarsest of the files' finest */
};

struct log_reading {
    const struct log_options *options;
    double reference_ns; /* a moment of the recording, by the logs' clock */
    size_t tail_bytes;   /* of each file; 0 for the whole */
    void (*visit)(const struct request *request, void *context);
    void *context;
};

bool read_logs(const struct log_reading *reading, struct log_summary *summary, GError **error);
