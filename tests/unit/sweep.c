/* Where a sweep spends its visits, under a made-up clock, sampler and pirate. */
#include "pirate/sample/sweep.h"
#include "base/clock.h"
#include "pirate/pressure/cache/sizes.h"
#include "tests/support/check.h"
#include "tests/support/simulation.h"

#include <math.h>

enum { MIB = 1 << 20, MOST_VISITS = 2000, PROBES = 128 };
static const uint64_t SECOND_NS = 1000000000, RUN_NS = 10000000000;
static const struct geometry CACHE = {.size_bytes = 32 << 20, .ways = 16, .line_bytes = 64};

struct scene {
    double slowdown_per_mib, most_held_mib, baseline_mib;
    bool sizes_were_named;
    int deciding_mib;
    uint64_t apart_from_ns, apart_until_ns;
};

static struct {
    struct scene is;
    Recording *recording;
    uint64_t now_ns, began_ns;
    struct condition applied;
    size_t count, core_times;
    struct visit {
        struct condition condition;
        uint64_t ended_ns;
    } visits[MOST_VISITS];
} stage;

FAKES(monotonic_ns);
FAKES(waiter_sleep);
FAKES(sampler_begin);
FAKES(sampler_end);
FAKES(sampler_follow);
FAKES(sampler_frame);
FAKES(sampler_keep_up);
FAKES(sampler_rotate);
FAKES(sampler_time_core);

uint64_t fake_monotonic_ns(void)
{
    return stage.now_ns;
}

bool fake_waiter_sleep(G_GNUC_UNUSED const struct waiter *waiter, uint64_t ns)
{
    stage.now_ns += ns;
    return stage.now_ns < RUN_NS;
}

void fake_sampler_begin(G_GNUC_UNUSED Sampler *sampler, struct condition condition)
{
    CU_ASSERT(same_condition(condition, stage.applied));
    stage.began_ns = stage.now_ns;
}

void fake_sampler_end(G_GNUC_UNUSED Sampler *sampler)
{
}

void fake_sampler_keep_up(G_GNUC_UNUSED Sampler *sampler)
{
}

void fake_sampler_time_core(G_GNUC_UNUSED Sampler *sampler)
{
    stage.core_times++;
}

void fake_sampler_rotate(G_GNUC_UNUSED Sampler *sampler)
{
}

bool fake_sampler_follow(G_GNUC_UNUSED Sampler *sampler, G_GNUC_UNUSED GError **error)
{
    return true;
}

PerfCtrDump *fake_sampler_frame(G_GNUC_UNUSED Sampler *sampler, PerfCtrDump__Kind kind,
                                struct condition condition)
{
    static uint64_t units;
    PerfCtrDump *frame = recording_frame(stage.recording, kind, condition);
    double mib = condition.kind == PRESSURE_CACHE ? (double)condition.level / MIB : 0,
           held_mib = fmin(mib, stage.is.most_held_mib > 0 ? stage.is.most_held_mib : INFINITY);
    FIELD_SET(frame, monotonic_ns, stage.began_ns);
    FIELD_SET(frame, elapsed_ns, stage.now_ns - stage.began_ns);
    FIELD_SET(frame, cpu_ns, frame->elapsed_ns);
    units = (uint64_t)((double)frame->cpu_ns / (1 + stage.is.slowdown_per_mib * held_mib));
    frame->progress = &units;
    frame->n_progress = 1;
    if (mib > 0) {
        FIELD_SET(frame, held_probes, PROBES);
        FIELD_SET(frame, held_hits, lround(PROBES * held_mib / mib));
        FIELD_SET(frame, walked_bytes, condition.level);
    }
    g_assert(stage.count < MOST_VISITS);
    stage.visits[stage.count++] = (struct visit){condition, stage.now_ns};
    return frame;
}

static void set_level(G_GNUC_UNUSED Pressure *self, struct condition condition)
{
    stage.applied = condition;
}

static bool is_in_reach(G_GNUC_UNUSED Pressure *self)
{
    return stage.now_ns < stage.is.apart_from_ns || stage.now_ns >= stage.is.apart_until_ns;
}

static bool regroup(Pressure *self, uint64_t budget_ns)
{
    stage.now_ns += budget_ns;
    return is_in_reach(self);
}

static bool goes_on(G_GNUC_UNUSED void *context)
{
    return true;
}

static struct measurement set_stage(struct scene scene, Recording *recording)
{
    static const struct pressure_operations operations = {set_level, is_in_reach, regroup};
    static Pressure pirate = {&operations};
    static const struct pressures pressures = {{&pirate}};
    stage.is = scene;
    stage.recording = recording;
    stage.now_ns = stage.count = stage.core_times = 0;
    return (struct measurement){
        .pressures = &pressures, .recording = recording, .goes_on = goes_on};
}

/* For ten seconds, over the sizes from 2 to 20 MiB. */
static void sweep(struct scene scene)
{
    World *world = world_new(&(struct simulation){.baseline_bytes = scene.baseline_mib * MIB},
                             scratch_path("sweep.pb"));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct measurement measurement = set_stage(scene, world_recording(world));
    struct sizes sizes = sizes_up_to(&CACHE, UINT64_C(20) * MIB);
    struct conditions conditions = conditions_of_sizes(&sizes);
    struct sampling sampling =
        complete_sampling((struct sampling){0}, CACHE.size_bytes, false, false);
    struct schedule schedule = {.conditions = &conditions,
                                .sampling = &sampling,
                                .random = random,
                                .settle_ns = sampling.settle_ns,
                                .logs = &(struct log_options){0},
                                .fitted_to = scene.sizes_were_named ? NULL : &CACHE,
                                .deciding = cache_taken((uint64_t)scene.deciding_mib * MIB)};
    CU_ASSERT(sweep_conditions(&measurement, &schedule, NULL));
    world_free(world);
}

/* Of the visits in the second half of the run, when the sweep has had time to learn. */
static double late_share(double least_mib, double most_mib)
{
    double late = 0, within = 0;
    for (const struct visit *visit = stage.visits; visit < stage.visits + stage.count; visit++) {
        double mib = (double)visit->condition.level / MIB;
        if (visit->ended_ns < RUN_NS / 2 || visit->condition.kind != PRESSURE_CACHE)
            continue;
        late++;
        within += least_mib <= mib && mib <= most_mib;
    }
    return within / late;
}

static double longest_absence_s(int mib)
{
    uint64_t left_ns = 0, longest_ns = 0;
    for (const struct visit *visit = stage.visits; visit < stage.visits + stage.count; visit++)
        if (same_condition(visit->condition, cache_taken((uint64_t)mib * MIB))) {
            longest_ns = MAX(longest_ns, visit->ended_ns - left_ns);
            left_ns = visit->ended_ns;
        }
    return (double)MAX(longest_ns, RUN_NS - left_ns) / 1e9;
}

static void a_rising_curve_has_its_visits_spread_evenly(void)
{
    sweep((struct scene){.slowdown_per_mib = 0.1});
    for (int mib = 2; mib <= 20; mib += 2)
        CHECK_NEAR(late_share(mib, mib), 1 / 11.3, 0.015);
}

static void a_flat_curve_never_leaves_its_largest_size_for_long(void)
{
    sweep((struct scene){0});
    CHECK_BETWEEN(longest_absence_s(20), 0, 0.4);
    sweep((struct scene){.most_held_mib = 12});
    CHECK_BETWEEN(longest_absence_s(14), 0, 0.6);
}

static void sizes_that_are_not_held_get_few_visits_unless_they_were_named(void)
{
    struct scene crowded = {.slowdown_per_mib = 0.1, .most_held_mib = 8};
    sweep(crowded);
    CHECK_BETWEEN(late_share(10, 20), 0.05, 0.2);
    crowded.sizes_were_named = true;
    sweep(crowded);
    CHECK_NEAR(late_share(10, 20), 6 / 11.3, 0.03);
}

static void smaller_sizes_are_added_where_none_is_held(void)
{
    sweep((struct scene){.slowdown_per_mib = 1, .most_held_mib = 1.5});
    CHECK_BETWEEN(late_share(0.1, 1.5), 0.6, 1);
    sweep((struct scene){.slowdown_per_mib = 1, .most_held_mib = 1.5, .baseline_mib = 0.5});
    CHECK_EQUAL(late_share(0.1, 0.99), 0);
    CHECK_BETWEEN(late_share(1, 1.5), 0.4, 1);
}

static void an_open_verdict_gets_most_visits_and_no_size_is_forgotten(void)
{
    sweep((struct scene){.slowdown_per_mib = 0.1, .deciding_mib = 20});
    CHECK_BETWEEN(late_share(0, 0) + late_share(20, 20), 0.6, 0.9);
    for (int mib = 2; mib < 20; mib += 2)
        CHECK_BETWEEN(longest_absence_s(mib), 0, 2.5);
}

static void time_out_of_reach_goes_to_regrouping_and_is_told(void)
{
    struct scene parted = {.apart_from_ns = 2 * SECOND_NS, .apart_until_ns = 5 * SECOND_NS};
    double wasted_visits = 0;
    sweep(parted);
    for (const struct visit *visit = stage.visits; visit < stage.visits + stage.count; visit++)
        wasted_visits += visit->ended_ns > 2 * SECOND_NS && visit->ended_ns < 5 * SECOND_NS;
    CHECK_BETWEEN(wasted_visits, 1, 12);
    struct measurement measurement = set_stage(parted, NULL);
    CHECK_NEAR((double)hold_condition(&measurement, cache_taken(MIB)) / 1e9, 3, 0.03);
}

static void the_core_is_timed_through_visits_and_whole_runs(void)
{
    sweep((struct scene){0});
    CHECK_BETWEEN((double)stage.core_times / (double)stage.count, 5, 16);
    struct measurement measurement = set_stage((struct scene){0}, NULL);
    hold_condition(&measurement, cache_taken(MIB));
    CHECK_NEAR(stage.core_times, 2500, 5);
}

CU_TestInfo TESTS[] = {TEST(the_core_is_timed_through_visits_and_whole_runs),
                       TEST(a_rising_curve_has_its_visits_spread_evenly),
                       TEST(a_flat_curve_never_leaves_its_largest_size_for_long),
                       TEST(sizes_that_are_not_held_get_few_visits_unless_they_were_named),
                       TEST(smaller_sizes_are_added_where_none_is_held),
                       TEST(an_open_verdict_gets_most_visits_and_no_size_is_forgotten),
                       TEST(time_out_of_reach_goes_to_regrouping_and_is_told),
                       CU_TEST_INFO_NULL};
