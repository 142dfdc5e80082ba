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
    Pool *pool;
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
    struct bandits *group = context;
    struct bandit *self = &group->each[index];
    double chunk_ns = group->chunk_ns;
    memory_touch(&self->memory, GROUND_BYTES);
    if (chunk_ns > 0) {
        double now_ns = (double)monotonic_ns();
        if (now_ns < self->due_ns)
            return;
        self->due_ns = fmax(self->due_ns, now_ns - MOST_OWED_NS) + chunk_ns;
    }
    size_t chunk = atomic_load_explicit(&self->chunks, memory_order_relaxed);
    bandit_read_chunk(group->loop, &self->ground, chunk);
    atomic_store_explicit(&self->chunks, chunk + 1, memory_order_relaxed);
}

static uint64_t bytes_read(const struct bandits *group)
{
    uint64_t chunks = 0;
    for (size_t i = 0; i < pool_size(group->pool); i++)
        chunks += group->each[i].chunks;
    return chunks * BANDIT_CHUNK_BYTES;
}

static void set_level(Pressure *self, struct condition condition)
{
    struct bandits *group = gang_of(self);
    double share = (double)condition.level / TOP_RATE_PERCENT;
    if (condition.kind != PRESSURE_BANDWIDTH || is_quiet_baseline(condition))
        return;
    group->chunk_ns = share < 1 ? (double)(BANDIT_CHUNK_BYTES * pool_size(group->pool)) /
                                      (share * group->top_gb_per_s)
                                : 0;
    pool_assign(group->pool, &group->duty, share);
}

static void note(Pressure *self, enum moment moment)
{
    struct bandits *group = gang_of(self);
    if (moment == WINDOW_OPENS)
        group->opened_bytes = bytes_read(group);
    if (moment == WINDOW_CLOSES)
        group->window_bytes = bytes_read(group) - group->opened_bytes;
}

static void testify(Pressure *self, PerfCtrDump *frame)
{
    if (frame_condition(frame).kind == PRESSURE_BANDWIDTH)
        FIELD_SET(frame, bandit_bytes, gang_of(self)->window_bytes);
}

static void take_back_pool(const struct bandits *group)
{
    pool_assign(group->pool, NULL, 0);
    pool_take(group->pool, 0);
    pool_inspect(group->pool);
}

static void stop(Pressure *self)
{
    struct bandits *group = gang_of(self);
    take_back_pool(group);
    for (size_t i = 0; i < pool_size(group->pool); i++)
        memory_unmap(&group->each[i].memory);
    free(group->each);
    g_free(group);
}

static double try_loop(struct bandits *group, const struct bandit_loop *loop)
{
    enum { TRIAL_US = 1500 };
    group->loop = loop;
    uint64_t began_ns = monotonic_ns(), bytes = bytes_read(group);
    g_usleep(TRIAL_US);
    return (double)(bytes_read(group) - bytes) / (double)(monotonic_ns() - began_ns);
}

/* The loops take turns, since other tenants come and go. */
static void choose_loop(struct bandits *group)
{
    enum { ROUNDS = 5, WAIT_US = 1000 };
    g_autofree double *rates = g_new(double, BANDIT_LOOP_COUNT *ROUNDS);
    pool_take(group->pool, 0);
    set_level(&group->pressure, bandwidth_taken(TOP_RATE_PERCENT));
    /* The first time round, the lines are still dirty from being given pages. */
    for (size_t i = 0; i < pool_size(group->pool); i++)
        while (group->each[i].chunks < GROUND_BYTES / BANDIT_CHUNK_BYTES)
            g_usleep(WAIT_US);
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < BANDIT_LOOP_COUNT; i++)
            rates[i * ROUNDS + round] = try_loop(group, &BANDIT_LOOPS[i]);
    for (size_t i = 0; i < BANDIT_LOOP_COUNT; i++) {
        double rate = quantile(&rates[i * ROUNDS], ROUNDS, 0.5);
        if (rate < group->top_gb_per_s)
            continue;
        group->top_gb_per_s = rate;
        group->loop = &BANDIT_LOOPS[i];
    }
    take_back_pool(group);
}

Pressure *bandits_start(Pool *pool, size_t line_bytes, struct bandit_reach *reach, GError **error)
{
    const double LEAST_GB_PER_S = 0.01; /* for bandits that the trials never saw running */
    static const struct pressure_operations operations = {
        .set_level = set_level, .note = note, .testify = testify, .stop = stop};
    size_t each_bytes = pool_size(pool) * sizeof(struct bandit);
    struct bandits *group = g_new0(struct bandits, 1);
    group->pressure.does = &operations;
    group->pool = pool;
    group->duty = (struct duty){step, group};
    group->loop = BANDIT_LOOPS;
    group->top_gb_per_s = LEAST_GB_PER_S;
    group->each = aligned_alloc(alignof(struct bandit), each_bytes);
    g_assert(group->each);
    memset(group->each, 0, each_bytes);
    for (struct bandit *bandit = group->each; bandit < group->each + pool_size(pool); bandit++) {
        if (!memory_map(&bandit->memory, GROUND_BYTES, error)) {
            stop(&group->pressure);
            return NULL;
        }
        bandit->ground = (struct bandit_ground){bandit->memory.data, GROUND_BYTES, line_bytes,
                                                can_evict_freely()};
    }
    choose_loop(group);
    const struct bandit_loop *loop = group->loop;
    *reach = (struct bandit_reach){loop->name, group->top_gb_per_s};
    return &group->pressure;
}

void add_bandit_conditions(struct conditions *conditions)
{
    for (uint64_t rate = 1; rate <= RATES; rate++)
        conditions->at[conditions->count++] = bandwidth_taken(rate * TOP_RATE_PERCENT / RATES);
}
