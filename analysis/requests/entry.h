/* Makes a request of the fields of one entry of a log, whatever its format. */
#pragma once

#include "analysis/requests/naming.h"
#include "analysis/requests/times.h"

#define K6_METRIC "http_req_duration"

struct request {
    int64_t start_ns;
    double duration_ns; /* 0 where the log gives none */
    bool failed;        /* which ranks as slower than any answer */
};

enum line_kind { LINE_REQUEST, LINE_OTHER, LINE_MALFORMED };

/* It starts as zeros. */
struct entry {
    const char *values[ROLES]; /* NULL for those that it lacks */
    struct outcome outcome;
};

/* What is kept from one entry of a file to the next. */
struct entry_reader {
    struct chosen_fields chosen;
    struct time_reader times;
    struct statuses statuses;
    bool tells_outcomes;
    GHashTable *jmeter_threads;
};

static inline void entry_add(struct entry_reader *reader, struct entry *entry, unsigned role,
                             const char *value)
{
    if (role >= SIGNS)
        entry->values[role] = value;
    else if (role != SIGN_NONE)
        outcome_add(&entry->outcome, &reader->statuses, role, value);
}

/* An error is for what an option must settle. */
enum line_kind read_entry(struct entry_reader *reader, const struct entry *entry,
                          struct request *request, GError **error);
