#pragma once

#include <stdbool.h>

/* Whether the function allocates only for its callers, as xmalloc, operator new and a vector's
 * growth do. Its source file and its program or library may be NULL. */
bool is_allocation_wrapper(const char *function, const char *file, const char *object);
