#include "analysis/assess/budget.h"
#include "analysis/show/report/report.h"
#include "pirate/cli/command.h"
#include "pirate/options/units.h"

#include <math.h>

enum {
    KEY_SLOWDOWN = 0x100,
    KEY_AT,
    KEY_WORKING_SET,
    KEY_MEMORY,
    KEY_P99,
    KEY_MISSES,
    KEY_STRICT,
    KEY_UNTRUSTED,
    KEY_JSON
};

struct arguments {
    struct inputs inputs;
    double most_slowdown, at_bytes, most_held_bytes, most_bytes, most_misses,
        most_p99_ns; /* NAN where not given */
    struct budget_rules rules;
    bool json;
};

static const struct argp_option OPTIONS[] = {
    {"max-slowdown", KEY_SLOWDOWN, "FACTOR", 0, "The most slowdown, as in 1.2", 0},
    {"at", KEY_AT, "SIZE", 0, "With so much cache taken (default: at any trusted size)", 0},
    {"max-working-set", KEY_WORKING_SET, "SIZE", 0, "The most cache that it may need", 0},
    {"max-p99", KEY_P99, "TIME", 0, "The most that the 99th percentile of response time may be", 0},
    {"max-misses", KEY_MISSES, "N", 0, "The most misses for a unit of work, with no cache taken",
     0},
    {"max-rss", KEY_MEMORY, "SIZE", 0, "The most resident memory", 0},
    {"strict", KEY_STRICT, NULL, 0, "Hold the upper end of each interval to its budget", 0},
    {"allow-untrusted", KEY_UNTRUSTED, NULL, 0, "Go by figures that are not trusted, too", 0},
    {"json", KEY_JSON, NULL, 0, "As JSON", 0},
    {0},
};

/* The last one would otherwise win, and the other budget pass unchecked. */
static bool is_first(const char *option, double value, GError **error)
{
    return isnan(value) ||
           fail(error, "%s is given twice; run `pirate check` once for each budget", option);
}

static error_t parse_bytes(const char *option, const char *text, double *value, GError **error)
{
    uint64_t bytes = 0;
    bool well = is_first(option, *value, error) && parse_size(option, text, &bytes, error);
    *value = (double)bytes;
    return parsed(well &&
                  (bytes >= 4096 ||
                   fail(error, "%s: `%s` is in bytes; give its unit, as in 8M", option, text)));
}

static error_t parse_p99(const char *text, double *value, GError **error)
{
    uint64_t ns = 0;
    bool well =
        is_first("--max-p99", *value, error) && parse_duration("--max-p99", text, NAN, &ns, error);
    *value = (double)ns;
    return parsed(well);
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    GError **error = &arguments->inputs.error;
    share_inputs(key, state);
    switch (key) {
    case KEY_SLOWDOWN:
        return parsed(
            is_first("--max-slowdown", arguments->most_slowdown, error) &&
            parse_real("--max-slowdown", text, "x", 0.01, 1e6, &arguments->most_slowdown, error));
    case KEY_AT:
        return parse_bytes("--at", text, &arguments->at_bytes, error);
    case KEY_WORKING_SET:
        return parse_bytes("--max-working-set", text, &arguments->most_held_bytes, error);
    case KEY_P99:
        return parse_p99(text, &arguments->most_p99_ns, error);
    case KEY_MISSES:
        return parsed(
            is_first("--max-misses", arguments->most_misses, error) &&
            parse_real("--max-misses", text, "misses", 1e-9, 1e15, &arguments->most_misses, error));
    case KEY_STRICT:
        arguments->rules.strict = true;
        return 0;
    case KEY_MEMORY:
        return parse_bytes("--max-rss", text, &arguments->most_bytes, error);
    case KEY_UNTRUSTED:
        arguments->rules.allow_untrusted = true;
        return 0;
    case KEY_JSON:
        arguments->json = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* Prints it or, with --json, appends it. Returns whether it is met. */
static bool show(const struct arguments *arguments, const Assessment *assessment,
                 const char *budget, struct budget_result result, json_t *list)
{
    const Curve *curve = assessment->curve;
    const char *region = curve->tally->region_name;
    g_autofree char *text =
        g_strconcat(curve->name, region ? ", " : "", region ? region : "", ": ", result.text, NULL);
    if (arguments->json)
        json_array_append_new(list,
                              json_pack("{ss ss? ss sb so so so}", "file", curve->name, "region",
                                        region, "budget", budget, "met", result.met, "value",
                                        json_measure(result.value), "summary",
                                        json_text(result.text), "doubts", doubts_json(assessment)));
    else
        print_paragraph(stdout, wants_colour(stdout), result.met ? TONE_PLAIN : TONE_BAD,
                        result.met ? "ok    " : "FAIL  ", text);
    g_free(result.text);
    return result.met;
}

static int check(const void *parsed_arguments, GError **error)
{
    const struct arguments *arguments = parsed_arguments;
    if (isnan(arguments->most_slowdown) && isnan(arguments->most_p99_ns) &&
        ((isnan(arguments->most_bytes) && isnan(arguments->most_held_bytes) &&
          isnan(arguments->most_misses)) ||
         !isnan(arguments->at_bytes)))
        return misuse(error,
                      "give a budget: --max-slowdown=1.2 or --max-p99=2ms, either with --at=8M; "
                      "--max-working-set=4M; --max-misses=20; or --max-rss=512M");
    g_autoptr(GPtrArray) assessments = assess_inputs(&arguments->inputs, true, error);
    if (!assessments)
        return EXIT_BAD_INPUT;
    json_auto_t *list = json_array();
    bool met = true;
    for (size_t i = 0; i < assessments->len; i++) {
        const Assessment *assessment = assessments->pdata[i];
        if (!isnan(arguments->most_slowdown))
            met &= show(arguments, assessment, "slowdown",
                        check_slowdown(assessment, arguments->most_slowdown, arguments->at_bytes,
                                       arguments->rules),
                        list);
        if (!isnan(arguments->most_misses))
            met &= show(arguments, assessment, "misses",
                        check_misses(assessment, arguments->most_misses, arguments->rules), list);
        if (!isnan(arguments->most_p99_ns))
            met &= show(arguments, assessment, "p99",
                        check_p99(assessment, arguments->most_p99_ns, arguments->at_bytes,
                                  arguments->rules),
                        list);
        if (!isnan(arguments->most_held_bytes))
            met &= show(arguments, assessment, "working-set",
                        check_working_set(assessment, arguments->most_held_bytes, arguments->rules),
                        list);
        if (!isnan(arguments->most_bytes))
            met &= show(arguments, assessment, "rss",
                        check_memory(assessment, arguments->most_bytes, arguments->rules), list);
    }
    if (arguments->json)
        json_print(stdout,
                   json_pack("{si sb sO}", "schema", REPORT_SCHEMA, "met", met, "checks", list),
                   true);
    return met ? 0 : EXIT_REGRESSION;
}

int check_main(int argc, char **argv)
{
    static const struct argp argp = {OPTIONS, parse, "FILE...",
                                     "Hold recordings to budgets; exit 1 when one is not met.",
                                     .children = FILES_AND_ANALYSIS};
    struct arguments arguments = {.most_slowdown = NAN,
                                  .at_bytes = NAN,
                                  .most_held_bytes = NAN,
                                  .most_bytes = NAN,
                                  .most_misses = NAN,
                                  .most_p99_ns = NAN};
    return run_on_files(&argp, argc, argv, &arguments.inputs, check);
}
