/* The options of a recording, which `record` and `compare --record` share. */
#pragma once

#include "pirate/run/settings.h"

#include <argp.h>

struct record_options {
    struct settings settings;
    GError **error;
};

/* A child for argp, whose input is a struct record_options with its error set. */
extern const struct argp RECORD_ARGP;

void record_options_clear(struct record_options *options);

/* The command line with other CPUs in place of those given; to be freed. */
char *command_with_cpus(const struct settings *settings, const char *target_cpus,
                        char *const *argv);
