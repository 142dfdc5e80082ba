#include "analysis/show/plot/plot.h"
#include "analysis/show/report/scan_report.h"
#include "pirate/cli/batch.h"
#include "pirate/cli/command.h"
#include "pirate/options/parameters.h"
#include "pirate/options/record_options.h"

#include <string.h>

enum { KEY_PLOT = 0x300, MAX_PARAMETERS = 4 };

struct arguments {
    struct record_options record;
    size_t count;
    struct parameter parameters[MAX_PARAMETERS];
    struct parameter *ranged; /* by -P, whose step may come later */
    const char *least, *most, *step;
    const char *command, *plot;
    enum form form;
    size_t combinations;
    GError *error;
};

static const struct argp_option OPTIONS[] = {
    {"parameter-list", 'L', "NAME A,B,C", 0, "Try each value; repeatable, for all combinations", 0},
    {"parameter-scan", 'P', "NAME MIN MAX", 0, "Try each number from MIN to MAX", 0},
    {"parameter-step-size", 'D', "STEP", 0, "The step of -P (default 1)", 0},
    FORM_OPTIONS,
    {"plot", KEY_PLOT, "FILE", 0, "Also draw their costs, as .svg, .png, .pdf or .html", 0},
    {0},
};

/* Takes the words that follow its name. */
static bool add_parameter(struct arguments *arguments, int key, const char *name,
                          struct argp_state *state)
{
    GError **error = &arguments->error;
    int words = key == 'L' ? 1 : 2;
    if (state->next + words > state->argc || !*name || strpbrk(name, "{}=,"))
        return fail(error, "write it as in `-L size 1M,2M` or `-P threads 1 4`");
    for (size_t i = 0; i < arguments->count; i++)
        if (strcmp(arguments->parameters[i].name, name) == 0)
            return fail(error, "the parameter `%s` is given twice; keep one", name);
    if (arguments->count == MAX_PARAMETERS || (key == 'P' && arguments->ranged))
        return fail(error, "a scan takes one -P, and %d parameters in all", MAX_PARAMETERS);
    struct parameter *parameter = &arguments->parameters[arguments->count++];
    char **following = state->argv + state->next;
    state->next += words;
    parameter->name = name;
    if (key == 'L')
        return (parameter->values = parse_value_list(following[0], error)) != NULL;
    arguments->ranged = parameter;
    arguments->least = following[0];
    arguments->most = following[1];
    return true;
}

/* Every --setup comes before the first run, so that alone cannot tell the values apart. */
static bool check_is_used(const struct arguments *arguments, const char *name, GError **error)
{
    const char *prepare = arguments->record.settings.prepare;
    g_autofree char *mark = g_strconcat("{", name, "}", NULL);
    return strstr(arguments->command, mark) || (prepare && strstr(prepare, mark)) ||
           fail(error, "every value would run the same thing; put %s in the command or --prepare",
                mark);
}

static bool check_arguments(struct arguments *arguments)
{
    const struct settings *settings = &arguments->record.settings;
    GError **error = &arguments->error;
    if (!arguments->command || arguments->count == 0)
        return fail(error, "name a parameter and a command, as in "
                           "`pirate scan -L block 64,256 './job -b {block}'`");
    if (arguments->step && !arguments->ranged)
        return fail(error, "-D is the step of -P; give that too");
    if (settings->pid || settings->sizes.kind == SIZE_FIXED || settings->client ||
        settings->logs.count)
        return fail(error, "scan sweeps commands that end by themselves; leave out -p, -s, "
                           "--client and --requests");
    if (arguments->ranged &&
        !(arguments->ranged->values = parse_value_range(arguments->least, arguments->most,
                                                        arguments->step, MAX_SCANNED, error)))
        return false;
    double combinations = 1;
    for (size_t i = 0; i < arguments->count; i++) {
        if (!check_is_used(arguments, arguments->parameters[i].name, error))
            return false;
        combinations *= g_strv_length(arguments->parameters[i].values);
    }
    if (combinations < 2 || combinations > MAX_SCANNED)
        return fail(error, "a scan takes 2 to %d values, and this has %.0f", MAX_SCANNED,
                    combinations);
    arguments->combinations = (size_t)combinations;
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
    case 'L':
    case 'P':
        return parsed(add_parameter(arguments, key, text, state));
    case 'D':
        arguments->step = text;
        return 0;
    case KEY_PLOT:
        arguments->plot = text;
        return parsed(check_plot_path(text, &arguments->error));
    case ARGP_KEY_ARG:
        arguments->command = text;
        return parsed(state->arg_num == 0 ||
                      fail(&arguments->error, "scan takes one command; put it in quotes"));
    case ARGP_KEY_END:
        return parsed(check_arguments(arguments));
    default:
        return choose_form(key, &arguments->form, &arguments->error);
    }
}

static bool is_settled(char *const *paths, const void *values)
{
    g_autoptr(GPtrArray) assessments = assess_recordings(paths, NULL);
    g_autofree Scan *scan = assessments ? scan_new(assessments, values, NULL) : NULL;
    return scan && scan_is_settled(scan);
}

/* By its value where that makes a plain file name, and else by its place. */
static char *name_recording(const char *value, size_t index, bool in_a_place_of_its_own)
{
    enum { LONGEST = 64 };
    const char *prefix = in_a_place_of_its_own ? "" : "scan-";
    bool plain = g_ascii_isalnum(*value) && strlen(value) <= LONGEST &&
                 !value[strspn(value, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS ".,=+-_")];
    return plain ? g_strconcat(prefix, value, NULL) : g_strdup_printf("%s_%zu", prefix, index + 1);
}

static GStrv record_values(struct arguments *arguments, GStrv values, GError **error)
{
    struct settings *settings = &arguments->record.settings;
    struct batch_item items[MAX_SCANNED];
    for (size_t i = 0; i < arguments->combinations; i++) {
        GStrv assignments = combination(arguments->parameters, arguments->count, i);
        values[i] = arguments->count > 1 ? g_strjoinv(",", assignments)
                                         : g_strdup(strchr(assignments[0], '=') + 1);
        items[i] = (struct batch_item){name_recording(values[i], i, settings->output),
                                       arguments->command, assignments};
    }
    /* For each value, as much as compare has for each side. */
    if (!settings->budget_given)
        settings->budget_ns = settings->budget_ns / 2 * arguments->combinations;
    GStrv paths = record_batch(&(struct batch){items, arguments->combinations,
                                               .question = {is_settled, values, TURNS_TO_COMPARE}},
                               settings, error);
    for (size_t i = 0; i < arguments->combinations; i++) {
        g_free((char *)items[i].name);
        g_strfreev(items[i].parameters);
    }
    return paths;
}

static bool scan(struct arguments *arguments, GError **error)
{
    g_auto(GStrv) values = g_new0(char *, arguments->combinations + 1);
    g_auto(GStrv) paths = record_values(arguments, values, error);
    g_autoptr(GPtrArray) assessments = paths ? assess_recordings(paths, error) : NULL;
    g_autofree Scan *found = assessments ? scan_new(assessments, values, error) : NULL;
    if (!found)
        return false;
    if (arguments->form == FORM_JSON)
        json_print(stdout, scan_json(found), true);
    else
        scan_print(found, stdout, style_in(arguments->form));
    return !arguments->plot ||
           write_plot(assessments, &(struct chart_request){.scan = found}, arguments->plot, error);
}

int scan_main(int argc, char **argv)
{
    static const struct argp_child children[] = {{.argp = &RECORD_ARGP, .group = 1}, {0}};
    static const struct argp argp = {OPTIONS, parse, "-L NAME A,B,C 'COMMAND {NAME}'",
                                     "Run a shell command with each value of a parameter, many "
                                     "times and in turns, and say which "
                                     "value is best with the cache to itself and in a crowd.",
                                     .children = children};
    struct arguments arguments = {0};
    int status = !parse_arguments(&argp, argc, argv, &arguments, &arguments.error) ? EXIT_BAD_INPUT
                 : scan(&arguments, &arguments.error)                              ? 0
                                                      : complain(arguments.error, EXIT_BAD_INPUT);
    for (size_t i = 0; i < arguments.count; i++)
        g_strfreev(arguments.parameters[i].values);
    record_options_clear(&arguments.record);
    g_clear_error(&arguments.error);
    return status;
}
