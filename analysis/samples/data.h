/* The named parts of the target's memory, and the hits that fell in each. */
#pragma once

#include "analysis/samples/occupancy.h"
#include "proto/stream.h"

struct data_part {
    char *name, *mapping; /* valid UTF-8; the second is NULL for a mapping itself */
    Name__Kind kind;
    double resident_bytes;
};

/* An array of struct data_part, by id. One that was never named has no name. */
GArray *data_parts_new(void);

/* It passes over the names of other things. */
void data_parts_add(GArray *parts, const Name *name);

/* Under one condition. Bytes are summed as in struct occupancy_sums, with the false hits in. */
struct data_hits {
    GArray *bytes; /* double, by id; NULL at first */
};

/* With the sums of that frame. */
void data_hits_add(struct data_hits *hits, const PerfCtrDump *frame,
                   const struct occupancy_sums *sums);
void data_hits_clear(struct data_hits *hits);

static inline double data_hit_bytes(const struct data_hits *hits, size_t id)
{
    return hits->bytes && id < hits->bytes->len ? g_array_index(hits->bytes, double, id) : 0;
}
