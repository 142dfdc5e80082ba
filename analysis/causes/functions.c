#include "analysis/causes/functions.h"

#include "base/statistics.h"
#include "base/text.h"

#include <math.h>

enum { BLOCKS = 24 };
enum side { BASELINE, PRESSED, SIDES };

struct function {
    char *name, *object;
    bool is_unnamed;
    double samples[BLOCKS][SIDES];
};

struct profile {
    const Curve *curve;
    double least_pressed_bytes;
    uint64_t sweeps, sweep, sweep_key;
    double work[BLOCKS][SIDES];
    struct function *functions[MAX_FUNCTIONS];
};

static struct function *function_of(struct profile *profile, uint32_t id)
{
    if (id < MAX_FUNCTIONS && !profile->functions[id])
        profile->functions[id] = g_new0(struct function, 1);
    return id < MAX_FUNCTIONS ? profile->functions[id] : NULL;
}

static void add_names(struct profile *profile, const PerfCtrDump *frame)
{
    for (size_t i = 0; i < frame->n_names; i++) {
        const Name *name = frame->names[i];
        struct function *function =
            name->kind == NAME__KIND__FUNCTION ? function_of(profile, name->id) : NULL;
        if (!function)
            continue;
        g_free(function->name);
        g_free(function->object);
        function->name = text_from_bytes(name->text);
        function->object = text_from_bytes(name->object);
        function->is_unnamed = name->unnamed;
    }
}

/* Whether the frame is of the curve's series, and past start-up. Counts the sweeps. */
static bool is_in_series(struct profile *profile, const PerfCtrDump *frame)
{
    bool whole = profile->curve->series->whole_runs;
    if (frame->kind != (whole ? PERF_CTR_DUMP__KIND__WHOLE_RUN : PERF_CTR_DUMP__KIND__VISIT) ||
        frame->sweep == 0 || !is_of_the_cache(frame))
        return false;
    const struct work_scope *scope = &profile->curve->tally->scope;
    if (sample_cost(scope, frame) <= 0)
        return false;
    uint64_t key = sweep_key(frame, frame->sweep);
    profile->sweep += key != profile->sweep_key;
    profile->sweep_key = key;
    return true;
}

static bool add_frame(const PerfCtrDump *frame, void *context, G_GNUC_UNUSED GError **error)
{
    struct profile *profile = context;
    const Curve *curve = profile->curve;
    const struct work_scope *scope = &curve->tally->scope;
    add_names(profile, frame);
    if (!is_in_series(profile, frame) || sample_fault(curve->header, &scope->roles, frame))
        return true;
    const struct point *point = curve_point_at(curve, frame_requested_bytes(frame));
    enum side side = frame_requested_bytes(frame) ? PRESSED : BASELINE;
    double work = sample_work(scope, frame, curve->work);
    bool pressed =
        point && point_counts(point) && point->requested_bytes >= profile->least_pressed_bytes;
    if (isnan(work) || (side == PRESSED && !pressed))
        return true;
    size_t blocks = MIN(profile->sweeps, BLOCKS);
    size_t block = MIN((profile->sweep - 1) * blocks / profile->sweeps, blocks - 1);
    profile->work[block][side] += work;
    for (size_t i = 0; i < frame->n_function_ids; i++) {
        struct function *function = function_of(profile, frame->function_ids[i]);
        if (function)
            function->samples[block][side] += frame->function_samples[i];
    }
    return true;
}

/* As for the curve, a block counts by its work. Blocks of start-up's bulk reads would swamp it. */
static size_t weigh_blocks(const struct profile *profile, double weights[BLOCKS])
{
    double sorted[BLOCKS], sum = 0;
    size_t count = 0, kept = 0;
    for (size_t block = 0; block < BLOCKS; block++) {
        const double *work = profile->work[block];
        weights[block] =
            work[BASELINE] > 0 && work[PRESSED] > 0 ? work[BASELINE] + work[PRESSED] : 0;
        if (weights[block] > 0)
            sorted[count++] = weights[block];
    }
    double limit = work_is_io(profile->curve->work)
                       ? START_UP_IO_FACTOR * quantile(sorted, count, 0.5)
                       : INFINITY;
    for (size_t block = 0; block < BLOCKS; block++) {
        weights[block] = weights[block] > limit ? 0 : weights[block];
        sum += weights[block];
        kept += weights[block] > 0;
    }
    for (size_t block = 0; kept && block < BLOCKS; block++)
        weights[block] /= sum;
    return kept;
}

static struct function_gain gain_of(const struct profile *profile, struct function *function,
                                    const double weights[BLOCKS], size_t blocks, double t)
{
    double sample_ns = 1e9 / profile->curve->header->t_setup->profile_hz, gains[BLOCKS] = {0};
    struct function_gain result = {g_steal_pointer(&function->name),
                                   g_steal_pointer(&function->object), function->is_unnamed};
    for (size_t block = 0; block < BLOCKS; block++) {
        if (weights[block] == 0)
            continue;
        double baseline_ns =
            sample_ns * function->samples[block][BASELINE] / profile->work[block][BASELINE];
        double pressed_ns =
            sample_ns * function->samples[block][PRESSED] / profile->work[block][PRESSED];
        result.baseline_ns += weights[block] * baseline_ns;
        result.pressed_ns += weights[block] * pressed_ns;
        gains[block] = pressed_ns - baseline_ns;
    }
    result.gain_ns = result.pressed_ns - result.baseline_ns;
    double variance = 0;
    for (size_t block = 0; block < BLOCKS; block++)
        variance += pow(weights[block] * (gains[block] - result.gain_ns), 2);
    result.margin_ns = t * sqrt(variance * (double)blocks / (double)(blocks - 1));
    return result;
}

static int by_gain(const void *left, const void *right)
{
    const struct function_gain *a = left, *b = right;
    return (a->gain_ns < b->gain_ns) - (a->gain_ns > b->gain_ns);
}

static void clear_gain(void *element)
{
    struct function_gain *gain = element;
    g_free(gain->name);
    g_free(gain->object);
}

static void rank(struct profile *profile, Ranking *ranking)
{
    double weights[BLOCKS];
    size_t blocks = weigh_blocks(profile, weights);
    double t = student_t(INTERVAL_MISS, MAX(blocks, 1) - 1);
    for (size_t id = 0; id < MAX_FUNCTIONS; id++) {
        struct function *function = profile->functions[id];
        if (!function)
            continue;
        struct function_gain gain = gain_of(profile, function, weights, blocks, t);
        g_free(function);
        ranking->baseline_ns += gain.baseline_ns;
        if (blocks >= FEWEST_BLOCKS && gain.name && gain.baseline_ns + gain.pressed_ns > 0)
            g_array_append_val(ranking->functions, gain);
        else
            clear_gain(&gain);
    }
    g_array_sort(ranking->functions, by_gain);
}

static void choose_pressed(const Curve *curve, struct profile *profile, Ranking *ranking)
{
    const struct point *pressed[MAX_SIZES];
    size_t count = curve_upper_points(curve, pressed);
    if (count == 0)
        return;
    ranking->most_bytes = point_taken_bytes(pressed[0]);
    ranking->least_bytes = point_taken_bytes(pressed[count - 1]);
    profile->least_pressed_bytes = pressed[count - 1]->requested_bytes;
}

Ranking *rank_functions(const Curve *curve, GError **error)
{
    if (!curve->header->t_setup->profile_hz) {
        fail(error, "%s has no samples of functions; record it with --functions", curve->name);
        return NULL;
    }
    if (work_is_figure(curve->work)) {
        fail(error, "a program's own figure says nothing of its functions; add --work=run");
        return NULL;
    }
    if (curve->tally->region_name) {
        fail(error, "samples of functions do not say which region they fell in; leave out --region "
                    "or --functions");
        return NULL;
    }
    g_autoptr(Ranking) ranking = g_new0(Ranking, 1);
    ranking->beyond_regions = curve->tally->scope.region == ANY_REGION;
    ranking->work = curve->work;
    ranking->functions = g_array_new(false, false, sizeof(struct function_gain));
    g_array_set_clear_func(ranking->functions, clear_gain);
    if (!curve_worst_point(curve))
        return g_steal_pointer(&ranking);

    g_autofree struct profile *profile = g_new0(struct profile, 1);
    const struct blocks *blocks = &curve->series->blocks[curve->work];
    profile->curve = curve;
    profile->sweeps = (blocks->count - 1) * blocks->sweeps_each + blocks->sweeps_in_last;
    choose_pressed(curve, profile, ranking);
    bool read = curve_each_frame(curve, add_frame, profile, error);
    rank(profile, ranking);
    return read ? g_steal_pointer(&ranking) : NULL;
}

void ranking_free(Ranking *ranking)
{
    if (ranking)
        g_array_unref(ranking->functions);
    g_free(ranking);
}
