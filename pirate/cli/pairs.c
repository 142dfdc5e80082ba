#include "analysis/show/plot/plot.h"
#include "analysis/show/report/pairs_report.h"
#include "base/error.h"
#include "base/text.h"
#include "pirate/cli/batch.h"
#include "pirate/cli/command.h"
#include "pirate/options/record_options.h"
#include "pirate/options/record_values.h"

enum { KEY_PLOT = 0x300 };

struct arguments {
    struct record_options record;
    size_t commands;
    enum form form;
    const char *plot;
    GError *error;
};

static const struct argp_option OPTIONS[] = {
    FORM_OPTIONS,
    {"plot", KEY_PLOT, "FILE", 0, "Also draw a heat map, as .svg, .png, .pdf or .html", 0},
    {0},
};

static bool add_command(struct arguments *arguments, char *command)
{
    struct settings *settings = &arguments->record.settings;
    if (!add_neighbour(settings, command, &arguments->error))
        return false;
    return ++arguments->commands <= MAX_PAIRED ||
           fail(&arguments->error, "more than %d commands, which is the limit", MAX_PAIRED);
}

static bool check_arguments(struct arguments *arguments)
{
    const struct settings *settings = &arguments->record.settings;
    GError **error = &arguments->error;
    if (arguments->commands == 0)
        return fail(error,
                    "name the commands, each in quotes, as in `pirate pairs ./a './b -n 5'`");
    if (settings->pid || settings->client || settings->neighbour_count != arguments->commands)
        return fail(
            error,
            "pairs starts each of its commands beside each; leave out -p, --client and --with");
    return true;
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        arguments->record.error = &arguments->error;
        state->child_inputs[0] = &arguments->record;
        return 0;
    case KEY_PLOT:
        arguments->plot = text;
        return parsed(check_plot_path(text, &arguments->error));
    case ARGP_KEY_ARG:
        return parsed(add_command(arguments, text));
    case ARGP_KEY_END:
        return parsed(check_arguments(arguments));
    default:
        return choose_form(key, &arguments->form, &arguments->error);
    }
}

static GPtrArray *measure_all(struct settings *settings, GError **error)
{
    const uint64_t SWEEPING_BUDGET_NS = 21000000000;
    settings->neighbour_input = settings->input;
    settings->sweeping_budget_ns =
        settings->budget_given ? settings->budget_ns : SWEEPING_BUDGET_NS;
    struct batch_item items[MAX_PAIRED];
    char names[MAX_PAIRED][sizeof "pairs-A"];
    for (size_t i = 0; i < settings->neighbour_count; i++) {
        g_snprintf(names[i], sizeof names[i], "pairs-%c", (char)('A' + i));
        items[i] = (struct batch_item){names[i], settings->neighbours[i]};
    }
    print_paragraph(stderr, false, TONE_PLAIN,
                    "pirate: ", "each command is run many times, also at the same time as itself");
    g_auto(GStrv) paths = record_batch(
        &(struct batch){items, settings->neighbour_count, .one_by_one = true}, settings, error);
    return paths ? assess_recordings(paths, error) : NULL;
}

static int pairs(struct arguments *arguments)
{
    GError **error = &arguments->error;
    g_autoptr(GPtrArray) assessments = measure_all(&arguments->record.settings, error);
    if (!assessments)
        return complain(*error, EXIT_BAD_INPUT);
    struct pairs found = find_pairs(assessments);
    if (arguments->form == FORM_JSON)
        json_print(stdout, pairs_json(&found), true);
    else
        pairs_print(&found, stdout, style_in(arguments->form));
    struct chart_request heat_map = {.axis = AXIS_NEIGHBOURS};
    return !arguments->plot || write_plot(assessments, &heat_map, arguments->plot, error)
               ? 0
               : complain(*error, EXIT_BAD_INPUT);
}

int pairs_main(int argc, char **argv)
{
    static const struct argp_child children[] = {{.argp = &RECORD_ARGP, .group = 1}, {0}};
    static const struct argp argp = {
        OPTIONS, parse, "'COMMAND'...",
        "Measure each shell command beside each, and say which can share a cache. Each is run many "
        "times, also at the same time as itself.",
        .children = children};
    struct arguments arguments = {0};
    int status = parse_arguments(&argp, argc, argv, &arguments, &arguments.error)
                     ? pairs(&arguments)
                     : EXIT_BAD_INPUT;
    record_options_clear(&arguments.record);
    g_clear_error(&arguments.error);
    return status;
}
