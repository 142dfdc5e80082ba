/* Moments and durations, as logs write them. */
#pragma once

#include "analysis/requests/options.h"

#include <stdint.h>

/* A reading is malformed where it sets no error; an error says which option settles it. */
struct time_reader {
    const struct log_options *options;
    double reference_ns;     /* a moment of the recording, by the log's clock */
    int64_t client_start_ns; /* 0 where the recording does not tell */
    bool from_client_start;  /* its times are seconds since then */
    double unit_ns;          /* of a duration that names none; 0 where that is unknown */
    bool decimal_commas;     /* so that 1,234 is no thousand */
    /* The finest steps that were written. */
    double moment_step_ns, duration_step_ns;
    int64_t dotted_durations, other_durations; /* as 1.234 is, and with no point at all */
    bool sure_of_points; /* some duration had one that can be no thousands mark */
    char stray[32];      /* the first time that was nowhere near the recording */
    /* Most lines are in the same second as the one before. */
    char second[48];
    int64_t second_ns;
};

bool read_moment(struct time_reader *reader, const char *text, int64_t *ns, GError **error);

/* A list, as of the servers that nginx tried, gives its sum. */
bool read_duration(struct time_reader *reader, const char *text, double *ns, GError **error);

/* Sets the error to what is wrong with the stray time. Returns false. */
bool explain_stray_time(const struct time_reader *reader, GError **error);

/* "ms", "usec" or "seconds", in any case; 0 for anything else. */
double time_unit_ns(const char *name);

/* NULL for a name that is none. */
GTimeZone *zone_of_clock(const char *clock);
