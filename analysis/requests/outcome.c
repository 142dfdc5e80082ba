#include "analysis/requests/outcome.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

enum sign sign_of(const char *words)
{
    static const struct {
        const char *pattern;
        enum sign sign;
    } names[] = {
        {" (upstream|origin|cache|ssl|tls|headers?) ", SIGN_NONE},
        {"^ (is )?(success|successful|succeeded|ok|passed) $| expected response $", SIGN_VERDICT},
        {"^ ((is|has|data tags) )?(err|errors?|exception|failed|failure|timed out)"
         "( (code|message|msg|type|kind|reason))? $",
         SIGN_ERROR},
        {" (http|response|resp|res|downstream) (status|code|status code) $", SIGN_HTTP_STATUS},
        {"^ ((sc|grpc|exit|return|request|data tags) )?(status|code|status ?code) $", SIGN_STATUS},
        {"^ (result|outcome) $", SIGN_RESULT},
        {"^ termination state $", SIGN_TERMINATION},
        {"^ response flags $", SIGN_FLAGS},
    };
    static GRegex *compiled[G_N_ELEMENTS(names)];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (!compiled[i])
            compiled[i] = g_regex_new(names[i].pattern, G_REGEX_RAW, 0, NULL);
        if (g_regex_match(compiled[i], words, 0, NULL))
            return names[i].sign;
    }
    return SIGN_NONE;
}

static bool is_among(const char *value, const char *const *words)
{
    for (; *words; words++)
        if (g_ascii_strcasecmp(value, *words) == 0)
            return true;
    return false;
}

static const char *const YES[] = {"true", "1", "yes", "t", "y", "ok", "1.0", NULL};
static const char *const NO[] = {"false", "0", "no", "f", "n", "ko", "0.0", NULL};
static const char *const NOTHING[] = {"",      "-",  "null", "none", "nil",
                                      "<nil>", "na", "n/a",  "nan",  NULL};

static bool names_a_failure(const char *value)
{
    static const char *const stems[] = {
        "err",    "fail",    "timeout", "timed",  "refus",   "reject",   "denied",
        "abort",  "cancel",  "unavail", "exceed", "exhaust", "drop",     "reset",
        "intern", "unreach", "throttl", "except", "unknown", "overload", "skip"};
    for (size_t i = 0; i < G_N_ELEMENTS(stems); i++)
        if (strcasestr(value, stems[i]))
            return true;
    return is_among(value, (const char *[]){"false", "no", "ko", NULL});
}

/* A server error, or a refusal: forbidden, timed out, too many, or nginx's codes for a connection
 * that was closed with no answer. Any other 4xx is the answer to what was asked. */
static bool is_failure_of_http(long code)
{
    return (code >= 500 && code < 600) || code == 403 || code == 408 || code == 429 ||
           code == 444 || code == 499;
}

static bool is_bad_status(struct statuses *statuses, bool of_http, const char *value)
{
    char *end;
    long code = strtol(value, &end, 10);
    if (end == value)
        return is_among(value, NOTHING) ? of_http : names_a_failure(value);
    statuses->of_http |= code >= 100 && code < 600;
    if (code != 0)
        return code < 100 || is_failure_of_http(code);
    bool no_answer = of_http || strcmp(value, "000") == 0;
    statuses->passed_zeros += !no_answer;
    return no_answer;
}

/* Some tell only of a delay on purpose, or of an answer from the cache. */
static bool is_bad_flag(const char *value)
{
    return !is_among(value, NOTHING) && !is_among(value, (const char *[]){"DI", "RFCF", NULL});
}

void outcome_add(struct outcome *outcome, struct statuses *statuses, enum sign sign,
                 const char *value)
{
    outcome->told = true;
    switch (sign) {
    case SIGN_VERDICT:
        outcome->verdict = is_among(value, YES)       ? MAX(outcome->verdict, SAID_GOOD)
                           : is_among(value, NO)      ? SAID_BAD
                           : is_among(value, NOTHING) ? outcome->verdict
                                                      : SAID_UNREADABLY;
        break;
    case SIGN_ERROR:
        outcome->faulty |= !is_among(value, NOTHING) && !is_among(value, NO) &&
                           !is_among(value, (const char *[]){"ok", "success", NULL});
        break;
    case SIGN_HTTP_STATUS:
    case SIGN_STATUS:
        outcome->faulty |=
            is_bad_status(statuses, sign == SIGN_HTTP_STATUS || statuses->of_http, value);
        break;
    case SIGN_RESULT:
        outcome->faulty |= names_a_failure(value);
        break;
    case SIGN_TERMINATION: /* L is for one that it answered itself */
        outcome->faulty |= *value && *value != '-' && *value != 'L';
        break;
    default:
        outcome->faulty |= is_bad_flag(value);
    }
}
