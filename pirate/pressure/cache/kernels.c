#include "pirate/pressure/cache/kernels.h"

#include "pirate/machine/cpu.h"

UNINSTRUMENTED static void walk_plain(const char *from, size_t lines, size_t line_bytes)
{
    for (size_t i = 0; i < lines; i++)
        TOUCH(from + i * line_bytes);
}

UNINSTRUMENTED static void walk_loads(const char *from, size_t lines, size_t line_bytes)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < lines; i++)
        TOUCH(from + i * line_bytes);
}

/* A prefetch never waits for memory, so lines that were lost do not slow the rest of the pass. */
UNINSTRUMENTED static void walk_prefetch(const char *from, size_t lines, size_t line_bytes)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < lines; i++)
        prefetch_line(from + i * line_bytes);
}

/* A CPU drops the prefetches that come faster than its cache can serve them, at best 32 bytes a
 * cycle, and a line whose turn is dropped ages twice as long. A chain of one-cycle steps that each
 * address waits for holds the loop just under that rate, whatever the clock. */
UNINSTRUMENTED __attribute__((always_inline)) static inline void
walk_at_pace(const char *from, size_t lines, size_t line_bytes, int burst_cycles)
{
    enum { BURST_LINES = 4 };
    size_t i = 0, zero = 0;
    for (; i + BURST_LINES <= lines; i += BURST_LINES) {
#pragma GCC unroll 16
        for (int cycle = 0; cycle < burst_cycles; cycle++) {
            __asm__ volatile("" : "+r"(zero));
            zero >>= 1;
        }
        walk_prefetch(from + i * line_bytes + zero, BURST_LINES, line_bytes);
    }
    walk_prefetch(from + i * line_bytes, lines - i, line_bytes);
}

UNINSTRUMENTED static void walk_paced(const char *from, size_t lines, size_t line_bytes)
{
    walk_at_pace(from, lines, line_bytes, 9);
}

UNINSTRUMENTED static void walk_brisk(const char *from, size_t lines, size_t line_bytes)
{
    walk_at_pace(from, lines, line_bytes, 5);
}

/* A prefetcher follows each stream, so more lost lines are on their way back at once. */
UNINSTRUMENTED static void walk_streams(const char *from, size_t lines, size_t line_bytes)
{
    enum { STREAMS = 8 };
    size_t each = lines / STREAMS;
    for (size_t i = 0; i < each; i++)
#pragma GCC unroll 8
        for (size_t stream = 0; stream < STREAMS; stream++)
            TOUCH(from + (stream * each + i) * line_bytes);
    walk_loads(from + STREAMS * each * line_bytes, lines % STREAMS, line_bytes);
}

const struct kernel KERNELS[KERNEL_COUNT] = {
    [KERNEL_STREAMS] = {"streams", walk_streams}, [KERNEL_PACED] = {"paced", walk_paced, true},
    [KERNEL_BRISK] = {"brisk", walk_brisk, true}, [KERNEL_LOADS] = {"loads", walk_loads},
    [KERNEL_PLAIN] = {"plain", walk_plain},
};

bool kernel_parse(const char *name, const struct kernel **kernel, GError **error)
{
    static const char *const aliases[KERNEL_COUNT] = {
        [KERNEL_STREAMS] = "mixed", [KERNEL_PACED] = "gentle", [KERNEL_BRISK] = "prefetch"};
    *kernel = NULL;
    for (size_t i = 0; i < KERNEL_COUNT; i++)
        if (g_ascii_strcasecmp(name, KERNELS[i].name) == 0 ||
            (aliases[i] && g_ascii_strcasecmp(name, aliases[i]) == 0))
            *kernel = &KERNELS[i];
    return *kernel || g_ascii_strcasecmp(name, "auto") == 0 ||
           fail(error, "unknown loop `%s`; give --kernel one of " KERNEL_CHOICES, name);
}
