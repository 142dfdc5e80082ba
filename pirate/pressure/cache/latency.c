#include "pirate/pressure/cache/latency.h"

#include "base/clock.h"
#include "base/statistics.h"
#include "pirate/machine/cpu.h"

#include <math.h>

enum { TRIALS = 128, ATTEMPTS = 3 };

UNINSTRUMENTED static double time_chain(char *const *lines, size_t count)
{
    /* The far half of each page first, so that a page walk is not taken for a miss. */
    for (size_t i = 0; i < count; i++)
        TOUCH((uintptr_t)lines[i] ^ 2048);
    uintptr_t zero = 0;
    uint64_t start = fenced_ticks();
    for (size_t i = 0; i < count; i++)
        zero = load_as_zero(lines[i] + zero);
    return (double)(fenced_ticks() - start);
}

const struct load_timer CPU_TIMER = {time_chain, flush_line};

static void time_tokens(const struct load_timer *timer, struct tokens *tokens, size_t batch,
                        bool flushed, double *times)
{
    for (size_t trial = 0; trial < TRIALS; trial++) {
        size_t first = trial * batch % TOKEN_COUNT;
        if (first == 0)
            tokens_lay(tokens);
        /* A batch is read on a scale from hit to miss, so its hits must be the shared cache's. */
        if (batch > 1 && !flushed)
            tokens_push_all(tokens);
        for (size_t i = 0; first == 0 && flushed && i < TOKEN_COUNT; i++)
            timer->flush(tokens->in_shared[i]);
        times[trial] = timer->time_chain(tokens->in_shared + first, batch);
    }
}

bool latencies_separate(double *hits, double *misses, size_t count)
{
    double hit = quantile(hits, count, 0.5), miss = quantile(misses, count, 0.5);
    double middle = (hit + miss) / 2;
    /* Interrupts and lines that another tenant evicts put a few on the wrong side. */
    const double CLEARLY_SLOWER = 1.4, STRAYS = 0.05;
    return miss > CLEARLY_SLOWER * hit && quantile(hits, count, 1 - STRAYS) < middle &&
           quantile(misses, count, STRAYS) > middle;
}

static bool try_batch(struct tokens *tokens, unsigned batch, struct latency *latency)
{
    double hits[TRIALS], misses[TRIALS];
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        time_tokens(latency->timer, tokens, batch, false, hits);
        time_tokens(latency->timer, tokens, batch, true, misses);
        if (!latencies_separate(hits, misses, TRIALS))
            continue;
        latency->batch = batch;
        latency->hit_ticks = quantile(hits, TRIALS, 0.5);
        latency->miss_ticks = quantile(misses, TRIALS, 0.5);
        return true;
    }
    return false;
}

static double own_core_limit(const struct load_timer *timer, struct tokens *tokens)
{
    enum { CHAINS = 15 };
    double own[CHAINS], shared[CHAINS];
    for (size_t i = 0; i < CHAINS; i++) {
        tokens_lay(tokens);
        own[i] = timer->time_chain(tokens->in_private, TOKEN_COUNT);
        shared[i] = timer->time_chain(tokens->in_shared, TOKEN_COUNT);
    }
    return (2 * quantile(own, CHAINS, 0.5) + quantile(shared, CHAINS, 0.5)) / 3;
}

struct latency latency_calibrate(const struct load_timer *timer, struct tokens *tokens,
                                 enum load_timing timing)
{
    struct latency latency = {timer};
    uint64_t start_ns = monotonic_ns(), start_ticks = ticks();
    if (timing == TIMING_OFF)
        return latency;
    bool timed = (timing != TIMING_BATCH && try_batch(tokens, 1, &latency)) ||
                 (timing != TIMING_SINGLE && try_batch(tokens, TOKEN_COUNT, &latency));
    if (timed)
        latency.own_core_ticks = own_core_limit(timer, tokens);
    latency.ticks_per_ns = (double)(ticks() - start_ticks) / (double)(monotonic_ns() - start_ns);
    return latency;
}

unsigned latency_count_hits(const struct latency *latency, char *const *lines, size_t count)
{
    const double SLOWEST_MISS = -0.25; /* on the scale from 0 for a miss to 1 for a hit */
    double range = latency->miss_ticks - latency->hit_ticks, hits = 0;
    for (size_t i = 0; i < count; i += latency->batch) {
        double hit_share =
            (latency->miss_ticks - latency->timer->time_chain(lines + i, latency->batch)) / range;
        /* One load hit or it did not. A batch lies in between, unless an interrupt fell in it. */
        hits +=
            latency->batch == 1 ? hit_share > 0.5 : latency->batch * fmax(hit_share, SLOWEST_MISS);
    }
    return (unsigned)lround(CLAMP(hits, 0, (double)count));
}

bool latency_from_own_core(const struct latency *latency, char *const lines[TOKEN_COUNT])
{
    return latency->timer->time_chain(lines, TOKEN_COUNT) < latency->own_core_ticks;
}

double latency_ns(const struct latency *latency, double ticks)
{
    return latency->batch ? ticks / latency->batch / latency->ticks_per_ns : NAN;
}

double latency_miss_ticks(const struct latency *latency)
{
    return latency->batch ? (latency->miss_ticks - latency->hit_ticks) / latency->batch : NAN;
}
