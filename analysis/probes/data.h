/* The named parts of the target's memory. */
#pragma once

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
