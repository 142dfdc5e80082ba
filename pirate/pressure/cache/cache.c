#include "pirate/pressure/cache/cache.h"

#include "base/clock.h"
#include "pirate/pressure/cache/loop_choice.h"
#include "pirate/pressure/cache/tuning.h"

#include <errno.h>

struct pirate_reading {
    struct pirate_effort effort;
    struct counter_reading counters;
};

struct cache_pressure {
    Pressure pressure;
    Pool *pool;
    struct inspection latest;
    struct evidence {
        unsigned probes, hits, checks, apart, same_core;
        bool other_loop;
    } evidence;
    GHashTable *choices;        /* struct loop_choice, by size */
    struct loop_choice *choice; /* of the size in force; NULL where there is none to make */
    uint64_t taken_bytes;
    bool settled; /* at that size */
    struct other_cpus {
        size_t count, next;
        uint32_t cpus[CPU_SETSIZE], checks[CPU_SETSIZE], apart[CPU_SETSIZE];
    } others;
    struct counted_pirate {
        Counters *counters;
        struct pirate_reading before, after;
    } pirates[];
};

static struct cache_pressure *cache_of(Pressure *pressure)
{
    return (struct cache_pressure *)pressure;
}

static struct loop_choice *choice_at(struct cache_pressure *cache, size_t bytes)
{
    if (!g_hash_table_contains(cache->choices, GSIZE_TO_POINTER(bytes)))
        g_hash_table_insert(cache->choices, GSIZE_TO_POINTER(bytes), g_new0(struct loop_choice, 1));
    return g_hash_table_lookup(cache->choices, GSIZE_TO_POINTER(bytes));
}

static void take(struct cache_pressure *cache, uint64_t bytes)
{
    cache->choice = pool_changes_kernel(cache->pool) ? choice_at(cache, bytes) : NULL;
    cache->settled &= bytes == cache->taken_bytes;
    cache->taken_bytes = bytes;
    if (cache->choice)
        pool_use_kernel(cache->pool, loop_choice_next(cache->choice));
    pool_take(cache->pool, bytes);
}

static void set_level(Pressure *self, struct condition condition)
{
    /* A kind that borrows the pool comes later, and assigns it anew. */
    pool_assign(cache_of(self)->pool, NULL, 0);
    pool_set_quiet(cache_of(self)->pool, is_quiet_baseline(condition));
    take(cache_of(self), condition.kind == PRESSURE_CACHE ? condition.level : 0);
}

/* A whole run has many inspections, and so learns as it goes. */
static void learn(struct cache_pressure *cache)
{
    const struct kernel *kernel = pool_kernel(cache->pool);
    cache->evidence.other_loop |= kernel != &KERNELS[KERNEL_STREAMS];
    loop_choice_learn(cache->choice, kernel, (double)cache->latest.hits / cache->latest.probes);
    pool_use_kernel(cache->pool, loop_choice_next(cache->choice));
}

static void add_place(struct evidence *evidence, const struct inspection *found)
{
    evidence->checks += found->checked;
    evidence->apart += found->apart;
    evidence->same_core += found->same_core;
}

/* One at a time, so that a large target is held up no more than a small one. */
static void check_another_cpu(struct cache_pressure *cache)
{
    struct other_cpus *others = &cache->others;
    size_t index = others->next++ % others->count;
    struct inspection found = pool_inspect_from(cache->pool, (int)others->cpus[index]);
    others->checks[index] += found.checked;
    others->apart[index] += found.apart;
    cache->evidence.same_core += found.same_core;
}

static bool inspect(Pressure *self)
{
    struct cache_pressure *cache = cache_of(self);
    cache->latest = pool_inspect(cache->pool);
    add_place(&cache->evidence, &cache->latest);
    cache->evidence.probes += cache->latest.probes;
    cache->evidence.hits += cache->latest.hits;
    bool in_place = pool_in_place(cache->pool, &cache->latest);
    if (cache->choice && cache->settled && cache->latest.probes && in_place)
        learn(cache);
    if (cache->others.count && cache->settled && in_place)
        check_another_cpu(cache);
    return in_place;
}

static bool regroup(Pressure *self, uint64_t budget_ns)
{
    struct cache_pressure *cache = cache_of(self);
    cache->latest = pool_reunite(cache->pool, budget_ns);
    return pool_in_place(cache->pool, &cache->latest);
}

static void read_pirate(const struct cache_pressure *cache, size_t index,
                        struct pirate_reading *reading)
{
    reading->effort = pool_effort(cache->pool, index);
    counters_read(cache->pirates[index].counters, reading->effort.cpu_ns, &reading->counters);
}

static void note(Pressure *self, enum moment moment)
{
    struct cache_pressure *cache = cache_of(self);
    if (moment == WINDOW_OPENS) {
        /* The inspection before the window gives its place, but not what is held at this size. */
        cache->evidence = (struct evidence){0};
        add_place(&cache->evidence, &cache->latest);
        cache->settled = true;
        for (size_t i = 0; i < cache->others.count; i++)
            cache->others.checks[i] = cache->others.apart[i] = 0;
    }
    for (size_t i = 0; i < pool_size(cache->pool); i++) {
        struct counted_pirate *pirate = &cache->pirates[i];
        if (moment == SWEEP_ENDS)
            counters_rotate(pirate->counters);
        else
            read_pirate(cache, i, moment == WINDOW_OPENS ? &pirate->before : &pirate->after);
    }
}

static void testify(Pressure *self, PerfCtrDump *frame)
{
    struct cache_pressure *cache = cache_of(self);
    const struct evidence *evidence = &cache->evidence;
    frame->other_cpus_checks = cache->others.checks;
    frame->other_cpus_apart = cache->others.apart;
    frame->n_other_cpus_checks = frame->n_other_cpus_apart = cache->others.count;
    if (evidence->probes) {
        FIELD_SET(frame, held_probes, evidence->probes);
        FIELD_SET(frame, held_hits, evidence->hits);
        FIELD_SET(frame, walked_bytes, cache->latest.walked_bytes);
    }
    if (evidence->other_loop)
        FIELD_SET(frame, other_loop, true);
    if (evidence->checks) {
        FIELD_SET(frame, cache_checks, evidence->checks);
        FIELD_SET(frame, cache_apart, evidence->apart);
        FIELD_SET(frame, same_core, evidence->same_core);
    }
    for (size_t i = 0; i < frame->n_p_sample; i++) {
        const struct pirate_reading *before = &cache->pirates[i].before,
                                    *after = &cache->pirates[i].after;
        counters_subtract(&before->counters, &after->counters, frame->p_sample[i]);
        /* A stall shows only once it is over, which the inspection has waited for. */
        uint64_t stalled_ns = pool_effort(cache->pool, i).stalled_ns - before->effort.stalled_ns;
        uint64_t absent_ns =
            excess(frame->elapsed_ns, after->effort.cpu_ns - before->effort.cpu_ns +
                                          after->effort.lent_ns - before->effort.lent_ns);
        if (frame_condition(frame).kind != PRESSURE_NEIGHBOUR)
            FIELD_SET(frame, pirate_lost_ns,
                      MAX(frame->pirate_lost_ns, MAX(stalled_ns, absent_ns)));
        FIELD_SET(frame, pirate_lines,
                  frame->pirate_lines + after->effort.lines - before->effort.lines);
    }
}

static void park(Pressure *self)
{
    pool_park(cache_of(self)->pool);
}

static void stop(Pressure *self)
{
    struct cache_pressure *cache = cache_of(self);
    for (size_t i = 0; i < pool_size(cache->pool); i++)
        counters_close(cache->pirates[i].counters);
    pool_stop(cache->pool);
    g_hash_table_unref(cache->choices);
    g_free(cache);
}

Pressure *cache_pressure_start(Pool *pool, const struct event_set *events, GError **error)
{
    static const struct pressure_operations operations = {set_level, inspect, regroup, note,
                                                          testify,   park,    stop};
    struct cache_pressure *cache =
        g_malloc0(sizeof *cache + pool_size(pool) * sizeof *cache->pirates);
    cache->pressure.does = &operations;
    cache->pool = pool;
    cache->choices = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < pool_size(pool); i++) {
        pid_t thread = pool_thread(pool, i);
        cache->pirates[i].counters = counters_open(events, &thread, 1, (struct counting){0});
        if (!cache->pirates[i].counters) {
            g_autofree char *why = explain_perf_error(errno);
            fail(error, "cannot count a pirate: %s", why);
            stop(&cache->pressure);
            return NULL;
        }
    }
    return &cache->pressure;
}

void cache_pressure_check_cpus(Pressure *pressure, const cpu_set_t *target)
{
    cpu_set_t rest = *target;
    CPU_CLR(cpus_first(target), &rest);
    cache_of(pressure)->others.count = cpus_list(&rest, cache_of(pressure)->others.cpus);
}

void cache_pressure_take_reference(Pressure *pressure, uint64_t bytes, PerfCtrSample *reference)
{
    enum { REFERENCE_US = 1000 /* several passes at any size */ };
    struct cache_pressure *cache = cache_of(pressure);
    struct pirate_reading before, after;
    take(cache, bytes);
    pool_inspect(cache->pool);
    wait_until_filled(bytes);
    read_pirate(cache, 0, &before);
    g_usleep(REFERENCE_US);
    read_pirate(cache, 0, &after);
    FIELD_SET(reference, size, bytes);
    counters_subtract(&before.counters, &after.counters, reference);
}
