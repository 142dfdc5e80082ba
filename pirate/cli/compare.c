#include "analysis/assess/compare/gates.h"
#include "analysis/assess/compare/pairing.h"
#include "analysis/show/plot/plot.h"
#include "analysis/show/report/comparison_report.h"
#include "analysis/show/report/report.h"
#include "base/staged_file.h"
#include "pirate/cli/batch.h"
#include "pirate/cli/command.h"
#include "pirate/options/record_options.h"
#include "pirate/options/units.h"

#include <math.h>
#include <string.h>

enum { KEY_RECORD = 0x300, KEY_THRESHOLD, KEY_GATE, KEY_PLOT, KEY_REGION };

struct arguments {
    struct record_options record;
    char *operands[SIDE_COUNT];
    bool records;
    enum form form;
    struct comparison_rules rules;
    const char *plot, *region;
    GError *error;
};

static const struct argp_option OPTIONS[] = {
    {"record", KEY_RECORD, NULL, 0, "Run two shell commands in turns, and keep both recordings", 0},
    {"threshold", KEY_THRESHOLD, "PERCENT", 0, "The least rise that is a regression (default 5%)",
     0},
    {"gate", KEY_GATE, "LIST", 0,
     "What must not rise: any of sensitivity (default), working-set, cost, p99 and misses", 0},
    {"region", KEY_REGION, "NAME", 0, "Only this region", 0},
    FORM_OPTIONS,
    {"plot", KEY_PLOT, "FILE", 0, "Also draw both curves, as .svg, .png, .pdf or .html", 0},
    {0},
};

static bool check_arguments(struct arguments *arguments)
{
    const struct settings *settings = &arguments->record.settings;
    GError **error = &arguments->error;
    if (!arguments->operands[CANDIDATE_SIDE])
        return fail(error, "name a baseline and a candidate: two recordings, two folders or, with "
                           "--record, two commands");
    for (size_t i = 0; !arguments->records && i < settings->options->len; i++)
        if (!g_str_has_prefix(settings->options->pdata[i], "--work=") &&
            !g_str_has_prefix(settings->options->pdata[i], "--request"))
            return fail(error, "%s goes with --record%s", (char *)settings->options->pdata[i],
                        settings->output ? "; for a picture, use --plot" : "");
    if (settings->pid || settings->sizes.kind == SIZE_FIXED || settings->client)
        return fail(error, "--record compares the sweeps of two commands; leave out -p, -s and "
                           "--client, or record each and compare the files");
    return true;
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    static const char *const gates[GATES + 1] = {"sensitivity", "working-set", "cost", "p99",
                                                 "misses"};
    struct arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        arguments->record.error = &arguments->error;
        state->child_inputs[0] = &arguments->record;
        return 0;
    case KEY_RECORD:
        arguments->records = true;
        return 0;
    case KEY_THRESHOLD:
        return parsed(
            parse_percentage("--threshold", text, &arguments->rules.threshold, &arguments->error));
    case KEY_GATE:
        return parsed(
            parse_choices("--gate", text, gates, &arguments->rules.gates, &arguments->error));
    case KEY_REGION:
        arguments->region = text;
        return 0;
    case KEY_PLOT:
        arguments->plot = text;
        return parsed(check_plot_path(text, &arguments->error));
    case ARGP_KEY_ARG:
        if (state->arg_num >= SIDE_COUNT)
            return parsed(
                fail(&arguments->error, "compare takes two things; put each command in quotes"));
        arguments->operands[state->arg_num] = text;
        return 0;
    case ARGP_KEY_END:
        return parsed(check_arguments(arguments));
    default:
        return choose_form(key, &arguments->form, &arguments->error);
    }
}

static struct analysis_options analysis_options_of(const struct arguments *arguments)
{
    const struct settings *settings = &arguments->record.settings;
    return (struct analysis_options){settings->work.kind == WORK_AUTO ? NULL : settings->work_text,
                                     arguments->region, arguments->records ? NULL : &settings->logs,
                                     .is_compared = true};
}

static Comparison *compare_so_far(char *const *paths, const struct arguments *arguments)
{
    struct analysis_options options = analysis_options_of(arguments);
    options.is_under_way = true;
    g_autoptr(Assessment) baseline = assess(curve_open(paths[BASELINE_SIDE], &options, NULL));
    Assessment *candidate =
        baseline ? assess(curve_open(paths[CANDIDATE_SIDE], &options, NULL)) : NULL;
    return candidate ? compare_curves(g_steal_pointer(&baseline), candidate, arguments->rules, NULL)
                     : NULL;
}

static bool is_decided_so_far(char *const *paths, const void *arguments)
{
    g_autoptr(Comparison) comparison = compare_so_far(paths, arguments);
    bool decided = comparison && comparison->outcome != COMPARED_SKIPPED &&
                   comparison->outcome != COMPARED_UNDECIDED;
    for (enum side side = 0; decided && side < SIDE_COUNT; side++) {
        const Curve *curve = comparison->sides[side]->curve;
        decided = (work_is_whole(curve->work) ? curve->estimate.at[0].blocks : curve->runs) >=
                  TURNS_TO_COMPARE;
    }
    return decided;
}

static struct prospect prospect_so_far(char *const *paths, const void *arguments)
{
    g_autoptr(Comparison) comparison = compare_so_far(paths, arguments);
    return comparison ? (struct prospect){comparison->deciding_turns, comparison->needs_whole_runs}
                      : (struct prospect){NAN};
}

static bool pace_serves(Assessment *const *sides, const void *arguments)
{
    return pace_serves_gates(sides, ((const struct arguments *)arguments)->rules);
}

static GStrv record_both(struct arguments *arguments, GError **error)
{
    const struct batch_item items[SIDE_COUNT] = {
        {"baseline", arguments->operands[BASELINE_SIDE]},
        {"candidate", arguments->operands[CANDIDATE_SIDE]}};
    const struct batch batch = {items, SIDE_COUNT,
                                .question = {is_decided_so_far, arguments,
                                             .pace_serves = pace_serves,
                                             .prospect = prospect_so_far}};
    arguments->record.settings.few_sizes = true;
    return record_batch(&batch, &arguments->record.settings, error);
}

static bool plot_compared(const GPtrArray *comparisons, const char *path, GError **error)
{
    g_autoptr(GPtrArray) assessments = g_ptr_array_new();
    for (size_t i = 0; i < comparisons->len; i++) {
        const Comparison *comparison = comparisons->pdata[i];
        for (enum side side = 0; side < SIDE_COUNT; side++)
            if (comparison->sides[side])
                g_ptr_array_add(assessments, comparison->sides[side]);
    }
    return write_plot(assessments, &(struct chart_request){0}, path, error);
}

static int show(const struct arguments *arguments, const GPtrArray *comparisons)
{
    json_auto_t *list = json_array();
    bool regression = false, compared = false, open = false;
    for (size_t i = 0; i < comparisons->len; i++) {
        const Comparison *comparison = comparisons->pdata[i];
        regression |= comparison->outcome == COMPARED_WORSE;
        compared |= comparison->outcome != COMPARED_SKIPPED;
        open |= comparison->outcome == COMPARED_UNDECIDED || comparison->candidate_unusable;
        if (arguments->form == FORM_JSON) {
            json_array_append_new(list, comparison_json(comparison));
            continue;
        }
        fputs(i ? "\n\n" : "", stdout);
        comparison_print(comparison, stdout, style_in(arguments->form));
    }
    bool decided = regression || (compared && !open);
    if (arguments->form == FORM_JSON)
        json_print(stdout,
                   json_pack("{si sf so sO}", "schema", REPORT_SCHEMA, "threshold",
                             arguments->rules.threshold, "regression",
                             value_json(value_flag(decided, regression)), "comparisons", list),
                   true);
    if (!decided)
        fputs(compared ? "pirate: a regression could be neither shown nor ruled out\n"
                       : "pirate: nothing could be compared\n",
              stderr);
    return regression ? EXIT_REGRESSION : decided ? 0 : EXIT_BAD_INPUT;
}

static int compare(struct arguments *arguments)
{
    GError **error = &arguments->error;
    g_auto(GStrv) recorded = arguments->records ? record_both(arguments, error) : NULL;
    char *const *paths = arguments->records ? recorded : arguments->operands;
    struct analysis_options options = analysis_options_of(arguments);
    g_autoptr(GPtrArray) comparisons =
        paths ? compare_paths(paths[0], paths[1], &options, arguments->rules, error) : NULL;
    int status = comparisons ? show(arguments, comparisons) : EXIT_BAD_INPUT;
    if (comparisons && arguments->plot)
        plot_compared(comparisons, arguments->plot, error);
    return *error ? complain(*error, status == EXIT_REGRESSION ? status : EXIT_BAD_INPUT) : status;
}

int compare_main(int argc, char **argv)
{
    static const struct argp_child children[] = {
        {.argp = &RECORD_ARGP,
         .header = "With --record (--work and those of requests also without):",
         .group = 1},
        {0}};
    static const struct argp argp = {OPTIONS, parse,
                                     "BASELINE CANDIDATE\n--record 'COMMAND A' 'COMMAND B'",
                                     "Did the candidate come to depend on cache more? Exits 1 for "
                                     "a regression, and 2 when it cannot tell.",
                                     .children = children};
    struct arguments arguments = {.rules = {0.05, 1}};
    int status = parse_arguments(&argp, argc, argv, &arguments, &arguments.error)
                     ? compare(&arguments)
                     : EXIT_BAD_INPUT;
    record_options_clear(&arguments.record);
    g_clear_error(&arguments.error);
    return status;
}
