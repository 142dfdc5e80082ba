/* Reads the value of one option of a recording into its settings. */
#pragma once

#include "pirate/run/settings.h"

#include <argp.h>

/* For the options that have no letter. */
enum record_key {
    SIZES = 0x100,
    KERNEL,
    LOAD_TIMING,
    PROBE,
    SEED,
    SAMPLE_PERIOD,
    SAMPLE_FREQ,
    NO_REFERENCE,
    NO_OCCUPANCY,
    WORK,
    COUNTERS,
    FUNCTIONS,
    ALLOCATIONS,
    COZ,
    RUNS,
    BUDGET,
    WARMUP,
    SETUP,
    PREPARE,
    CLEANUP,
    INPUT,
    IGNORE_FAILURE,
    LOG_DIR,
    CONTROL,
    DELAY,
    DURATION,
    DETACH,
    CACHE_SIZE,
    CACHE_WAYS,
    LINE_SIZE,
    ALLOW_SIBLING,
    LABEL,
    PRESSURE,
    WITH,
    CLIENT,
};

/* Returns what an argp parser does. */
error_t set_record_option(int key, char *text, struct settings *settings, GError **error);

bool add_neighbour(struct settings *settings, char *command, GError **error);
