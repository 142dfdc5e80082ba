#include "analysis/show/report/explanations.h"

#include "base/text.h"

char *explain_origin(const Curve *curve)
{
    const PerfHeader *header = curve->header;
    const Machine *machine = header->machine ? header->machine : &(Machine){0};
    g_autofree char *moment = text_moment(header->wall_clock_ns);
    GString *text = g_string_new("Measured");
    if (moment)
        g_string_append_printf(text, " on %.10s at %.5s UTC,", moment,
                               moment + sizeof "2000-01-01");
    g_string_append_printf(text, " on a %smachine with ",
                           machine->under_hypervisor ? "virtual " : "");
    if (machine->cpus)
        g_string_append_printf(text, "%u CPUs (%s) and ", machine->cpus,
                               machine->cpu ? machine->cpu : "of an unknown kind");
    g_string_append_printf(text, "a shared cache of %s.",
                           text_bytes(header->p_setup->cache_size).text);
    return g_string_free(text, false);
}

char *explain_method(const Curve *curve)
{
    return g_strconcat(
        "The cores of a processor share one large cache, so a program can slow down when others "
        "fill it. ",
        curve_is_of_cache(curve)
            ? "To measure that, threads called pirates took changing amounts of this cache while "
              "the program, called the target, ran on another core."
            : "The program, called the target, was measured in turns alone and in such company.",
        curve->header->p_setup->ways
            ? " A way is one of the equal slices in which hardware can reserve cache."
            : "",
        " The baseline is its speed with nothing taken. Ranges are 95% intervals.", NULL);
}

char *explain_points(const Curve *curve, enum pressure_kind kind)
{
    GString *text = g_string_new(
        kind == PRESSURE_BANDWIDTH
            ? "Bandits are threads that read memory at a set rate, and leave the cache alone."
        : kind == PRESSURE_NEIGHBOUR
            ? "Each row is another program that ran beside the target, and how busy it was."
            : "Each row is an amount of cache that the pirates were asked to take, and what they "
              "were seen to have taken.");
    if (curve->estimate.has_curve)
        g_string_append(text, " A slowdown of 1.10 means that the same work took 10% longer than "
                              "at the baseline. A row that is not trusted does not count.");
    return g_string_free(text, false);
}

char *explain_response(void)
{
    return g_strdup("These are response times: half of the requests were answered within the p50, "
                    "90% within the p90, and 99% within the p99.");
}

char *explain_changes(void)
{
    return g_strdup("Both programs ran while other threads took part of the cache that the cores "
                    "share. Each row gives how many times as long the same work then took, and "
                    "the change from the baseline program to the candidate.");
}
