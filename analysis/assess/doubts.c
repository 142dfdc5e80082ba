#include "analysis/assess/doubts.h"

#include "base/statistics.h"

#include <math.h>

const char *doubt_about_io(const Curve *curve)
{
    const double NEARLY_ALL = 0.97;
    if (!work_is_io(curve->work) || curve->tally->work.kind != WORK_AUTO)
        return NULL;
    if (curve->series->trickles > curve->series->samples / 2)
        return "so few bytes may come from a timer rather than from work; use --work=run, or "
               "--work=io if they are work";
    return curve->estimate.cleaning.covered < NEARLY_ALL
               ? "part of the job moved no steady bytes, and was not measured; use --work=run"
               : NULL;
}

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
           (curve->tally->settling == SETTLING_FAILS || curve->estimate.cleaning.early_visits);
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

const char *blind_spot(const Curve *curve)
{
    if (curve_speed_up(curve))
        return "it ran faster with less cache, so something slowed the baseline; measure again";
    if (header_is_original(curve->header))
        return NULL;
    if (sharing_is_unproven(curve->header))
        return "the target was not shown to be under the pirates' physical cache; measure on one "
               "target CPU with load timing, or on bare metal";
    if (curve->work == WORK_RUN)
        return runs_for_a_set_time(curve)
                   ? "the command seems to run for a set time, whatever it gets done; give it a "
                     "set amount of work, or a progress point"
                   : NULL;
    if (seen_unsettled(curve) || curve->tally->settling != SETTLING_HOLDS)
        return "the target was not seen to settle between sizes, which can hide one; measure a "
               "longer run, or give a longer -h";
    return doubt_about_io(curve);
}

const char *why_understated(const Curve *curve)
{
    if (seen_unsettled(curve))
        return "the target did not settle between sizes; give a longer -h";
    return curve->verdict == VERDICT_SENSITIVE && !curve_speed_up(curve) ? NULL : blind_spot(curve);
}
