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

static void time_tokens(struct tokens *tokens, size_t batch, bool flushed, double *times)
{
    for (size_t trial = 0; trial < TRIALS; trial++) {
        size_t first = trial * batch % TOKEN_COUNT;
        if (first == 0)
            tokens_lay(tokens);
        /* A batch is read on a scale from hit to miss, so its hits must be the shared cache's. */
        if (batch > 1 && !flushed)
            tokens_push_all(tokens);
        for (size_t i = 0; first == 0 && flushed && i < TOKEN_COUNT; i++)
            flush_line(tokens->in_shared[i]);
        times[trial] = time_chain(tokens->in_shared + first, batch);
    }
}

bool latencies_separate(double *hits, double *misses, size_t count)
{
    double hit = quantile(hits, count, 0.5), miss = quantile(misses, count, 0.5);
    double middle = (hit + miss) / 2;
    return miss > 1.4 * hit && quantile(hits, count, 0.95) < middle &&
           quantile(misses, count, 0.05) > middle;
}

static bool try_batch(struct tokens *tokens, unsigned batch, struct latency *latency)
{
    double hits[TRIALS], misses[TRIALS];
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        time_tokens(tokens, batch, false, hits);
        time_tokens(tokens, batch, true, misses);
        if (!latencies_separate(hits, misses, TRIALS))
            continue;
        latency->batch = batch;
        latency->hit_ticks = quantile(hits, TRIALS, 0.5);
        latency->miss_ticks = quantile(misses, TRIALS, 0.5);
        return true;
    }
    return false;
}

static double own_core_limit(struct tokens *tokens)
{
    enum { CHAINS = 15 };
    double own[CHAINS], shared[CHAINS];
    for (size_t i = 0; i < CHAINS; i++) {
        tokens_lay(tokens);
        own[i] = time_chain(tokens->in_private, TOKEN_COUNT);
        shared[i] = time_chain(tokens->in_shared, TOKEN_COUNT);
    }
    return (2 * quantile(own, CHAINS, 0.5) + quantile(shared, CHAINS, 0.5)) / 3;
}

struct latency latency_calibrate(struct tokens *tokens, enum load_timing timing)
{
    struct latency latency = {0};
    uint64_t start_ns = monotonic_ns(), start_ticks = ticks();
    if (timing == TIMING_OFF)
        return latency;
    bool timed = (timing != TIMING_BATCH && try_batch(tokens, 1, &latency)) ||
                 (timing != TIMING_SINGLE && try_batch(tokens, TOKEN_COUNT, &latency));
    if (timed)
        latency.own_core_ticks = own_core_limit(tokens);
    latency.ticks_per_ns = (double)(ticks() - start_ticks) / (double)(monotonic_ns() - start_ns);
    return latency;
}

unsigned latency_count_hits(const struct latency *latency, char *const *lines, size_t count)
{
    double range = latency->miss_ticks - latency->hit_ticks, hits = 0;
    for (size_t i = 0; i < count; i += latency->batch) {
        double hit_share = (latency->miss_ticks - time_chain(lines + i, latency->batch)) / range;
        /* One load hit or it did not. A batch lies in between, unless an interrupt fell in it. */
        hits += latency->batch == 1 ? hit_share > 0.5 : latency->batch * fmax(hit_share, -0.25);
    }
    return (unsigned)lround(CLAMP(hits, 0, (double)count));
}

bool latency_from_own_core(const struct latency *latency, char *const lines[TOKEN_COUNT])
{
    return time_chain(lines, TOKEN_COUNT) < latency->own_core_ticks;
}

double latency_ns(const struct latency *latency, double ticks)
{
    return latency->batch ? ticks / latency->batch / latency->ticks_per_ns : NAN;
}
