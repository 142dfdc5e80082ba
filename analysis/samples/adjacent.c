#include "analysis/samples/adjacent.h"

#include <math.h>

static void keep(struct adjacent_visits *visits, struct adjacent_pair pair)
{
    if (!visits->pairs)
        visits->pairs = g_array_new(false, false, sizeof pair);
    if (visits->pairs->len == MOST_ADJACENT_PAIRS) {
        struct adjacent_pair *pairs = (struct adjacent_pair *)visits->pairs->data;
        for (size_t i = 0; i < MOST_ADJACENT_PAIRS / 2; i++)
            pairs[i] = pairs[2 * i];
        g_array_set_size(visits->pairs, MOST_ADJACENT_PAIRS / 2);
        visits->halvings++;
    }
    if (visits->seen++ % (UINT64_C(1) << visits->halvings) == 0)
        g_array_append_val(visits->pairs, pair);
}

void adjacent_add(struct adjacent_visits *visits, size_t condition, struct cell cell,
                  double cost_before)
{
    struct cell pressed = condition ? cell : visits->latest,
                baseline = condition ? visits->latest : cell;
    double slowdown = pressed.cost / pressed.work / (baseline.cost / baseline.work);
    if ((condition == 0) != (visits->latest_condition == 0) && pressed.cost > 0 &&
        baseline.cost > 0 && !isnan(slowdown))
        keep(visits, (struct adjacent_pair){(float)log(slowdown), (float)cost_before,
                                            (uint16_t)MAX(condition, visits->latest_condition)});
    visits->latest = cell;
    visits->latest_condition = condition;
}

void adjacent_clear(struct adjacent_visits *visits)
{
    g_clear_pointer(&visits->pairs, g_array_unref);
}
