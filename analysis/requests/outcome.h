/* Whether a request failed, from the fields that say how it ended. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum sign {
    SIGN_NONE,
    SIGN_VERDICT,     /* true or false: the client's own, which overrules the rest */
    SIGN_ERROR,       /* empty, or what went wrong */
    SIGN_HTTP_STATUS, /* where 0 is no answer at all */
    SIGN_STATUS,      /* of HTTP, or an exit code, or a word */
    SIGN_RESULT,      /* a word; a number is no code here */
    SIGN_TERMINATION, /* HAProxy's */
    SIGN_FLAGS,       /* Envoy's */
    SIGNS
};

/* The name is spelled out, as in " status code ". */
enum sign sign_of(const char *words);

/* Of one request. It starts as zeros. */
struct outcome {
    enum { SAID_NOTHING, SAID_GOOD, SAID_BAD, SAID_UNREADABLY } verdict;
    bool told, faulty;
};

/* What one log's statuses have shown so far. */
struct statuses {
    bool of_http;
    uint64_t passed_zeros; /* that were taken for an exit code */
};

void outcome_add(struct outcome *outcome, struct statuses *statuses, enum sign sign,
                 const char *value);

static inline bool outcome_failed(struct outcome outcome)
{
    return outcome.verdict == SAID_BAD || (outcome.verdict != SAID_GOOD && outcome.faulty);
}
