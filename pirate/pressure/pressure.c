#include "pirate/pressure/pressure.h"

#define EACH_ABLE(each, pressures, operation)                                                      \
    for (Pressure *const *(each) = (pressures)->of; (each) < (pressures)->of + PRESSURE_KINDS;     \
         (each)++)                                                                                 \
        if (*(each) && (*(each))->does->operation)

void pressures_apply(const struct pressures *pressures, struct condition condition)
{
    EACH_ABLE (each, pressures, set_level)
        (*each)->does->set_level(*each, condition);
}

bool pressures_inspect(const struct pressures *pressures)
{
    bool in_reach = true;
    EACH_ABLE (each, pressures, inspect)
        in_reach &= (*each)->does->inspect(*each);
    return in_reach;
}

bool pressures_regroup(const struct pressures *pressures, uint64_t budget_ns)
{
    bool in_reach = true;
    EACH_ABLE (each, pressures, regroup)
        in_reach &= (*each)->does->regroup(*each, budget_ns);
    return in_reach;
}

void pressures_note(const struct pressures *pressures, enum moment moment)
{
    EACH_ABLE (each, pressures, note)
        (*each)->does->note(*each, moment);
}

void pressures_testify(const struct pressures *pressures, PerfCtrDump *frame)
{
    EACH_ABLE (each, pressures, testify)
        (*each)->does->testify(*each, frame);
}

void pressures_park(const struct pressures *pressures)
{
    EACH_ABLE (each, pressures, park)
        (*each)->does->park(*each);
}

void pressures_stop(struct pressures *pressures)
{
    /* Backwards, since a later kind may use the threads of an earlier one. */
    for (size_t kind = PRESSURE_KINDS; kind-- > 0;)
        if (pressures->of[kind])
            pressures->of[kind]->does->stop(pressures->of[kind]);
    *pressures = (struct pressures){0};
}

void shuffle_conditions(struct conditions *conditions, GRand *random)
{
    for (size_t left = conditions->count; left > 1; left--) {
        size_t drawn = g_rand_int_range(random, 0, (int)left);
        struct condition kept = conditions->at[drawn];
        conditions->at[drawn] = conditions->at[left - 1];
        conditions->at[left - 1] = kept;
    }
}
