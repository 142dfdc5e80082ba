#include "pirate/occupancy/probe.h"

#include "base/statistics.h"
#include "pirate/machine/cpu.h"

#include <math.h>
#include <stdalign.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CONTROL_PAGES = 61 }; /* a prime, so that no stride shows */

/* The first reads warm the system call and the page tables. The kernel ages a page on every other
 * read of it, so a read is set only against those an even number of places away. */
enum { TIMED_READ = 4 };

/* Shares of what a line from memory adds. */
static const double STRICT_LIMIT = 0.5, HIGHEST_MIDDLE_LIMIT = 0.8;
/* The other limits lie where these shares of the controls pass for hits. */
static const double MIDDLE_FALSE_SHARE = 0.08, LENIENT_FALSE_SHARE = 0.35;
static const double MOST_DISAGREEMENT = 0.3, MOST_FOR_AGEING = 1;
/* How many more times the other line is read, while waiting for the core to be calm. */
enum { MOST_WAITING_READS = 8 };

static void note_reach(double means[REACHES], enum reach reach, double amount)
{
    const double WEIGHT_OF_LATEST = 0.004;
    for (enum reach each = 0; each < REACHES; each++)
        means[each] += WEIGHT_OF_LATEST * ((each == reach ? amount : 0) - means[each]);
}

/* The hot memory whose reads fall between the outer limits, beyond the misses among them, and
 * beyond the share of it that chance may put there. */
static double far_bytes(const struct prober *prober, double chance_share)
{
    const double *hot = prober->hot_bytes, *control = prober->control_shares;
    return hot[REACH_FAR] - hot[REACH_MEMORY] * control[REACH_FAR] / control[REACH_MEMORY] -
           chance_share * (hot[REACH_NEAR] + hot[REACH_FAR] + hot[REACH_MEMORY]);
}

bool prober_is_calm(const struct prober *prober)
{
    const double OF_THE_BEST = 0.4;
    return prober->kept_share >= OF_THE_BEST * prober->best_kept_share;
}

static void note_outcome(struct prober *prober, bool kept)
{
    /* The best fades over some seconds, or one calm moment would end all learning. */
    const double WEIGHT_OF_LATEST = 1.0 / 32, FADING = 1 - 1e-5;
    prober->kept_share += WEIGHT_OF_LATEST * (kept - prober->kept_share);
    prober->best_kept_share = fmax(FADING * prober->best_kept_share, prober->kept_share);
}

void prober_note_hot(struct prober *prober, struct probe probe, double hot_bytes)
{
    enum { ENOUGH_PROBES = 200 };
    const double FAR_MORE = 2, BY_CHANCE = 0.15;
    note_reach(prober->hot_bytes, probe.reach, hot_bytes);
    /* No private cache holds so much. It is memory that is nearer than the controls' own. */
    if (++prober->hot_probes > ENOUGH_PROBES &&
        far_bytes(prober, BY_CHANCE) > FAR_MORE * prober->private_bytes)
        prober->far_is_memory = true;
}

static bool agree(const struct prober *prober, double a, double b, double share)
{
    return fabs(a - b) <= share * prober->miss_ticks;
}

static bool calm_before(const struct prober *prober, const double ticks[TIMED_READ])
{
    return agree(prober, ticks[TIMED_READ - 3], ticks[TIMED_READ - 1], MOST_DISAGREEMENT) &&
           agree(prober, ticks[TIMED_READ - 2], ticks[TIMED_READ - 1], MOST_FOR_AGEING);
}

/* The call that needs long reads still hides all of a hit, however far, and some of a miss. */
static struct probe judge_long_read(double share)
{
    const double LONG_STRICT_LIMIT = 1.0 / 3;
    bool near = share < STRICT_LIMIT;
    return (struct probe){
        PROBE_KEPT,
        {[LIMIT_FITTED] = near, [LIMIT_STRICT] = share < LONG_STRICT_LIMIT, [LIMIT_MIDDLE] = near},
        near ? REACH_NEAR : REACH_MEMORY};
}

static struct probe judge_time(const struct prober *prober, double added_ticks)
{
    const double CLEARLY_FAR = 0.04;
    double share = added_ticks / prober->miss_ticks;
    if (prober->length == LONG_READ)
        return judge_long_read(share);
    struct probe probe = {PROBE_KEPT, .reach = share < STRICT_LIMIT            ? REACH_NEAR
                                               : share < prober->lenient_limit ? REACH_FAR
                                                                               : REACH_MEMORY};
    bool near = probe.hit[LIMIT_STRICT] = probe.reach == REACH_NEAR;
    probe.hit[LIMIT_MIDDLE] =
        near || (!prober->far_is_memory && share < HIGHEST_MIDDLE_LIMIT - prober->middle_lowered);
    probe.hit[LIMIT_FITTED] = near || (!prober->far_is_memory && probe.reach == REACH_FAR &&
                                       far_bytes(prober, CLEARLY_FAR) > 0);
    return probe;
}

/* A delay that strikes the timed read alone cannot be seen, and turns a hit into a miss. It strikes
 * the next read alone just as often, where it can be seen, and that one stands in for it. That
 * holds only while delays are few: where all reads vary, it would count far too many. */
static struct probe stand_in(const struct prober *prober, double added_ticks, double delay_ticks)
{
    const double LEAST_KEPT_SHARE = 1.0 / 3;
    if (prober->kept_share < LEAST_KEPT_SHARE)
        return (struct probe){PROBE_NOISY};
    struct probe probe = judge_time(prober, added_ticks),
                 delayed = judge_time(prober, added_ticks + fmax(delay_ticks, 0));
    probe.outcome = PROBE_NOISY;
    for (enum limit limit = 0; limit < LIMITS; limit++)
        probe.hit[limit] &= !delayed.hit[limit];
    return probe;
}

static void follow_control(struct prober *prober, struct probe probe, double added_ticks)
{
    const double STEP = 0.01;
    prober->middle_lowered =
        CLAMP(prober->middle_lowered + STEP * (probe.hit[LIMIT_MIDDLE] - MIDDLE_FALSE_SHARE), 0,
              HIGHEST_MIDDLE_LIMIT - STRICT_LIMIT);
    note_reach(prober->control_shares, probe.reach, 1);
    prober->miss_ticks *= added_ticks > prober->miss_ticks ? 1 + STEP : 1 / (1 + STEP);
    prober->lenient_limit =
        fmax(prober->lenient_limit + STEP * (LENIENT_FALSE_SHARE - (probe.reach != REACH_MEMORY)),
             STRICT_LIMIT);
}

struct probe judge_reads(struct prober *prober, const double ticks[PROBE_READS], bool flushed)
{
    /* Under a busy hyperthread two reads often agree by chance, but five seldom do. */
    if (!calm_before(prober, ticks) ||
        !agree(prober, ticks[TIMED_READ - 2], ticks[TIMED_READ + 2], MOST_DISAGREEMENT))
        return (struct probe){PROBE_NOISY};
    /* Noise only slows a read, so the faster is the truer. */
    double added = ticks[TIMED_READ] - fmin(ticks[TIMED_READ - 2], ticks[TIMED_READ + 2]);
    if (!agree(prober, ticks[TIMED_READ - 1], ticks[TIMED_READ + 1], MOST_DISAGREEMENT))
        return stand_in(prober, added, ticks[TIMED_READ + 1] - ticks[TIMED_READ - 1]);
    struct probe probe = judge_time(prober, added);
    if (flushed && prober_is_calm(prober))
        follow_control(prober, probe, added);
    return probe;
}

static bool time_read(const struct peephole *peephole, uint64_t address, size_t bytes,
                      double *took_ticks)
{
    alignas(PROBED_LINE_BYTES) char scratch[LONG_READ];
    uint64_t start = fenced_ticks();
    bool present = peephole_touch(peephole, address, scratch, bytes);
    *took_ticks = (double)(fenced_ticks() - start);
    return present;
}

/* A line can be probed only once, so that waits for a calm moment. */
static struct probe time_once(struct prober *prober, const struct peephole *peephole,
                              struct lines lines, bool flushed)
{
    uint64_t entry;
    double all_times[MOST_WAITING_READS + PROBE_READS] = {0}, *times = all_times;
    if (!peephole_pages(peephole, lines.other, &entry, 1))
        return (struct probe){PROBE_GONE};
    bool present = entry & PAGE_PRESENT;
    for (int i = 0; present && i < TIMED_READ; i++)
        present = time_read(peephole, lines.other, lines.bytes, &times[i]);
    for (; present && !calm_before(prober, times); times++) {
        if (times == all_times + MOST_WAITING_READS)
            return (struct probe){PROBE_NOISY};
        present = time_read(peephole, lines.other, lines.bytes, &times[TIMED_READ]);
    }
    for (int i = TIMED_READ; present && i < PROBE_READS; i++)
        present = time_read(peephole, lines.probed, lines.bytes, &times[i]);
    return present ? judge_reads(prober, times, flushed) : (struct probe){PROBE_ABSENT};
}

static struct probe time_lines(struct prober *prober, const struct peephole *peephole,
                               struct lines lines, bool flushed)
{
    struct probe probe = time_once(prober, peephole, lines, flushed);
    if (probe.outcome <= PROBE_NOISY)
        note_outcome(prober, probe.outcome == PROBE_KEPT);
    return probe;
}

struct probe probe_page(struct prober *prober, const struct peephole *peephole,
                        uint64_t page_address, uint64_t turn)
{
    return time_lines(prober, peephole, lines_of(page_address, turn, prober->length), false);
}

static struct lines control_lines(const struct prober *prober, uint64_t number)
{
    return lines_of((uintptr_t)prober->flushed + number * 17 % CONTROL_PAGES * getpagesize(),
                    number / CONTROL_PAGES, prober->length);
}

/* A turn ahead, so that its row of memory has closed again, as a cold line's has. */
static void flush_next_control(struct prober *prober)
{
    struct lines next = control_lines(prober, ++prober->controls);
    flush_line((const void *)next.probed);
    for (size_t at = 0; at < next.bytes; at += PROBED_LINE_BYTES)
        flush_line((const char *)next.other + at);
}

struct probe probe_control(struct prober *prober)
{
    struct probe probe =
        time_lines(prober, &prober->self, control_lines(prober, prober->controls), true);
    flush_next_control(prober);
    return probe;
}

static double added_by_control(struct prober *prober)
{
    struct lines lines = control_lines(prober, prober->controls);
    double warm = 0, cold = 0;
    for (int i = 0; i < TIMED_READ - 1; i++)
        time_read(&prober->self, lines.other, lines.bytes, &warm);
    time_read(&prober->self, lines.probed, lines.bytes, &cold);
    return cold - warm;
}

enum read_length better_length(double *short_ticks, double *long_ticks, size_t count)
{
    /* Long reads vary more, which eats up a smaller gain. */
    const double FAR_MORE = 2;
    return quantile(long_ticks, count, 0.5) > FAR_MORE * quantile(short_ticks, count, 0.5)
               ? LONG_READ
               : SHORT_READ;
}

static void choose_length(struct prober *prober)
{
    enum { TRIALS = 256 };
    static const enum read_length lengths[] = {SHORT_READ, LONG_READ};
    double added[2][TRIALS];
    for (size_t trial = 0; trial < TRIALS; trial++)
        for (size_t i = 0; i < 2; i++) {
            prober->length = lengths[i];
            flush_next_control(prober);
            added[i][trial] = added_by_control(prober);
        }
    prober->length = better_length(added[0], added[1], TRIALS);
}

bool prober_open(struct prober *prober, double miss_ticks, double private_bytes)
{
    size_t page_bytes = getpagesize();
    char *pages = mmap(NULL, CONTROL_PAGES * page_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *prober = (struct prober){miss_ticks, HIGHEST_MIDDLE_LIMIT, private_bytes,
                              .flushed = pages == MAP_FAILED ? NULL : pages};
    if (!prober->flushed)
        return false;
    madvise(pages, CONTROL_PAGES * page_bytes, MADV_DONTFORK);
    for (size_t page = 0; page < CONTROL_PAGES; page++)
        *(uintptr_t *)(pages + page * page_bytes) = (uintptr_t)pages + page;
    if (!peephole_open(&prober->self, getpid()))
        return false;
    choose_length(prober);
    flush_next_control(prober);
    return true;
}

void prober_close(struct prober *prober)
{
    peephole_close(&prober->self);
    if (prober->flushed)
        munmap(prober->flushed, CONTROL_PAGES * (size_t)getpagesize());
    prober->flushed = NULL;
}
