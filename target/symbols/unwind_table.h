/* Where functions begin, by the index that .eh_frame_hdr holds. Stripping leaves it in place. */
#pragma once

#include "base/error.h"

/* Appends each start as a uint64_t. The section lies at that address, and has this machine's byte
 * order. One of another form than linkers write gives none. */
void read_function_starts(const uint8_t *section, size_t bytes, uint64_t address, GArray *starts);
