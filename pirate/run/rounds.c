#include "pirate/run/rounds.h"

#include "analysis/assess/open_questions.h"
#include "pirate/run/repeats.h"

#include <math.h>

enum { MOST_SIZES = 6, ROUNDS_FOR_A_POINT = 5 };

static const struct point *point_so_far(const struct round_request *request, size_t index)
{
    return request->so_far ? curve_point_under(request->so_far->curve, request->all->at[index])
                           : NULL;
}

static size_t count_sizes(const struct conditions *all)
{
    size_t count = 0;
    while (count < all->count && all->at[count].kind == PRESSURE_CACHE)
        count++;
    return count;
}

static bool is_held(const struct round_request *request, size_t index)
{
    const struct point *later = point_so_far(request, index),
                       *first = curve_point_under(request->first, request->all->at[index]);
    if (later && later->samples)
        return later->fault != FINDING_HELD_TOO_LITTLE && later->fault != FINDING_PIRATE_MISSED;
    if (first)
        return !(first->held_bytes < COMFORTABLY_HELD * first->requested_bytes);
    /* One that was never visited goes by what the pirates held of the next. */
    const struct point *next = index + 1 < count_sizes(request->all)
                                   ? curve_point_under(request->first, request->all->at[index + 1])
                                   : NULL;
    return !next || !(next->held_bytes < (double)request->all->at[index].level);
}

/* From a size that slipped in a whole run, it steps down to one that the same hold would do for. */
static size_t largest_held(const struct round_request *request)
{
    size_t top = count_sizes(request->all) - 1;
    for (double reach_bytes = INFINITY; top > 1; top--) {
        const struct point *point = point_so_far(request, top);
        bool tried = point && point->samples;
        if (is_held(request, top) && (tried || (double)request->all->at[top].level <= reach_bytes))
            break;
        if (tried)
            reach_bytes = fmin(reach_bytes, point->held_bytes / LEAST_HELD_SHARE);
    }
    return top;
}

static bool is_given_up(const struct round_request *request, size_t index)
{
    const struct point *point = point_so_far(request, index);
    return !request->runs_were_chosen && !request->compares && point &&
           point->samples >= FEWEST_BLOCKS && !is_held(request, index);
}

/* Evenly spread, with the last. */
static void choose_evenly(const struct round_request *request, bool chosen[MAX_CONDITIONS])
{
    enum { ROUNDS_TO_COMPARE = 20 };
    bool all = request->sizes_were_chosen;
    size_t top = all ? count_sizes(request->all) - 1 : largest_held(request);
    size_t count = all ? request->runs_in_all / FEWEST_BLOCKS
                       : MIN(request->runs_in_all / ROUNDS_TO_COMPARE, MOST_SIZES);
    size_t steps = MIN(MAX(count, 2) - 1, top);
    for (size_t step = 1; step <= steps; step++)
        chosen[(step * top + steps / 2) / steps] = true;
}

/* The least size at which the first run saw the target lose cache; 0 for none. */
static size_t where_it_lost_cache(const struct round_request *request, size_t top)
{
    const struct point *baseline = curve_point_at(request->first, 0);
    for (size_t index = 1; baseline && index < top; index++) {
        const struct point *point = curve_point_under(request->first, request->all->at[index]);
        if (point && occupancy_is_surely_less(point->target, baseline->target))
            return index;
    }
    return 0;
}

/* The middle of the gap over which the curve rises most; 0 when there is no gap. Where a size has
 * no slowdown yet, the curve is taken to run straight through it. */
static size_t where_it_bends(const struct round_request *request, const bool *opened, size_t top)
{
    double most = -1;
    size_t best = 0;
    for (size_t low = 0, high = 1; high <= top; high++) {
        if (!opened[high])
            continue;
        const struct point *from = point_so_far(request, low), *to = point_so_far(request, high);
        double straight =
            (point_so_far(request, top)->slowdown.value - 1) * (double)(high - low) / (double)top;
        double rise = from && to ? fabs(to->slowdown.value - from->slowdown.value) : NAN;
        /* Half goes by the gap's width, since each rise is noisy. */
        double score = straight + (isnan(rise) ? straight : rise);
        if (high - low > 1 && score > most) {
            most = score;
            best = (low + high) / 2;
        }
        low = high;
    }
    return best;
}

/* The largest size has the runs to itself until it shows a slowdown that has a shape to find. */
static bool is_worth_exploring(const struct round_request *request, const struct point *top)
{
    const double KNOWN_WELL = 1.1;
    if (!top || !point_counts(top) || !surely_slowed_point((struct points){top, top + 1}))
        return false;
    return top->slowdown_high < KNOWN_WELL * top->slowdown.value ||
           request->runs_left < request->runs_in_all / 3 * 2;
}

static void choose_by_need(const struct round_request *request, bool chosen[MAX_CONDITIONS])
{
    enum { NEW_IN_A_ROUND = 2 };
    bool opened[MAX_CONDITIONS] = {true};
    size_t top = largest_held(request), open_count = 0, round_length = 1;
    for (size_t index = 1; index <= top; index++) {
        const struct point *point = point_so_far(request, index);
        opened[index] = index == top || (point && is_held(request, index));
        chosen[index] = opened[index] && !(point && point_is_tight(point));
        open_count += opened[index];
        round_length += chosen[index];
    }
    /* An all-clear rests on the largest, and may take more runs than its interval does. */
    chosen[top] |= round_length == 1 || request->so_far->verdict != VERDICT_SENSITIVE;
    /* The cause comes before the shape, and short rounds give it soonest. */
    bool has_bandits =
        request->bandits_are_unasked && count_sizes(request->all) < request->all->count;
    if ((has_bandits && cause_needs_bandits(request->so_far)) ||
        (open_count == 1 && !is_worth_exploring(request, point_so_far(request, top))))
        return;
    for (size_t added = 0; added < NEW_IN_A_ROUND && open_count < MOST_SIZES; added++) {
        size_t next = open_count == 1 ? where_it_lost_cache(request, top) : 0;
        if (!next && point_so_far(request, top))
            next = where_it_bends(request, opened, top);
        if (!next || request->runs_left < ++round_length * ROUNDS_FOR_A_POINT)
            return;
        opened[next] = chosen[next] = true;
        open_count++;
    }
}

static bool is_wanted(const struct round_request *request, size_t index,
                      const struct conditions *round)
{
    enum { RUNS_FOR_MORE_RATES = 60 };
    struct condition condition = request->all->at[index];
    const struct point *point = point_so_far(request, index);
    if (is_quiet_baseline(condition))
        return count_sizes(round) < round->count;
    if (condition.kind == PRESSURE_NEIGHBOUR)
        return !point || point->fault != FINDING_NEIGHBOUR_FAILED;
    if (request->bandits_are_unasked)
        return request->so_far && request->so_far->traffic == TRAFFIC_POSSIBLE;
    return condition.level == TOP_RATE_PERCENT ||
           (condition.level == TOP_RATE_PERCENT / 2 && request->runs_in_all >= RUNS_FOR_MORE_RATES);
}

struct conditions plan_round(const struct round_request *request, bool *explores)
{
    bool chosen[MAX_CONDITIONS] = {true};
    size_t sizes = count_sizes(request->all);
    bool keeps_sizes = request->sizes_were_chosen || request->compares;
    if (sizes > 1 && keeps_sizes)
        choose_evenly(request, chosen);
    else if (sizes > 1 && !request->so_far)
        chosen[largest_held(request)] = true;
    else if (sizes > 1)
        choose_by_need(request, chosen);
    struct conditions round = {0};
    *explores = false;
    for (size_t index = 0; index < request->all->count; index++) {
        const struct point *point = point_so_far(request, index);
        if (index < sizes ? !chosen[index] || is_given_up(request, index)
                          : !is_wanted(request, index, &round))
            continue;
        round.at[round.count++] = request->all->at[index];
        *explores |= index < sizes && !keeps_sizes && (!point || isnan(point->slowdown.value));
    }
    return round;
}
