/* Sample targets with known behaviour. A unit of each takes some tens of microseconds. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { LINE_WORDS = 8 };

struct worker {
    uint64_t *data; /* shared between workers, and only read */
    size_t lines;
    uint64_t state, position, sum;
};

/* Each line's first word is the next line of one random cycle. NULL without memory. */
uint64_t *make_data(size_t lines, int linked);

/* Their names are what --functions and --work=function see. */
void random_reads(struct worker *worker);
void skewed_reads(struct worker *worker);
void sequential_scan(struct worker *worker);
void pointer_chase(struct worker *worker);
void compute_only(struct worker *worker);
