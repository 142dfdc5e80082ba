/* The requests of a recording, summed by condition and by block of sweeps. */
#pragma once

#include "proto/condition.h"

/* Durations are counted in steps of about 2%, up to 18 minutes. The last is for the unanswered. */
enum { STEPS_PER_DOUBLING = 32, DURATION_STEPS = 40 * STEPS_PER_DOUBLING + 1, REQUEST_BLOCKS = 16 };

size_t duration_step(double ns);

/* The duration so far through the steps. */
double step_duration_ns(double steps);

struct request_cell {
    uint64_t overran; /* requests that were not answered within their sample */
    struct {
        uint64_t count, steps;
    } halves[2]; /* of the samples, in which they began */
    uint32_t at[DURATION_STEPS];
};

struct request_row {
    struct condition condition;
    bool whole_runs;
    struct request_cell *cells[REQUEST_BLOCKS]; /* NULL for an empty one */
};

typedef struct joined {
    GArray *ended; /* uint32_t for each sample, in order: the requests that ended in it */
    GArray *rows;  /* struct request_row */
    uint64_t logged, malformed;
    double missed_share; /* of the samples, of which the log says nothing */
    double step_ns;      /* in which the log gives durations */
    bool tells_outcomes, omits_failures;
    bool by_event_loop; /* timed by a server that reads its clock once in each turn of its loop */
} Joined;

Joined *joined_new(void);
void joined_free(Joined *joined);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Joined, joined_free)

/* NULL where there is none. */
const struct request_row *joined_row(const Joined *joined, struct condition condition,
                                     bool whole_runs);

/* The index of that row, which is made if need be; -1 past the limit on conditions. */
int joined_add_row(Joined *joined, struct condition condition, bool whole_runs);
struct request_cell *joined_cell(Joined *joined, size_t row, size_t block);

/* Of the requests of one row or, for NULL, of all. NAN where the log does not tell. */
double failed_share(const Joined *joined, const struct request_row *row);

/* As parts that each fit a frame, and back. */
void joined_store(const Joined *joined, void (*put)(Requests *part, void *context), void *context);
void joined_load(Joined *joined, const Requests *part);
