/* The few instructions that differ between architectures. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum hypervisor { HYPERVISOR_UNKNOWN, HYPERVISOR_ABSENT, HYPERVISOR_PRESENT };

#if defined(__x86_64__)

#include <cpuid.h>

static inline uint64_t ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* After every earlier load has finished, and before any later one begins. */
static inline uint64_t fenced_ticks(void)
{
    uint32_t low, high;
    __asm__ volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
    return (uint64_t)high << 32 | low;
}

static inline void relax(void)
{
    __builtin_ia32_pause();
}

static inline void flush_line(const void *line)
{
    __asm__ volatile("clflush (%0); mfence" : : "r"(line) : "memory");
}

/* Loads the line and gives 0, which the CPU cannot know until the load is done. */
static inline uintptr_t load_as_zero(const void *line)
{
    uintptr_t zero;
    __asm__ volatile("movzbl (%1), %k0; shr $8, %0" : "=r"(zero) : "r"(line) : "cc", "memory");
    return zero;
}

static inline void prefetch_line(const void *line)
{
    __asm__ volatile("prefetcht1 %0" : : "m"(*(const char *)line));
}

static inline void prefetch_line_to_l1(const void *line)
{
    __asm__ volatile("prefetcht0 %0" : : "m"(*(const char *)line));
}

static inline enum hypervisor cpu_says_hypervisor(void)
{
    unsigned a, b, features, d;
    __cpuid(1, a, b, features, d);
    return features >> 31 ? HYPERVISOR_PRESENT : HYPERVISOR_ABSENT;
}

static inline bool can_evict_freely(void)
{
    unsigned a, features = 0, c, d;
    __get_cpuid_count(7, 0, &a, &features, &c, &d);
    return features & bit_CLFLUSHOPT;
}

/* Starts a flush, and does not wait for it. Unless it is free, it is in order with the others. */
static inline void evict_line(const void *line, bool freely)
{
    if (freely)
        __asm__ volatile("clflushopt (%0)" : : "r"(line));
    else
        __asm__ volatile("clflush (%0)" : : "r"(line));
}

#elif defined(__aarch64__)

static inline uint64_t ticks(void)
{
    uint64_t now;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(now));
    return now;
}

static inline uint64_t fenced_ticks(void)
{
    uint64_t now;
    __asm__ volatile("dsb ld; isb; mrs %0, cntvct_el0; isb" : "=r"(now) : : "memory");
    return now;
}

static inline void relax(void)
{
    __asm__ volatile("yield");
}

static inline void flush_line(const void *line)
{
    __asm__ volatile("dc civac, %0; dsb ish" : : "r"(line) : "memory");
}

static inline uintptr_t load_as_zero(const void *line)
{
    uintptr_t zero;
    __asm__ volatile("ldrb %w0, [%1]; lsr %0, %0, #8" : "=r"(zero) : "r"(line) : "memory");
    return zero;
}

static inline void prefetch_line(const void *line)
{
    __asm__ volatile("prfm pldl2keep, %0" : : "Q"(*(const char *)line));
}

static inline void prefetch_line_to_l1(const void *line)
{
    __asm__ volatile("prfm pldl1keep, %0" : : "Q"(*(const char *)line));
}

static inline enum hypervisor cpu_says_hypervisor(void)
{
    return HYPERVISOR_UNKNOWN;
}

static inline bool can_evict_freely(void)
{
    return true;
}

static inline void evict_line(const void *line, __attribute__((unused)) bool freely)
{
    __asm__ volatile("dc civac, %0" : : "r"(line));
}

#else
#error "pirate runs on x86-64 and aarch64"
#endif

/* The sanitizers would add loads of their own to the loops whose loads are the point. */
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "thread", "undefined")))

#define TOUCH(line) ((void)*(const volatile char *)(line))
