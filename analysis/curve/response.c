#include "analysis/curve/response.h"

#include "base/statistics.h"

#include <math.h>

enum { RESAMPLES = 400, SEED = 2011, FEWEST_BEYOND = 10 };
static const double SHARES[PERCENTILES] = {0.5, 0.9, 0.99};
const char *const PERCENTILE_NAMES[PERCENTILES] = {"p50", "p90", "p99"};
static const double MISS = 0.05;

/* Of the ends of a ratio's interval. A wider one is a figure only if it is all above 1. */
static const double WIDEST_SPAN = 2;

/* For each block, how many requests took less than each step. */
struct ranks {
    double below[REQUEST_BLOCKS][DURATION_STEPS + 1];
};

static struct ranks *rank_row(const struct request_row *row)
{
    struct ranks *ranks = g_new0(struct ranks, 1);
    for (size_t block = 0; row && block < REQUEST_BLOCKS; block++)
        for (size_t step = 0; row->cells[block] && step < DURATION_STEPS; step++)
            ranks->below[block][step + 1] = ranks->below[block][step] + row->cells[block]->at[step];
    return ranks;
}

/* Some of the blocks, each as often as it is listed. */
struct draw {
    size_t count, blocks[REQUEST_BLOCKS];
};

static double count_below(const struct ranks *ranks, const struct draw *draw, size_t step)
{
    double count = 0;
    for (size_t i = 0; i < draw->count; i++)
        count += ranks->below[draw->blocks[i]][step];
    return count;
}

static double percentile_ns(const struct ranks *ranks, const struct draw *draw, double share)
{
    double rank = share * count_below(ranks, draw, DURATION_STEPS);
    size_t low = 0, high = DURATION_STEPS;
    while (high - low > 1)
        *(count_below(ranks, draw, (low + high) / 2) <= rank ? &low : &high) = (low + high) / 2;
    double before = count_below(ranks, draw, low);
    return step_duration_ns((double)low +
                            (rank - before) / (count_below(ranks, draw, high) - before));
}

/* The percentile or, with a baseline, its ratio to that one's over the same blocks. Requests come
 * in bursts and share their stalls, so the spread is that between whole blocks. */
static struct slowdown resample(const struct ranks *ranks, const struct ranks *baseline,
                                double share)
{
    struct draw all = {0};
    for (size_t block = 0; block < REQUEST_BLOCKS; block++)
        if (ranks->below[block][DURATION_STEPS] > 0 &&
            (!baseline || baseline->below[block][DURATION_STEPS] > 0))
            all.blocks[all.count++] = block;
    if (all.count < FEWEST_BLOCKS)
        return (struct slowdown){NAN, NAN, all.count};
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    struct moments logs = {0};
    struct draw draw = all;
    double value = NAN;
    for (int i = 0; i <= RESAMPLES; i++) {
        double found = percentile_ns(ranks, &draw, share) /
                       (baseline ? percentile_ns(baseline, &draw, share) : 1);
        if (i == 0)
            value = found;
        else
            moments_add(&logs, log(found));
        for (size_t each = 0; each < all.count; each++)
            draw.blocks[each] = all.blocks[g_rand_int_range(random, 0, (int)all.count)];
    }
    /* A tail is skewed, so that a low figure also has too low a spread. */
    const double FOR_SKEW = 1.1, WITHIN_A_STEP = 0.002;
    double variance = moments_variance(&logs) * (double)all.count / (double)(all.count - 1);
    return (struct slowdown){value, hypot(FOR_SKEW * sqrt(variance), WITHIN_A_STEP), all.count};
}

static double drift_in(const struct request_cell *cell)
{
    return cell ? ((double)cell->halves[1].steps / (double)cell->halves[1].count -
                   (double)cell->halves[0].steps / (double)cell->halves[0].count) *
                      M_LN2 / STEPS_PER_DOUBLING
                : NAN;
}

/* A queue that is still filling under the pressure is still draining at the baseline. */
static bool queue_drifts(const struct request_row *row, const struct request_row *baseline)
{
    const double MATERIAL = 0.03, FALSE_ALARM = 0.01;
    struct moments drifts = {0};
    for (size_t block = 0; baseline && !row->whole_runs && block < REQUEST_BLOCKS; block++) {
        double drift = drift_in(row->cells[block]) - drift_in(baseline->cells[block]);
        if (isfinite(drift))
            moments_add(&drifts, drift);
    }
    return drifts.count >= FEWEST_BLOCKS &&
           drifts.mean - moments_margin(&drifts, FALSE_ALARM) > MATERIAL;
}

static struct response find_percentiles(const Joined *requests, const struct request_row *row,
                                        const struct ranks *ranks)
{
    struct response response = {.failed_share = row ? failed_share(requests, row) : NAN};
    double step_ns = requests->step_ns;
    double overran = 0;
    for (size_t block = 0; row && block < REQUEST_BLOCKS; block++) {
        response.count += ranks->below[block][DURATION_STEPS];
        overran += row->cells[block] ? (double)row->cells[block]->overran : 0;
    }
    for (size_t i = 0; i < PERCENTILES; i++) {
        struct slowdown found = resample(ranks, NULL, SHARES[i]);
        double beyond = (1 - SHARES[i]) * response.count;
        /* One that overran met another condition, which cannot matter while it ranks well above. */
        response.tail = beyond < FEWEST_BEYOND || found.blocks < FEWEST_BLOCKS ? TAIL_TOO_FEW
                        : !isfinite(found.log_error)                           ? TAIL_UNANSWERED
                        : overran > beyond / 2                                 ? TAIL_OVERRAN
                        : requests->by_event_loop && found.value < step_ns / 2 ? TAIL_UNTIMED
                                                                               : TAIL_KNOWN;
        if (response.tail != TAIL_KNOWN)
            found.value = NAN;
        /* A log that gives whole milliseconds may be out by one. */
        double low_ns = slowdown_bound(found, MISS, -1) - step_ns;
        response.at[i] = (struct percentile){found.value, low_ns < 0 ? 0 : low_ns,
                                             slowdown_bound(found, MISS, +1) + step_ns};
        response.p99 = found;
    }
    return response;
}

struct short_text percentile_text(struct percentile percentile, const Joined *requests)
{
    struct short_text text = text_duration(percentile.ns);
    if (percentile.ns < requests->step_ns / 2)
        g_snprintf(text.text, sizeof text.text, "<%s", text_duration(requests->step_ns).text);
    return text;
}

static struct response_ratio ratio_of(struct slowdown estimate)
{
    double low = slowdown_bound(estimate, MISS, -1), high = slowdown_bound(estimate, MISS, +1);
    return high <= WIDEST_SPAN * low || low > 1
               ? (struct response_ratio){estimate, estimate.value, low, high}
               : (struct response_ratio){estimate, NAN, NAN, NAN};
}

double requests_for_p99(const struct response *response)
{
    const double TO_SPARE = 1.5;
    const struct response_ratio *ratio = &response->ratios[P99];
    if (response->tail == TAIL_TOO_FEW && response->count > 0)
        return TO_SPARE * fmax(1, FEWEST_BEYOND / (1 - SHARES[P99]) / response->count);
    double span =
        log(slowdown_bound(ratio->estimate, MISS, +1) / slowdown_bound(ratio->estimate, MISS, -1));
    return isnan(ratio->value) ? TO_SPARE * pow(span / log(WIDEST_SPAN), 2) : NAN;
}

struct response estimate_response(const Joined *requests, struct condition condition,
                                  struct condition against, bool whole_runs)
{
    const struct percentile unknown = {NAN, NAN, NAN};
    const struct response_ratio none = {{NAN, NAN}, NAN, NAN, NAN};
    if (!requests)
        return (struct response){NAN, NAN, {unknown, unknown, unknown}, {NAN}, {none, none, none}};
    const struct request_row *row = joined_row(requests, condition, whole_runs),
                             *baseline = joined_row(requests, against, whole_runs);
    g_autofree struct ranks *ranks = rank_row(row), *baseline_ranks = rank_row(baseline);
    struct response response = find_percentiles(requests, row, ranks),
                    usual = find_percentiles(requests, baseline, baseline_ranks);
    for (size_t i = 0; i < PERCENTILES; i++) {
        bool comparable = !is_either_baseline(condition) && isfinite(response.at[i].ns) &&
                          usual.at[i].ns >= FEWEST_LOG_STEPS * requests->step_ns;
        response.ratios[i] =
            comparable ? ratio_of(resample(ranks, baseline_ranks, SHARES[i])) : none;
    }
    response.drifts = row && queue_drifts(row, baseline);
    return response;
}
