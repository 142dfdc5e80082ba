/* What a sweep needs of each kind of pressure. Nothing else in the recorder knows them apart. */
#pragma once

#include "proto/condition.h"

enum moment { WINDOW_OPENS, WINDOW_CLOSES, SWEEP_ENDS };

/* The first member of each kind's own state. */
typedef struct pressure {
    const struct pressure_operations *does;
} Pressure;

/* All but set_level and stop may be NULL. */
struct pressure_operations {
    /* Every kind is told the condition, since all but its own must stand back. It ends a park. */
    void (*set_level)(Pressure *self, struct condition condition);

    /* Gathers evidence for the window, and says whether the pressure can reach the target. */
    bool (*inspect)(Pressure *self);

    /* Tries, for so long at most, to get within reach of the target. */
    bool (*regroup)(Pressure *self, uint64_t budget_ns);

    void (*note)(Pressure *self, enum moment moment);

    /* Puts the evidence of the window that has closed into its frame. */
    void (*testify)(Pressure *self, PerfCtrDump *frame);

    void (*park)(Pressure *self);
    void (*stop)(Pressure *self);
};

/* The kinds in use; NULL for the others. The functions pass their call on to each. */
struct pressures {
    Pressure *of[PRESSURE_KINDS];
};

void pressures_apply(const struct pressures *pressures, struct condition condition);
bool pressures_inspect(const struct pressures *pressures);
bool pressures_regroup(const struct pressures *pressures, uint64_t budget_ns);
void pressures_note(const struct pressures *pressures, enum moment moment);
void pressures_testify(const struct pressures *pressures, PerfCtrDump *frame);
void pressures_park(const struct pressures *pressures);
void pressures_stop(struct pressures *pressures);

/* Those of one sweep, or of one round of whole runs. */
struct conditions {
    size_t count;
    struct condition at[MAX_CONDITIONS];
};

static inline bool has_quiet_baseline(const struct conditions *conditions)
{
    for (size_t i = 0; i < conditions->count; i++)
        if (is_quiet_baseline(conditions->at[i]))
            return true;
    return false;
}

void shuffle_conditions(struct conditions *conditions, GRand *random);
