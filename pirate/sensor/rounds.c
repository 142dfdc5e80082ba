#include "pirate/sensor/rounds.h"

#include "base/statistics.h"
#include "pirate/sensor/allowance.h"

#include <math.h>

enum { MOST_FOLLOWED = 64, LEAST_LONG_PROBES = 12, MOST_DOUBLINGS = 8 };

/* Of the target's time. Each hit costs it a miss. While a helper runs, each change to its mappings
 * waits for an interrupt of the helper's CPU. */
static const double MISSES_SHARE = 0.005, INTERRUPTS_SHARE = 0.01;

/* A probe takes its line out of the cache, or from outside brings it in, so it is seldom repeated.
 */
static const double LINE_REST_NS = 1e9, OUTSIDE_LINE_NS = 100e3;

struct round {
    size_t count; /* of lines that have not been touched yet */
    struct draw draws[MOST_DRAWS];
    bool was_held[MOST_DRAWS];
    uint32_t began_ticks[MOST_DRAWS];
    double weight, age_ns;
    int probes, most_probes; /* after the first */
    uint64_t due_ns;
};

struct rounds {
    struct round all[MOST_FOLLOWED + 1], *followed[MOST_FOLLOWED + 1]; /* then the unused ones */
    size_t following;
    struct round reported;
    uint8_t steps[MOST_DRAWS];
    struct allowance misses, interrupts, lines, long_spans;
    uint64_t latest_ns, long_ns, long_ones;
    double interval_ns;              /* between rounds, of late */
    double held_bytes, fetched_rate; /* of late; the second in bytes a nanosecond */
};

Rounds *rounds_new(void)
{
    const uint64_t BURST_NS = 2000000, BETWEEN_BASELINES_NS = 300000000;
    Rounds *rounds = g_new0(Rounds, 1);
    for (size_t i = 0; i <= MOST_FOLLOWED; i++)
        rounds->followed[i] = &rounds->all[i];
    rounds->misses = rounds->interrupts = (struct allowance){BURST_NS};
    rounds->long_spans.burst_ns = BETWEEN_BASELINES_NS;
    return rounds;
}

void rounds_free(Rounds *rounds)
{
    g_free(rounds);
}

uint64_t rounds_new_due_ns(const Rounds *rounds)
{
    return MAX(MAX(rounds->misses.due_ns, rounds->interrupts.due_ns), rounds->lines.due_ns);
}

static size_t most_due(const Rounds *rounds)
{
    size_t first = 0;
    for (size_t i = 1; i < rounds->following; i++)
        first = rounds->followed[i]->due_ns < rounds->followed[first]->due_ns ? i : first;
    return first;
}

uint64_t rounds_revisit_due_ns(const Rounds *rounds)
{
    return rounds->following ? rounds->followed[most_due(rounds)]->due_ns : UINT64_MAX;
}

static void stop_following(Rounds *rounds, size_t index)
{
    struct round *round = rounds->followed[index];
    rounds->followed[index] = rounds->followed[--rounds->following];
    rounds->followed[rounds->following] = round;
}

void rounds_drop(Rounds *rounds, bool all)
{
    for (size_t i = rounds->following; i-- > 0;)
        if (all || rounds->followed[i]->probes < SHORT_SPANS)
            stop_following(rounds, i);
}

/* Lines that took far longer than the others were interrupted. */
static double interrupted_ticks(const struct timed_line *lines, size_t count)
{
    const double FAR_LONGER = 3;
    double took[MOST_DRAWS], sum = 0;
    for (size_t i = 1; i < count; i++)
        took[i - 1] = (int32_t)(lines[i].began_ticks - lines[i - 1].began_ticks);
    double usual = quantile(took, count - 1, 0.5);
    /* A long pause is the host's or the scheduler's doing, and the target does not wait for it. */
    for (size_t i = 0; i + 1 < count; i++)
        sum += took[i] > FAR_LONGER * usual ? fmin(took[i], FAR_LONGER * FAR_LONGER * usual) : 0;
    return sum;
}

static void time_round(Rounds *rounds, const struct round_setting *setting,
                       const struct round *round, struct timed_line *lines)
{
    double load = CLAMP(processes_load(setting->processes), MISSES_SHARE, 1), hits = 0;
    for (size_t first = 0, end = 0; first < round->count; first = end) {
        pid_t pid = round->draws[first].pid;
        for (; end < round->count && round->draws[end].pid == pid; end++)
            lines[end] = line_to_time(round->draws[end].line, round->draws[end].other_line,
                                      round->draws[end].stratum != STRATUM_TOUCHED);
        if (!processes_time(setting->processes, pid, lines + first, end - first))
            for (size_t i = first; i < end; i++)
                lines[i].ticks = NO_TICKS;
        else if (pid != OWN_MEMORY)
            allowance_spend(&rounds->interrupts,
                            interrupted_ticks(lines + first, end - first) / setting->ticks_per_ns,
                            INTERRUPTS_SHARE);
    }
    for (size_t i = 0; i < round->count; i++)
        hits += (rounds->steps[i] = step_of_ticks(lines[i].ticks)) < setting->miss_step;
    allowance_spend(&rounds->misses, hits * setting->miss_ns, MISSES_SHARE * load);
}

static struct round_report report_of(Rounds *rounds, const struct round_setting *setting,
                                     const struct round *round, int span)
{
    struct round *copy = &rounds->reported;
    *copy = *round;
    return (struct round_report){{copy->draws, copy->was_held, rounds->steps, copy->count,
                                  setting->miss_step, span < SHORT_SPANS ? copy->weight : 1,
                                  span >= SHORT_SPANS || setting->at_baseline},
                                 span};
}

static void blend(double *mean, double value, double values)
{
    *mean += (value - *mean) / values;
}

/* Each round is followed through the short spans. At the baseline some go on, each for twice as
 * many probes as every second other one. They are paid for in advance, at their mean cost. */
static int probes_to_come(Rounds *rounds, const struct round_setting *setting, double probe_ns)
{
    const double LONG_SPANS_SHARE = 0.05, LONGEST_PROBE_NS = 50e3;
    const uint64_t APART_NS = 2000000; /* their first probes come thick and fast */
    uint64_t now_ns = monotonic_ns();
    if (processes_are_outside(setting->processes) || rounds->following == MOST_FOLLOWED)
        return 0;
    if (!setting->at_baseline ||
        now_ns < MAX(rounds->long_spans.due_ns, rounds->long_ns + APART_NS) ||
        rounds->following > MOST_FOLLOWED * 3 / 4)
        return SHORT_SPANS;
    rounds->long_ns = now_ns;
    allowance_spend(&rounds->long_spans,
                    LEAST_LONG_PROBES * (1 + MOST_DOUBLINGS / 2.0) *
                        fmin(probe_ns, LONGEST_PROBE_NS),
                    LONG_SPANS_SHARE);
    int doublings = __builtin_ctzll(++rounds->long_ones);
    return SHORT_SPANS + (LEAST_LONG_PROBES << MIN(doublings, MOST_DOUBLINGS));
}

struct round_report rounds_begin(Rounds *rounds, const struct round_setting *setting)
{
    const double LONGEST_INTERVAL_NS = 20e6, RECENT_ROUNDS = 16;
    struct round *round = rounds->followed[rounds->following];
    struct timed_line lines[MOST_DRAWS];
    uint64_t now_ns = monotonic_ns();
    /* A pause between windows is no part of the time that a round stands for. */
    double since_ns = fmin((double)(now_ns - rounds->latest_ns),
                           rounds->interval_ns > 0 ? 4 * rounds->interval_ns : LONGEST_INTERVAL_NS);
    blend(&rounds->interval_ns, since_ns, rounds->interval_ns > 0 ? RECENT_ROUNDS : 1);
    rounds->latest_ns = now_ns;
    round->count =
        strata_draw(setting->strata, ROUND_LINES, LINE_REST_NS / rounds->interval_ns, round->draws);
    round->weight = rounds->interval_ns;
    round->age_ns = round->probes = 0;
    uint64_t began_ns = monotonic_ns();
    round->due_ns = began_ns + (uint64_t)span_end_ns(0);
    time_round(rounds, setting, round, lines);
    double line_ns = fmax(LINE_REST_NS / (double)strata_lines(setting->strata),
                          processes_are_outside(setting->processes) ? OUTSIDE_LINE_NS : 0);
    allowance_spend(&rounds->lines, ROUND_LINES * line_ns, 1);

    double held_bytes = 0, gone_bytes = 0;
    for (size_t i = 0; i < round->count; i++) {
        round->was_held[i] = rounds->steps[i] < setting->miss_step;
        round->began_ticks[i] = lines[i].began_ticks;
        held_bytes += round->was_held[i] ? round->draws[i].bytes : 0;
        gone_bytes += lines[i].ticks == NO_TICKS ? round->draws[i].bytes : 0;
        strata_learn(setting->strata, &round->draws[i], round->was_held[i]);
    }
    blend(&rounds->held_bytes, held_bytes, 16 * RECENT_ROUNDS);
    struct round_report report = report_of(rounds, setting, round, -1);
    report.gone_bytes = gone_bytes;
    round->most_probes = probes_to_come(rounds, setting, (double)(monotonic_ns() - began_ns));
    rounds->following += round->most_probes > 0;
    return report;
}

/* Soon enough that a line which the target has fetched is still there. */
static double next_gap_ns(const Rounds *rounds, const struct round *round)
{
    const double SHORTEST_NS = 250e3, LONGEST_NS = 4e6, PROBES_PER_STAY = 4;
    if (round->probes < SHORT_SPANS)
        return span_end_ns(round->probes) - span_end_ns(round->probes - 1);
    double stay_ns = rounds->held_bytes / rounds->fetched_rate;
    return fmax(fmin(fmin(stay_ns, round->age_ns) / PROBES_PER_STAY, LONGEST_NS), SHORTEST_NS);
}

/* Of each line's own wait; NAN where none could be read. */
static double mean_wait_ns(const struct round *round, const struct timed_line *lines,
                           double ticks_per_ns)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < round->count; i++) {
        count += lines[i].ticks != NO_TICKS;
        sum += lines[i].ticks != NO_TICKS ? lines[i].began_ticks - round->began_ticks[i] : 0;
    }
    return sum / count / ticks_per_ns;
}

static int span_of_age(double age_ns)
{
    int span = SHORT_SPANS;
    while (span < AGE_SPANS && span_end_ns(span) < age_ns)
        span++;
    return span;
}

/* Returns the bytes that had been absent, and were touched. */
static double drop_touched(const Rounds *rounds, const struct round_setting *setting,
                           struct round *round, const struct timed_line *lines)
{
    double fetched_bytes = 0;
    size_t kept = 0;
    for (size_t i = 0; i < round->count; i++) {
        if (rounds->steps[i] < setting->miss_step) {
            fetched_bytes += round->was_held[i] ? 0 : round->draws[i].bytes;
            if (round->probes < SHORT_SPANS)
                strata_note_touch(setting->strata, &round->draws[i]);
        } else if (lines[i].ticks != NO_TICKS) {
            round->draws[kept] = round->draws[i];
            round->was_held[kept] = round->was_held[i];
            round->began_ticks[kept++] = lines[i].began_ticks;
        }
    }
    round->count = kept;
    return fetched_bytes;
}

struct round_report rounds_revisit(Rounds *rounds, const struct round_setting *setting)
{
    const double RECENT_ROUNDS = 256, LATEST_NS = 100e6;
    size_t index = most_due(rounds);
    struct round *round = rounds->followed[index];
    struct timed_line lines[MOST_DRAWS];
    uint64_t began_ns = monotonic_ns();
    bool is_short = round->probes < SHORT_SPANS;
    double gap_ns = next_gap_ns(rounds, round), late_ns = (double)(began_ns - round->due_ns);
    if (late_ns > (is_short ? gap_ns / 2 : LATEST_NS)) {
        stop_following(rounds, index);
        return (struct round_report){0};
    }
    time_round(rounds, setting, round, lines);
    /* A round with no line left has no more to show, and that counts too. */
    double exposure_ns = round->count ? mean_wait_ns(round, lines, setting->ticks_per_ns) : gap_ns;
    int span = is_short ? round->probes : span_of_age(round->age_ns + exposure_ns / 2);
    if (span == AGE_SPANS || !(exposure_ns < (is_short ? 2 * gap_ns : 2 * LATEST_NS))) {
        stop_following(rounds, index);
        return (struct round_report){0};
    }
    struct round_report report = report_of(rounds, setting, round, span);
    report.exposure_ns = exposure_ns;
    double fetched_bytes = drop_touched(rounds, setting, round, lines);
    if (span == 0)
        blend(&rounds->fetched_rate, fetched_bytes / exposure_ns, RECENT_ROUNDS);
    round->age_ns += exposure_ns;
    round->probes++;
    round->due_ns = began_ns + (uint64_t)next_gap_ns(rounds, round);
    if (round->probes == round->most_probes || (!is_short && !round->count))
        stop_following(rounds, index);
    return report;
}
