#include "analysis/assess/budget.h"
#include "analysis/show/report/report.h"
#include "pirate/cli/command.h"
#include "pirate/cli/units.h"

#include <math.h>

enum { KEY_SLOWDOWN = 0x100, KEY_AT, KEY_MEMORY, KEY_UNTRUSTED, KEY_JSON };

struct arguments {
    struct inputs inputs;
    double most_slowdown, at_bytes, most_bytes; /* NAN where not given */
    bool allow_untrusted, json;
};

static const struct argp_option OPTIONS[] = {
    {"max-slowdown", KEY_SLOWDOWN, "FACTOR", 0, "The most slowdown, as in 1.2", 0},
    {"at", KEY_AT, "SIZE", 0, "With so much cache taken (default: at any trusted size)", 0},
    {"max-rss", KEY_MEMORY, "SIZE", 0, "The most resident memory", 0},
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
    case KEY_MEMORY:
        return parse_bytes("--max-rss", text, &arguments->most_bytes, error);
    case KEY_UNTRUSTED:
        arguments->allow_untrusted = true;
        return 0;
    case KEY_JSON:
        arguments->json = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* Prints it or, with --json, appends it. Returns whether it is met. */
static bool show(const struct arguments *arguments, const Curve *curve, const char *budget,
                 struct budget_result result, json_t *list)
{
    const char *region = curve->tally->region_name;
    g_autofree char *text =
        g_strconcat(curve->name, region ? ", " : "", region ? region : "", ": ", result.text, NULL);
    if (arguments->json)
        json_array_append_new(list, json_pack("{ss ss? ss sb so so}", "file", curve->name, "region",
                                              region, "budget", budget, "met", result.met, "value",
                                              json_measure(result.value), "summary",
                                              json_text(result.text)));
    else
        print_paragraph(stdout, wants_colour(stdout), result.met ? TONE_PLAIN : TONE_BAD,
                        result.met ? "ok    " : "FAIL  ", text);
    g_free(result.text);
    return result.met;
}

static int check(const void *parsed_arguments, GError **error)
{
    const struct arguments *arguments = parsed_arguments;
    if (isnan(arguments->most_slowdown) &&
        (isnan(arguments->most_bytes) || !isnan(arguments->at_bytes)))
        return misuse(error, "give a budget: --max-slowdown=1.2 [--at=8M], or --max-rss=512M");
    g_autoptr(GPtrArray) assessments = assess_inputs(&arguments->inputs, true, error);
    if (!assessments)
        return EXIT_BAD_INPUT;
    json_auto_t *list = json_array();
    bool met = true;
    for (size_t i = 0; i < assessments->len; i++) {
        const Assessment *assessment = assessments->pdata[i];
        const Curve *curve = assessment->curve;
        if (!isnan(arguments->most_slowdown))
            met &= show(arguments, curve, "slowdown",
                        check_slowdown(assessment, arguments->most_slowdown, arguments->at_bytes,
                                       arguments->allow_untrusted),
                        list);
        if (!isnan(arguments->most_bytes))
            met &= show(arguments, curve, "rss",
                        check_memory(assessment, arguments->most_bytes, arguments->allow_untrusted),
                        list);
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
    struct arguments arguments = {.most_slowdown = NAN, .at_bytes = NAN, .most_bytes = NAN};
    return run_on_files(&argp, argc, argv, &arguments.inputs, check);
}
