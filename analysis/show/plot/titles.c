#include "analysis/show/plot/titles.h"

#include "base/text.h"
#include "proto/command_line.h"

#include <string.h>

static char *own_title(const Curve *curve)
{
    char *name = curve_label(curve, "name");
    name = name ? name : command_as_typed(curve->header);
    if (!curve->tally->region_name)
        return name;
    char *title = g_strdup_printf("%s, in %s", curve->tally->region_name, name);
    g_free(name);
    return title;
}

char *curve_title(const GPtrArray *assessments, size_t index)
{
    const Curve *curve = curve_in(assessments, index);
    g_autofree char *title = own_title(curve);
    for (size_t i = 0; i < assessments->len; i++) {
        g_autofree char *other = own_title(curve_in(assessments, i));
        if (i != index && strcmp(title, other) == 0)
            return g_strdup_printf("%s: %s", curve->name, title);
    }
    return g_steal_pointer(&title);
}

static char *describe_machine(const PerfHeader *header)
{
    const char *cpu = header->machine ? header->machine->cpu : NULL;
    return g_strdup_printf("%s cache%s%s", text_bytes(header->p_setup->cache_size).text,
                           cpu ? ", " : "", cpu ? cpu : "");
}

void title_chart(Chart *chart, const GPtrArray *assessments, enum pressure_kind kind)
{
    static const char *const titles[PRESSURE_KINDS] = {
        [PRESSURE_CACHE] = "Cache sensitivity",
        [PRESSURE_BANDWIDTH] = "Bandwidth sensitivity",
        [PRESSURE_NEIGHBOUR] = "Slowdown beside neighbours"};
    const Assessment *first = assessments->pdata[0];
    g_autofree char *machine = describe_machine(first->curve->header);
    bool one_machine = true;
    for (size_t i = 1; i < assessments->len; i++) {
        g_autofree char *other = describe_machine(curve_in(assessments, i)->header);
        one_machine &= strcmp(machine, other) == 0;
    }
    if (assessments->len > 1 || kind == PRESSURE_NEIGHBOUR) {
        chart->title = g_strdup(titles[kind]);
        chart->subtitle = g_strdup(one_machine ? machine : "on several kinds of machine");
        return;
    }
    enum verdict verdict = kind == PRESSURE_CACHE
                               ? first->verdict
                               : verdict_on(first, curve_points_of(first->curve, kind));
    chart->title = curve_title(assessments, 0);
    chart->subtitle = g_strdup_printf(
        "%s%s; %s", verdict_name(verdict),
        first->curve->estimate.has_curve ? "" : ", with no slowdown measured", machine);
}
