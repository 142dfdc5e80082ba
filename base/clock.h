#pragma once

#include <stdint.h>
#include <time.h>

uint64_t clock_ns(clockid_t clock);
uint64_t monotonic_ns(void);

/* From the clock ticks that /proc counts in. */
uint64_t ticks_to_ns(uint64_t clock_ticks);

/* The difference, or 0 where it would be negative. */
static inline uint64_t excess(uint64_t value, uint64_t over)
{
    return value > over ? value - over : 0;
}
