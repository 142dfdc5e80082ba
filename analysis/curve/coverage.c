#include "analysis/curve/coverage.h"

#include <math.h>

struct coverage find_coverage(const struct point_source *source)
{
    const double ALIKE = 1.5; /* cost per unit, of a first sweep on cold caches and of the rest */
    const struct series *series = source->series;
    double program_cost = source->tally->program_cost[series->whole_runs];
    if (source->work == WORK_NONE || !(series->cost > 0) || !(program_cost > 0))
        return (struct coverage){1, 1, 1, 1};
    struct cell first = series->start_up[source->work], later = series->later[source->work];
    bool alike = fabs(log(first.cost / first.work / (later.cost / later.work))) < log(ALIKE);
    double past_start_up = alike ? 1 : later.cost / (first.cost + later.cost);
    return (struct coverage){
        .inside = work_is_figure(source->work) ? 1 : fmin(series->cost / program_cost, 1),
        .at_work = series->whole_runs ? 1 : series->cost_at_work[source->work] / series->cost,
        .measured = series->whole_runs ? 1 : source->estimate->cleaning.covered * past_start_up,
        .past_start_up = series->whole_runs ? 1 : past_start_up};
}
