#include "pirate/pressure/bandwidth/bandits.h"

#include "base/clock.h"
#include "base/statistics.h"
#include "pirate/machine/cpu.h"
#include "pirate/pressure/bandwidth/loops.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Its lines are flushed, so it need not outsize the cache; only span many rows of memory. */
enum { GROUND_BYTES = 32 << 20, RATES = 4 };
/* What it could not read so long ago is not made up for. */
static const double MOST_OWED_NS = 100e3;

struct bandit {
    alignas(APART_BYTES) atomic_size_t chunks;
    double due_ns;
    struct memory memory;
    struct bandit_ground ground;
};

struct bandits {
    Pressure pressure;
    Crew *crew;
    struct duty duty;
    _Atomic(const struct bandit_loop *) loop;
    _Atomic(double) chunk_ns; /* 0 for as fast as they can */
    double top_gb_per_s;
    uint64_t opened_bytes, window_bytes;
    struct bandit *each;
};

static struct bandits *gang_of(Pressure *pressure)
{
    return (struct bandits *)pressure;
}

static void step(void *context, size_t index)
{
    struct bandits *gang = context;
    struct bandit *self = &gang->each[index];
    double chunk_ns = gang->chunk_ns;
    memory_touch(&self->memory, GROUND_BYTES);
    if (chunk_ns > 0) {
        double now_ns = (double)monotonic_ns();
        if (now_ns < self->due_ns)
            return;
        self->due_ns = fmax(self->due_ns, now_ns - MOST_OWED_NS) + chunk_ns;
    }
    size_t chunk = atomic_load_explicit(&self->chunks, memory_order_relaxed);
    bandit_read_chunk(gang->loop, &self->ground, chunk);
    atomic_store_explicit(&self->chunks, chunk + 1, memory_order_relaxed);
}

static uint64_t bytes_read(const struct bandits *gang)
{
    uint64_t chunks = 0;
    for (size_t i = 0; i < crew_size(gang->crew); i++)
        chunks += gang->each[i].chunks;
    return chunks * BANDIT_CHUNK_BYTES;
}

static void set_level(Pressure *self, struct condition condition)
{
    struct bandits *gang = gang_of(self);
    double share = (double)condition.level / TOP_RATE_PERCENT;
    if (condition.kind != PRESSURE_BANDWIDTH)
        return;
    gang->chunk_ns = share < 1 ? (double)(BANDIT_CHUNK_BYTES * crew_size(gang->crew)) /
                                     (share * gang->top_gb_per_s)
                               : 0;
    crew_assign(gang->crew, &gang->duty, share);
}

static void note(Pressure *self, enum moment moment)
{
    struct bandits *gang = gang_of(self);
    if (moment == WINDOW_OPENS)
        gang->opened_bytes = bytes_read(gang);
    if (moment == WINDOW_CLOSES)
        gang->window_bytes = bytes_read(gang) - gang->opened_bytes;
}

static void testify(Pressure *self, PerfCtrDump *frame)
{
    if (frame_condition(frame).kind == PRESSURE_BANDWIDTH)
        FIELD_SET(frame, bandit_bytes, gang_of(self)->window_bytes);
}

static void take_back_crew(const struct bandits *gang)
{
    crew_assign(gang->crew, NULL, 0);
    crew_take(gang->crew, 0);
    crew_inspect(gang->crew);
}

static void stop(Pressure *self)
{
    struct bandits *gang = gang_of(self);
    take_back_crew(gang);
    for (size_t i = 0; i < crew_size(gang->crew); i++)
        memory_unmap(&gang->each[i].memory);
    free(gang->each);
    g_free(gang);
}

static double try_loop(struct bandits *gang, const struct bandit_loop *loop)
{
    enum { TRIAL_US = 1500 };
    gang->loop = loop;
    uint64_t began_ns = monotonic_ns(), bytes = bytes_read(gang);
    g_usleep(TRIAL_US);
    return (double)(bytes_read(gang) - bytes) / (double)(monotonic_ns() - began_ns);
}

/* The loops take turns, since other tenants come and go. */
static void choose_loop(struct bandits *gang)
{
    enum { ROUNDS = 5, WAIT_US = 1000 };
    g_autofree double *rates = g_new(double, BANDIT_LOOP_COUNT *ROUNDS);
    crew_take(gang->crew, 0);
    set_level(&gang->pressure, bandwidth_taken(TOP_RATE_PERCENT));
    /* The first time round, the lines are still dirty from being given pages. */
    for (size_t i = 0; i < crew_size(gang->crew); i++)
        while (gang->each[i].chunks < GROUND_BYTES / BANDIT_CHUNK_BYTES)
            g_usleep(WAIT_US);
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < BANDIT_LOOP_COUNT; i++)
            rates[i * ROUNDS + round] = try_loop(gang, &BANDIT_LOOPS[i]);
    for (size_t i = 0; i < BANDIT_LOOP_COUNT; i++) {
        double rate = quantile(&rates[i * ROUNDS], ROUNDS, 0.5);
        if (rate < gang->top_gb_per_s)
            continue;
        gang->top_gb_per_s = rate;
        gang->loop = &BANDIT_LOOPS[i];
    }
    take_back_crew(gang);
}

Pressure *bandits_start(Crew *crew, size_t line_bytes, struct bandit_reach *reach, GError **error)
{
    const double LEAST_GB_PER_S = 0.01; /* for bandits that the trials never saw running */
    static const struct pressure_operations operations = {
        .set_level = set_level, .note = note, .testify = testify, .stop = stop};
    size_t each_bytes = crew_size(crew) * sizeof(struct bandit);
    struct bandits *gang = g_new0(struct bandits, 1);
    gang->pressure.does = &operations;
    gang->crew = crew;
    gang->duty = (struct duty){step, gang};
    gang->loop = BANDIT_LOOPS;
    gang->top_gb_per_s = LEAST_GB_PER_S;
    gang->each = aligned_alloc(alignof(struct bandit), each_bytes);
    g_assert(gang->each);
    memset(gang->each, 0, each_bytes);
    for (struct bandit *bandit = gang->each; bandit < gang->each + crew_size(crew); bandit++) {
        if (!memory_map(&bandit->memory, GROUND_BYTES, error)) {
            stop(&gang->pressure);
            return NULL;
        }
        bandit->ground = (struct bandit_ground){bandit->memory.data, GROUND_BYTES, line_bytes,
                                                can_evict_freely()};
    }
    choose_loop(gang);
    const struct bandit_loop *loop = gang->loop;
    *reach = (struct bandit_reach){loop->name, gang->top_gb_per_s};
    return &gang->pressure;
}

void add_bandit_conditions(struct conditions *conditions)
{
    for (uint64_t rate = 1; rate <= RATES; rate++)
        conditions->at[conditions->count++] = bandwidth_taken(rate * TOP_RATE_PERCENT / RATES);
}
