#include "pirate/machine/core_speed.h"

#include "pirate/machine/cpu.h"

#include <glib.h>

/* Independent sums fill the core's ports, so that they slow down when those are shared. */
UNINSTRUMENTED static uint64_t time_sums(void)
{
    enum { STEPS = 1024 };
    uint64_t began = fenced_ticks(), a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0;
#pragma GCC unroll 4
    for (int step = 0; step < STEPS; step++) {
        a += began, b ^= began, c += began, d ^= began;
        e += began, f ^= began, g += began, h ^= began;
        __asm__ volatile(""
                         : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(g), "+r"(h));
    }
    return fenced_ticks() - began;
}

uint64_t time_core(void)
{
    /* The median leaves out one that met cold code or an interrupt. */
    uint64_t first = time_sums(), second = time_sums(), third = time_sums();
    return CLAMP(third, MIN(first, second), MAX(first, second));
}
