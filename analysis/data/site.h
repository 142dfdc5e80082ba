/* The call stacks that allocated memory, each from the first function that is the program's own
 * business rather than an allocator's. */
#pragma once

#include "proto/stream.h"

/* Valid UTF-8. The file and the object may be NULL. */
struct site_frame {
    char *function, *file, *object;
    unsigned line;
    bool is_unnamed; /* it has no symbol, and goes by its address */
};

struct site {
    char *name; /* "build_index (index.c:41)", which many stacks may share; NULL if never named */
    struct site_frame *frames; /* the innermost first */
    size_t depth;
};

/* An array of struct site, by id. */
GArray *site_list_new(void);
void site_list_add(GArray *sites, const Site *message);
