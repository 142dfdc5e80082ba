#include "base/clock.h"

#include <unistd.h>

uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

uint64_t ticks_to_ns(uint64_t clock_ticks)
{
    return clock_ticks * (1000000000 / (uint64_t)sysconf(_SC_CLK_TCK));
}
