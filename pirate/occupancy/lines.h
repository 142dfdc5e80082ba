/* Which lines of a page a probe reads. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PROBED_LINE_BYTES = 64 };

/* A CPU goes on with the system call while it waits for a line. Where the kernel's defences make
 * that call slow, this hides most of a miss. A long read leaves it no room to go on. */
enum read_length { SHORT_READ = 1, LONG_READ = 2048 };

/* Where the reads begin. Those at `other` bring in all that the timed one needs, but its line. */
struct lines {
    uint64_t other, probed;
    size_t bytes; /* of each read */
};

/* Each turn at one page probes a line that the turns just before it did not bring in. */
struct lines lines_of(uint64_t page_address, uint64_t turn, enum read_length length);
