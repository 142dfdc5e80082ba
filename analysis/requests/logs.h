/* Every request of the logs that the user named. */
#pragma once

#include "analysis/requests/entry.h"

struct log_summary {
    uint64_t requests, malformed;
    int64_t first_ns, last_ns;               /* starts */
    double moment_step_ns, duration_step_ns; /* the coarsest of the files' finest */
    bool tells_outcomes, omits_failures;
    bool by_event_loop; /* timed by a server that reads its clock once in each turn of its loop */
    bool from_client_start; /* its times count from then */
};

struct log_reading {
    const struct log_options *options;
    double reference_ns; /* a moment of the recording, by the logs' clock */
    size_t tail_bytes;   /* of each file; 0 for the whole */
    void (*visit)(const struct request *request, void *context);
    void *context;
    const GArray *client_starts; /* int64_t, since 1970, for each run; may be NULL */
};

bool read_logs(const struct log_reading *reading, struct log_summary *summary, GError **error);
