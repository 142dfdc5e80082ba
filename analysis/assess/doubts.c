#include "analysis/assess/doubts.h"

#include "base/statistics.h"

#include <math.h>

bool sharing_is_unproven(const PerfHeader *header)
{
    const Machine *machine = header->machine;
    bool bare_metal = machine && machine->has_under_hypervisor && !machine->under_hypervisor;
    return !header_is_original(header) && !bare_metal &&
           (header->t_setup->n_cpus > 1 || !header->p_setup->load_batch);
}

bool seen_unsettled(const Curve *curve)
{
    return curve->work != WORK_RUN &&
           (curve->settling == SETTLING_FAILS || curve->estimate.cleaning.early_visits);
}

/* Every run lasts the same, and that is a round time and a moment to start. */
static bool runs_for_a_set_time(const Curve *curve)
{
    const double START_NS = 30e6, SAME = 0.005;
    const GPtrArray *runs = curve->tally->runs;
    g_autofree double *times = g_new(double, runs->len + 1);
    size_t count = 0;
    for (size_t i = 0; i < runs->len; i++)
        if (((const Run *)runs->pdata[i])->kind == RUN__KIND__WHOLE)
            times[count++] = (double)((const Run *)runs->pdata[i])->elapsed_ns;
    double median_ns = quantile(times, count, 0.5), round_ns = median_ns < 1e9 ? 50e6 : 500e6;
    return quantile(times, count, 0.75) - quantile(times, count, 0.25) < SAME * median_ns &&
           fmod(median_ns, round_ns) < START_NS + 0.02 * median_ns;
}

static void clear_doubt(void *doubt)
{
    g_free(((struct doubt *)doubt)->text);
}

G_GNUC_PRINTF(3, 4)
static void doubt(GArray *doubts, const char *code, const char *format, ...)
{
    DECLARE_FORMATTED(text, format);
    g_array_append_val(doubts, ((struct doubt){code, g_steal_pointer(&text)}));
}

static void ask_for_proof(const Curve *curve, GArray *doubts)
{
    if (sharing_is_unproven(curve->header))
        doubt(doubts, "sharing-unproven",
              "the target was not shown to be under the pirates' physical cache; measure on one "
              "target CPU with load timing, or on bare metal");
    if (curve->work == WORK_RUN && runs_for_a_set_time(curve))
        doubt(doubts, "set-time",
              "the command seems to run for a set time, whatever it gets done; give it a "
              "set amount of work, or a progress point");
    if (curve->work != WORK_RUN && curve->settling == SETTLING_UNKNOWN)
        doubt(doubts, "settling-unknown",
              "the target was not seen to settle between sizes, which can hide one; measure a "
              "longer run, or give a longer -h");
    if (io_may_be_from_a_timer(curve))
        doubt(doubts, "timer",
              "so few bytes may come from a timer rather than from work; use --work=run, or "
              "--work=io if they are work");
    if (io_covers_part_of_the_job(curve))
        doubt(doubts, "partial-work",
              "part of the job moved no steady bytes, and was not measured; use --work=run");
}

GArray *find_doubts(const Curve *curve, bool shows_slowdown)
{
    GArray *doubts = g_array_new(false, false, sizeof(struct doubt));
    g_array_set_clear_func(doubts, clear_doubt);
    if (job_failed(curve))
        doubt(doubts, "job-failed", "the job failed; record again");
    if (seen_unsettled(curve))
        doubt(doubts, "unsettled", "the target did not settle between sizes; give a longer -h");
    if (curve_speed_up(curve))
        doubt(doubts, "faster",
              "it ran faster with less cache, so something slowed the baseline; measure again");
    if (!shows_slowdown && curve->estimate.has_curve && !header_is_original(curve->header))
        ask_for_proof(curve, doubts);
    return doubts;
}
