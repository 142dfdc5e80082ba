#include "pirate/sample/sweep_plan.h"

#include "analysis/samples/outlook.h"
#include "pirate/pressure/cache/sizes.h"

#include <string.h>

/* Other tenants spoil any one visit. */
enum { VISITS_TO_JUDGE_BY = 3 };

static bool has_slipped(const Tally *tally, struct condition size)
{
    return outlook_held_bytes(tally, size, VISITS_TO_JUDGE_BY) < NEARLY_HELD * (double)size.level;
}

static bool is_size(struct condition condition)
{
    return condition.kind == PRESSURE_CACHE && !is_baseline(condition);
}

struct conditions plan_sweep(const struct conditions *all, const Tally *tally,
                             struct condition only, uint32_t number)
{
    uint64_t reach_bytes = 0;
    for (size_t i = 0; i < all->count; i++)
        if (is_size(all->at[i]) && !has_slipped(tally, all->at[i]))
            reach_bytes = MAX(reach_bytes, all->at[i].level);
    struct conditions sweep = {0}, lesser = {0};
    for (size_t i = 0; i < all->count; i++) {
        struct condition each = all->at[i];
        bool matters = is_baseline(only) ? each.level <= reach_bytes : same_condition(each, only);
        struct conditions *list = matters || !is_size(each) ? &sweep : &lesser;
        list->at[list->count++] = each;
    }
    size_t turns = MIN(is_baseline(only) ? 1 : 2, lesser.count);
    for (size_t turn = 0; turn < turns; turn++)
        sweep.at[sweep.count++] = lesser.at[(number * turns + turn) % lesser.count];
    return sweep;
}

static void insert_size(struct conditions *all, uint64_t bytes)
{
    size_t at = 0;
    while (at < all->count && all->at[at].kind == PRESSURE_CACHE && all->at[at].level < bytes)
        at++;
    if (at < all->count && same_condition(all->at[at], cache_taken(bytes)))
        return;
    memmove(&all->at[at + 1], &all->at[at], (all->count++ - at) * sizeof *all->at);
    all->at[at] = cache_taken(bytes);
}

void add_sizes_between(struct conditions *all, const struct geometry *cache)
{
    const struct conditions before = *all;
    for (size_t i = 1; i + 1 < before.count && is_size(before.at[i + 1]); i++) {
        uint64_t bytes = whole_ways(cache, (before.at[i].level + before.at[i + 1].level) / 2);
        if (bytes > before.at[i].level)
            insert_size(all, bytes);
    }
}

void add_smaller_sizes(struct conditions *all, const Tally *tally, const struct geometry *cache)
{
    enum { FEWEST_HELD = 2, MOST_CONDITIONS = 64 };
    size_t held = 0;
    double most_bytes = NAN; /* that was held of a size that slipped */
    for (size_t i = 0; i < all->count; i++)
        if (is_size(all->at[i]) && has_slipped(tally, all->at[i]))
            most_bytes = fmax(most_bytes, outlook_held_bytes(tally, all->at[i], 1));
        else
            held += is_size(all->at[i]);
    if (held >= FEWEST_HELD || isnan(most_bytes) || all->count > MOST_CONDITIONS)
        return;
    struct sizes smaller = sizes_up_to(cache, (uint64_t)most_bytes);
    for (size_t i = 0; i < smaller.count; i++)
        if (smaller.bytes[i] >= 2 * tally->header->p_setup->baseline_bytes)
            insert_size(all, smaller.bytes[i]);
}
