#include "analysis/probes/changes.h"

#include "base/statistics.h"

#include <math.h>

struct change_sums changes_of(const PerfCtrDump *frame)
{
    const Probes *probes = frame->probes;
    if (!probes || probes->n_changed_bytes < CHANGE_AGES ||
        probes->n_change_exposure_ns < CHANGE_AGES)
        return (struct change_sums){0};
    struct change_sums sums = {(double)frame->elapsed_ns, (double)frame->cpu_ns};
    for (size_t age = 0; age < CHANGE_AGES; age++) {
        if (!probes->change_exposure_ns[age])
            return (struct change_sums){0};
        sums.bytes[age] = sums.elapsed_ns * (double)probes->changed_bytes[age] /
                          (double)probes->change_exposure_ns[age];
        sums.squares[age] = sums.bytes[age] * sums.bytes[age];
    }
    sums.products = sums.bytes[0] * sums.bytes[1];
    return sums;
}

void changes_pool(struct change_sums *sums, const struct change_sums *more)
{
    add_doubles(sums, more, sizeof *sums);
}

double changed_bytes(const struct change_sums *sums)
{
    return (sums->bytes[0] + sums->bytes[1]) / 2;
}

double slope_of_changes(const struct change_sums *sums)
{
    return 1 + log2(sums->bytes[1] / sums->bytes[0]);
}

double slope_error_of_changes(const struct change_sums *sums)
{
    double young = sums->bytes[0], old = sums->bytes[1];
    return sqrt(fdim(sums->squares[0] / (young * young) + sums->squares[1] / (old * old),
                     2 * sums->products / (young * old))) /
           M_LN2;
}
