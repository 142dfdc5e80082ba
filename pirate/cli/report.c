#include "analysis/show/report/report.h"

#include "analysis/show/report/causes_report.h"
#include "analysis/show/report/data_report.h"
#include "analysis/show/report/functions_report.h"
#include "analysis/show/report/misses_report.h"
#include "analysis/show/report/suite.h"
#include "pirate/cli/command.h"

enum { KEY_FUNCTIONS = 0x100, KEY_DATA, KEY_CAUSES, KEY_WHAT_IF };
enum { MOST_WHAT_IFS = 32 };

struct arguments {
    struct inputs inputs;
    enum form form;
    bool functions, data, causes;
    uint64_t what_if[MOST_WHAT_IFS];
    size_t what_ifs;
};

static const struct argp_option OPTIONS[] = {
    FORM_OPTIONS,
    {"functions", KEY_FUNCTIONS, NULL, 0, "Rank functions by the time that they gain", 0},
    {"data", KEY_DATA, NULL, 0, "Rank mappings, variables and sites by the cache they hold", 0},
    {"causes", KEY_CAUSES, NULL, 0, "Rank data and functions by their share of the slowdown", 0},
    {"what-if", KEY_WHAT_IF, "SIZE,...", 0, "Its misses with a cache of each size to itself", 0},
    {0},
};

static bool parse_what_if(const char *text, struct arguments *arguments, GError **error)
{
    const uint64_t LEAST_BYTES = 64 << 10;
    g_auto(GStrv) words = g_strsplit(*text ? text : " ", ",", -1);
    for (char **word = words; *word; word++) {
        if (arguments->what_ifs == MOST_WHAT_IFS)
            return fail(error, "--what-if: give %d sizes at most", MOST_WHAT_IFS);
        uint64_t *bytes = &arguments->what_if[arguments->what_ifs++];
        if (!parse_size("--what-if", *word, bytes, error))
            return false;
        if (*bytes < LEAST_BYTES)
            return fail(error, "--what-if: `%s` is under 64 KiB; add a unit, as in 96M", *word);
    }
    return true;
}

static error_t parse(int key, G_GNUC_UNUSED char *text, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    share_inputs(key, state);
    if (key == KEY_WHAT_IF)
        return parsed(parse_what_if(text, arguments, &arguments->inputs.error));
    arguments->functions |= key == KEY_FUNCTIONS;
    arguments->data |= key == KEY_DATA;
    arguments->causes |= key == KEY_CAUSES;
    return key == KEY_FUNCTIONS || key == KEY_DATA || key == KEY_CAUSES
               ? 0
               : choose_form(key, &arguments->form, &arguments->inputs.error);
}

/* Prints it or, with --json, appends it to the list. */
static bool report_one(const struct arguments *arguments, const Assessment *assessment,
                       json_t *list, GError **error)
{
    g_autoptr(Ranking) ranking =
        arguments->functions ? rank_functions(assessment->curve, error) : NULL;
    if (arguments->functions && !ranking)
        return false;
    if (arguments->form != FORM_JSON) {
        report_print(assessment, stdout, style_in(arguments->form));
        if (arguments->what_ifs)
            what_if_print(assessment, arguments->what_if, arguments->what_ifs, stdout,
                          style_in(arguments->form));
        if (ranking)
            ranking_print(ranking, stdout, style_in(arguments->form));
        g_autoptr(DataRanking) data = arguments->data ? rank_data(assessment->curve) : NULL;
        if (data)
            data_print(data, stdout, style_in(arguments->form));
        if (arguments->data)
            miss_curve_print(assessment, true, stdout, style_in(arguments->form));
        if (arguments->causes)
            causes_print(assessment->curve, stdout, style_in(arguments->form));
        return true;
    }
    json_t *json = report_json(assessment);
    if (ranking)
        json_object_set_new(json, "functions", ranking_json(ranking));
    if (arguments->what_ifs)
        json_object_set_new(json, "what_if",
                            what_if_json(assessment, arguments->what_if, arguments->what_ifs));
    json_array_append_new(list, json);
    return true;
}

static int report(const void *parsed_arguments, GError **error)
{
    const struct arguments *arguments = parsed_arguments;
    const struct inputs *inputs = &arguments->inputs;
    if (inputs->files->len > 1 && (arguments->functions || arguments->data || arguments->causes ||
                                   arguments->what_ifs || inputs->each_region))
        return misuse(error, "--what-if, --causes, --functions, --data and a bare --region take "
                             "one recording at a time");
    g_autoptr(GPtrArray) assessments =
        assess_inputs(inputs, arguments->form == FORM_JSON || inputs->files->len > 1, error);
    if (!assessments)
        return EXIT_BAD_INPUT;
    if (inputs->files->len > 1) {
        g_autoptr(GArray) suite = rank_suite(assessments);
        if (arguments->form == FORM_JSON)
            json_print(stdout, suite_json(suite), true);
        else
            suite_print(suite, stdout, style_in(arguments->form));
        return 0;
    }
    json_auto_t *list = json_array();
    for (size_t i = 0; i < assessments->len; i++) {
        fputs(i && arguments->form != FORM_JSON ? "\n\n" : "", stdout);
        if (!report_one(arguments, assessments->pdata[i], list, error))
            return EXIT_BAD_INPUT;
    }
    if (arguments->form == FORM_JSON)
        json_print(stdout,
                   inputs->each_region
                       ? json_pack("{si sO}", "schema", REPORT_SCHEMA, "regions", list)
                       : json_incref(json_array_get(list, 0)),
                   true);
    return 0;
}

int report_main(int argc, char **argv)
{
    static const struct argp argp = {
        OPTIONS, parse, "FILE...",
        "Print a recording's curve and verdict, or rank several by their slowdown at one size.",
        .children = FILES_AND_ANALYSIS};
    struct arguments arguments = {0};
    return run_on_files(&argp, argc, argv, &arguments.inputs, report);
}
