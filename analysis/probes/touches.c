#include "analysis/probes/touches.h"

#include "base/statistics.h"

#include <math.h>

/* Misses are counted in the first two spans, before a squeezed cache can lose the line again. */
static double early_bytes(const struct touch_sums *sums, int span, bool with_open_files)
{
    return sums->fetched[span].bytes + (with_open_files ? sums->fetched_of_files[span].bytes : 0);
}

static double early_squares(const struct touch_sums *sums, int span, bool with_open_files)
{
    return sums->fetched[span].squares +
           (with_open_files ? sums->fetched_of_files[span].squares : 0);
}

static void add_span(struct touch_sums *sums, const Probes__Revisit *revisit, unsigned miss_step)
{
    int span = (int)revisit->span;
    double scale = sums->elapsed_ns * (span_end_ns(span) - span_end_ns(span - 1)) /
                   (double)revisit->exposure_ns;
    struct sorted_loads held = sort_loads(revisit->of_held, miss_step),
                        absent = sort_loads(revisit->of_absent, miss_step),
                        of_files = sort_loads(revisit->of_absent_in_files, miss_step);
    sums->touched[span].bytes = scale * (held.hits.bytes + absent.hits.bytes);
    sums->touched[span].squares = scale * scale * (held.hit_squares + absent.hit_squares);
    sums->fetched[span].bytes = scale * absent.hits.bytes;
    sums->fetched[span].squares = scale * scale * absent.hit_squares;
    sums->fetched_of_files[span].bytes = scale * of_files.hits.bytes;
    sums->fetched_of_files[span].squares = scale * scale * of_files.hit_squares;
    sums->flushed_lines += held.hits.count + absent.hits.count;
}

struct touch_sums touches_of(const PerfCtrDump *frame)
{
    const Probes *probes = frame->probes;
    if (!probes || probes->n_revisits < SHORT_SPANS || !frame->elapsed_ns)
        return (struct touch_sums){0};
    unsigned miss_step = load_rule_of(frame).miss_step;
    /* A line that was just touched is in the target's private cache, so that must be seen. */
    if (!(hit_share(sort_loads(probes->in_private, miss_step)) > 0.5))
        return (struct touch_sums){0};
    struct touch_sums sums = {1, (double)frame->elapsed_ns, (double)frame->cpu_ns};
    for (unsigned span = 0; span < SHORT_SPANS; span++) {
        const Probes__Revisit *revisit = probes->revisits[span];
        if (revisit->span != span || !revisit->exposure_ns || !revisit->rounds)
            return (struct touch_sums){0};
        add_span(&sums, revisit, miss_step);
    }
    sums.flushed_lines += sort_loads(probes->first, miss_step).hits.count;
    sums.coarsest_bytes =
        sums.elapsed_ns * (double)probes->coarsest_own_bytes / probes->revisits[0]->rounds;
    double fetched = early_bytes(&sums, 0, false) + early_bytes(&sums, 1, false);
    sums.fetched_squares = fetched * fetched;
    sums.fetched_by_weight = fetched * sums.elapsed_ns;
    sums.weight_squares = sums.elapsed_ns * sums.elapsed_ns;
    return sums;
}

void touches_pool(struct touch_sums *sums, const struct touch_sums *more)
{
    add_doubles(sums, more, sizeof *sums);
}

double footprint_bytes(const struct touch_sums *sums, int span)
{
    double bytes = 0;
    for (int each = 0; each <= span; each++)
        bytes += sums->touched[each].bytes;
    return bytes / sums->elapsed_ns;
}

/* Each absent line counts once, however often it is missed. Where the second span finds fewer than
 * the first, they are being used up, and the rate at the start was higher by this factor than over
 * so many spans. */
static struct misses factor_for_saturation(const struct touch_sums *sums, double first,
                                           double second, double squares, int spans)
{
    const double FASTEST_FALL = 0.95;
    double fall = first > 0 ? 1 - second / first : 0, error = sqrt(squares) / fmax(first, 1);
    /* A fall that may be chance is mostly left out. */
    double trusted = fall > 0 ? fall * fall / (fall * fall + 2 * error * error) : 0;
    /* Absent lines are touched no more often than the others, of which more is known. */
    double fall_of_all = 1 - (sums->touched[1].bytes -
                              2 * sqrt(sums->touched[0].squares + sums->touched[1].squares)) /
                                 fmax(sums->touched[0].bytes, 1);
    double falls[] = {fall * trusted, (fall - 2 * error) * trusted,
                      fmax(fall * trusted, fmin(fall + 2 * error, fall_of_all))};
    for (size_t i = 0; i < G_N_ELEMENTS(falls); i++) {
        double left = 1 - CLAMP(falls[i], 1e-6, FASTEST_FALL);
        falls[i] = -spans * log(left) / (1 - pow(left, spans));
    }
    return (struct misses){falls[0], falls[1], falls[2]};
}

double first_span_factor(const struct touch_sums *sums)
{
    return factor_for_saturation(sums, early_bytes(sums, 0, true), early_bytes(sums, 1, true),
                                 early_squares(sums, 0, true) + early_squares(sums, 1, true), 1)
        .value;
}

bool loses_lines_between_probes(const struct touch_sums *sums)
{
    const double FAR_FEWER = 0.8;
    double first = early_bytes(sums, 0, true), second = early_bytes(sums, 1, true);
    /* The third span is as long as those two, and would find as many but for those used up. */
    double third = early_bytes(sums, 2, true) + sqrt(early_squares(sums, 2, true)),
           expected = (first + second) * pow(fmin(second / first, 1), 2);
    return first > SMALLEST_PRIVATE_BYTES * sums->elapsed_ns && third < FAR_FEWER * expected;
}

struct misses misses_per_second(const struct touch_sums *sums, bool with_open_files)
{
    const double UNSEEN_HITS = 3;
    /* Each probe that hits takes that line and another of its page, and both are likely missed. */
    const double MISSES_PER_FLUSH = 2;
    if (sums->samples == 0)
        return (struct misses){NAN, NAN, NAN};
    double first = early_bytes(sums, 0, with_open_files),
           second = early_bytes(sums, 1, with_open_files),
           squares =
               early_squares(sums, 0, with_open_files) + early_squares(sums, 1, with_open_files);
    double own = (early_bytes(sums, 0, false) + early_bytes(sums, 1, false)) / sums->elapsed_ns,
           scatter = sums->fetched_squares - 2 * own * sums->fetched_by_weight +
                     own * own * sums->weight_squares;
    double margin =
        NORMAL_95 *
        sqrt(fmax(squares, sums->samples > 1 ? scatter * sums->samples / (sums->samples - 1) : 0));
    struct misses factor = factor_for_saturation(sums, first, second, squares, 2);
    double bytes = first + second, unseen = UNSEEN_HITS * sums->coarsest_bytes / sums->samples;
    double per_byte = 1e9 / PROBED_LINE_BYTES / span_end_ns(1) / sums->elapsed_ns,
           floor_rate = MISSES_PER_FLUSH * 1e9 * sums->flushed_lines / sums->elapsed_ns;
    double below = hypot(margin * factor.value, bytes * (factor.value - factor.low)),
           above =
               hypot(hypot(margin, unseen) * factor.value, bytes * (factor.high - factor.value));
    bytes *= factor.value;
    /* The floor may not be there in full, so the upper end keeps it. */
    return (struct misses){fdim(per_byte * bytes, floor_rate),
                           fdim(per_byte * (bytes - below), floor_rate),
                           loses_lines_between_probes(sums) ? NAN : per_byte * (bytes + above)};
}

struct misses misses_added(struct misses before, struct misses after)
{
    double added = after.value - before.value;
    return (struct misses){added,
                           added - hypot(after.value - after.low, before.high - before.value),
                           added + hypot(after.high - after.value, before.value - before.low)};
}
