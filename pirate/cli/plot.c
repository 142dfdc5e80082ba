#include "analysis/show/plot/plot.h"

#include "analysis/requests/paths.h"
#include "analysis/show/draw/canvas.h"
#include "analysis/show/table.h"
#include "pirate/cli/command.h"
#include "pirate/options/units.h"

enum { KEY_METRIC = 0x100, KEY_AXIS };

struct arguments {
    struct inputs inputs;
    struct chart_request request;
    const char *output;
};

static const struct argp_option OPTIONS[] = {
    {"output", 'o', "FILE", 0, "A .svg, .png, .pdf or .html file (default: the terminal)", 0},
    {"metric", KEY_METRIC, "NAME", 0,
     "slowdown (default), occupancy, p50, p90, p99, throughput, cpi, miss-ratio, fetch-ratio, "
     "mpki, traffic, "
     "held, "
     "pirate-cpi, "
     "or a counter's name for its count per unit of work",
     0},
    {"axis", KEY_AXIS, "NAME", 0,
     "taken (default), left or target: the cache that was taken, is nominally left, or that the "
     "target held; or bandwidth, or neighbours; or size, for the miss curve",
     0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    static const char *const axes[] = {"taken",      "left", "target", "bandwidth",
                                       "neighbours", "size", NULL};
    struct arguments *arguments = state->input;
    int axis;
    share_inputs(key, state);
    switch (key) {
    case 'o':
        arguments->output = text;
        return parsed(check_plot_path(text, &arguments->inputs.error));
    case KEY_METRIC:
        arguments->request.metric = text;
        return 0;
    case KEY_AXIS:
        if (!parse_choice("--axis", text, axes, &axis, &arguments->inputs.error))
            return parsed(false);
        arguments->request.axis = AXIS_TAKEN + axis;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int plot(const void *parsed_arguments, GError **error)
{
    const struct arguments *arguments = parsed_arguments;
    if (!check_output_is_no_log(&arguments->inputs.logs, arguments->output, error))
        return EXIT_BAD_INPUT;
    g_autoptr(GPtrArray) assessments = assess_inputs(&arguments->inputs, true, error);
    if (!assessments)
        return EXIT_BAD_INPUT;
    if (arguments->output)
        return write_plot(assessments, &arguments->request, arguments->output, error)
                   ? 0
                   : EXIT_BAD_INPUT;
    g_autoptr(Chart) chart = curve_chart(assessments, &arguments->request, error);
    if (!chart)
        return EXIT_BAD_INPUT;
    chart_print_terminal(chart, stdout, terminal_columns(stdout), wants_colour(stdout));
    return 0;
}

int plot_main(int argc, char **argv)
{
    static const struct argp argp = {OPTIONS, parse, "FILE...",
                                     "Draw one recording's curve, or several over each other.",
                                     .children = FILES_AND_ANALYSIS};
    struct arguments arguments = {0};
    return run_on_files(&argp, argc, argv, &arguments.inputs, plot);
}
