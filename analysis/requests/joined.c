#include "analysis/requests/joined.h"

#include <math.h>
#include <string.h>

size_t duration_step(double ns)
{
    if (isinf(ns))
        return DURATION_STEPS - 1;
    int doublings;
    double share = 2 * frexp(fmax(ns, 1), &doublings) - 1;
    return MIN((size_t)((doublings - 1 + share) * STEPS_PER_DOUBLING), DURATION_STEPS - 2);
}

double step_duration_ns(double steps)
{
    double doublings = floor(steps / STEPS_PER_DOUBLING);
    return steps >= DURATION_STEPS - 1
               ? INFINITY
               : ldexp(1 + steps / STEPS_PER_DOUBLING - doublings, (int)doublings);
}

static void clear_row(void *element)
{
    struct request_row *row = element;
    for (size_t block = 0; block < REQUEST_BLOCKS; block++)
        g_free(row->cells[block]);
}

Joined *joined_new(void)
{
    Joined *joined = g_new0(Joined, 1);
    joined->ended = g_array_new(false, true, sizeof(uint32_t));
    joined->rows = g_array_new(false, false, sizeof(struct request_row));
    g_array_set_clear_func(joined->rows, clear_row);
    return joined;
}

void joined_free(Joined *joined)
{
    if (!joined)
        return;
    g_array_unref(joined->ended);
    g_array_unref(joined->rows);
    g_free(joined);
}

static struct request_row *row_at(const Joined *joined, size_t index)
{
    return &g_array_index(joined->rows, struct request_row, index);
}

const struct request_row *joined_row(const Joined *joined, struct condition condition,
                                     bool whole_runs)
{
    for (size_t i = 0; i < joined->rows->len; i++)
        if (same_condition(row_at(joined, i)->condition, condition) &&
            row_at(joined, i)->whole_runs == whole_runs)
            return row_at(joined, i);
    return NULL;
}

int joined_add_row(Joined *joined, struct condition condition, bool whole_runs)
{
    const struct request_row *row = joined_row(joined, condition, whole_runs);
    if (row)
        return (int)(row - row_at(joined, 0));
    if (joined->rows->len == 2 * MAX_CONDITIONS)
        return -1;
    g_array_append_val(joined->rows, ((struct request_row){condition, whole_runs}));
    return (int)joined->rows->len - 1;
}

struct request_cell *joined_cell(Joined *joined, size_t row, size_t block)
{
    struct request_cell **cell = &row_at(joined, row)->cells[block];
    if (!*cell)
        *cell = g_new0(struct request_cell, 1);
    return *cell;
}

double failed_share(const Joined *joined, const struct request_row *row)
{
    double failed = 0, all = 0;
    bool told = joined->tells_outcomes;
    for (size_t i = 0; i < joined->rows->len; i++)
        for (size_t block = 0; block < REQUEST_BLOCKS; block++) {
            const struct request_cell *cell = row_at(joined, i)->cells[block];
            told |= cell && cell->at[DURATION_STEPS - 1];
            if (!cell || (row && row != row_at(joined, i)))
                continue;
            failed += cell->at[DURATION_STEPS - 1];
            for (size_t step = 0; step < DURATION_STEPS; step++)
                all += cell->at[step];
        }
    return told && all > 0 ? failed / all : NAN;
}

static void store_cell(const struct request_row *row, size_t block,
                       void (*put)(Requests *part, void *context), void *context)
{
    struct request_cell *cell = row->cells[block];
    Requests part = REQUESTS__INIT;
    Requests__Cell stored = REQUESTS__CELL__INIT;
    Condition condition;
    size_t first = 0, end = DURATION_STEPS;
    while (first < end && !cell->at[first])
        first++;
    while (first < end && !cell->at[end - 1])
        end--;
    part.cell = &stored;
    stored.condition = condition_message(row->condition, &condition);
    FIELD_SET(&stored, whole_runs, row->whole_runs);
    FIELD_SET(&stored, block, block);
    FIELD_SET(&stored, overran, cell->overran);
    FIELD_SET(&stored, early_count, cell->halves[0].count);
    FIELD_SET(&stored, early_steps, cell->halves[0].steps);
    FIELD_SET(&stored, late_count, cell->halves[1].count);
    FIELD_SET(&stored, late_steps, cell->halves[1].steps);
    FIELD_SET(&stored, first_step, first);
    stored.counts = cell->at + first;
    stored.n_counts = end - first;
    put(&part, context);
}

void joined_store(const Joined *joined, void (*put)(Requests *part, void *context), void *context)
{
    enum { SAMPLES_PER_PART = 1 << 16 };
    for (size_t first = 0; first < joined->ended->len; first += SAMPLES_PER_PART) {
        Requests part = REQUESTS__INIT;
        part.ended = &g_array_index(joined->ended, uint32_t, first);
        part.n_ended = MIN(joined->ended->len - first, SAMPLES_PER_PART);
        put(&part, context);
    }
    for (size_t i = 0; i < joined->rows->len; i++)
        for (size_t block = 0; block < REQUEST_BLOCKS; block++)
            if (row_at(joined, i)->cells[block])
                store_cell(row_at(joined, i), block, put, context);
    Requests last = REQUESTS__INIT;
    FIELD_SET(&last, logged, joined->logged);
    FIELD_SET(&last, malformed, joined->malformed);
    FIELD_SET(&last, step_ns, joined->step_ns);
    FIELD_SET(&last, missed_share, joined->missed_share);
    FIELD_SET(&last, tells_outcomes, joined->tells_outcomes);
    FIELD_SET(&last, omits_failures, joined->omits_failures);
    FIELD_SET(&last, by_event_loop, joined->by_event_loop);
    put(&last, context);
}

void joined_load(Joined *joined, const Requests *part)
{
    const Requests__Cell *stored = part->cell;
    g_array_append_vals(joined->ended, part->ended, part->n_ended);
    joined->logged += part->logged;
    joined->malformed += part->malformed;
    joined->missed_share = fmax(joined->missed_share, part->missed_share);
    joined->step_ns = fmax(joined->step_ns, part->step_ns);
    joined->tells_outcomes |= part->tells_outcomes;
    joined->omits_failures |= part->omits_failures;
    joined->by_event_loop |= part->by_event_loop;
    if (!stored || !stored->condition || stored->block >= REQUEST_BLOCKS || !stored->n_counts ||
        stored->first_step + stored->n_counts > DURATION_STEPS)
        return;
    struct condition condition = {(enum pressure_kind)stored->condition->kind,
                                  stored->condition->level};
    int row = joined_add_row(joined, condition, stored->whole_runs);
    if (row < 0)
        return;
    struct request_cell *cell = joined_cell(joined, row, stored->block);
    *cell = (struct request_cell){
        stored->overran,
        {{stored->early_count, stored->early_steps}, {stored->late_count, stored->late_steps}}};
    memcpy(cell->at + stored->first_step, stored->counts, stored->n_counts * sizeof *cell->at);
}
