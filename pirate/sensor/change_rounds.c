#include "pirate/sensor/change_rounds.h"

enum { ROUNDS = 4, WANTED_LINES = MOST_TIMED_LINES - STRATA };

/* Three fit in the shortest default window. */
static const uint64_t GAP_NS = 6000000;

/* Each reading flushes its lines. With only one line in so many, the target hardly misses them. */
static const double LEAST_SPACING = 1024;

struct reading {
    uint64_t began_ns; /* 0 for none */
    uint32_t digests[MOST_TIMED_LINES];
};

struct round {
    size_t count;
    struct draw draws[MOST_TIMED_LINES];
    struct reading earlier[CHANGE_AGES]; /* the latest first */
    uint64_t due_ns;
};

struct change_rounds {
    struct round all[ROUNDS];
};

ChangeRounds *change_rounds_new(void)
{
    return g_new0(ChangeRounds, 1);
}

void change_rounds_free(ChangeRounds *rounds)
{
    g_free(rounds);
}

static void forget_readings(struct round *round, uint64_t now_ns)
{
    for (size_t age = 0; age < CHANGE_AGES; age++)
        round->earlier[age].began_ns = 0;
    round->due_ns = now_ns;
}

void change_rounds_restart(ChangeRounds *rounds, uint64_t now_ns)
{
    for (size_t i = 0; i < ROUNDS; i++)
        forget_readings(&rounds->all[i], now_ns);
}

static size_t most_due(const ChangeRounds *rounds)
{
    size_t first = 0;
    for (size_t i = 1; i < ROUNDS; i++)
        first = rounds->all[i].due_ns < rounds->all[first].due_ns ? i : first;
    return first;
}

uint64_t change_rounds_due_ns(const ChangeRounds *rounds)
{
    return rounds->all[most_due(rounds)].due_ns;
}

/* A line is flushed some places after it was read, when what was prefetched with it has come. */
static void read_process(Processes *processes, const struct draw *draws, size_t count,
                         uint32_t *digests)
{
    enum { PLACES_LATER = 8 };
    struct timed_line lines[MOST_TIMED_LINES];
    for (size_t i = 0; i < count; i++) {
        const struct draw *earlier = &draws[(i + count - PLACES_LATER % count) % count];
        lines[i] =
            line_to_digest(draws[i].line, earlier->line, earlier->stratum != STRATUM_TOUCHED);
    }
    bool was_read = draws->pid != OWN_MEMORY && processes_time(processes, draws->pid, lines, count);
    for (size_t i = 0; i < count; i++)
        digests[i] = was_read ? lines[i].ticks : NO_TICKS;
}

static double bytes_that_differ(const struct round *round, const struct reading *before,
                                const struct reading *after)
{
    double bytes = 0;
    for (size_t i = 0; i < round->count; i++)
        if (before->digests[i] != after->digests[i] && before->digests[i] != NO_TICKS &&
            after->digests[i] != NO_TICKS)
            bytes += round->draws[i].bytes;
    return bytes;
}

struct changes change_rounds_step(ChangeRounds *rounds, Processes *processes, Strata *strata,
                                  uint64_t now_ns)
{
    struct round *round = &rounds->all[most_due(rounds)];
    /* The gaps must be alike at every size, so the times are fixed by the first reading. */
    if (!round->earlier[0].began_ns || now_ns > round->due_ns + GAP_NS / 2) {
        forget_readings(round, now_ns);
        round->count = strata_draw(strata, WANTED_LINES, ROUNDS * LEAST_SPACING, round->draws);
    }
    struct reading reading = {now_ns};
    for (size_t first = 0, end = 0; first < round->count; first = end) {
        while (end < round->count && round->draws[end].pid == round->draws[first].pid)
            end++;
        read_process(processes, round->draws + first, end - first, reading.digests + first);
    }
    struct changes changes = {0};
    for (size_t age = 0; age < CHANGE_AGES && round->earlier[age].began_ns; age++) {
        changes.bytes[age] = bytes_that_differ(round, &round->earlier[age], &reading);
        changes.exposure_ns[age] = (double)(now_ns - round->earlier[age].began_ns);
    }
    for (size_t age = CHANGE_AGES - 1; age > 0; age--)
        round->earlier[age] = round->earlier[age - 1];
    round->earlier[0] = reading;
    round->due_ns += GAP_NS;
    return changes;
}
