#include "pirate/cli/command.h"

#include "base/printing.h"
#include "base/staged_file.h"
#include "base/text.h"
#include "pirate/options/log_options.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { KEY_WORK = 0x200, KEY_REGION, MAX_FILES = 1000 };

int complain(const GError *error, int status)
{
    g_autofree char *message = text_printable(error->message);
    fprintf(stderr, "pirate: %s\n", message);
    return status;
}

int misuse(GError **error, const char *message)
{
    fail(error, "%s", message);
    return EXIT_BAD_INPUT;
}

bool wants_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    return is_smart_terminal(stream) && !(refusal && *refusal);
}

enum style style_of(FILE *stream)
{
    return wants_colour(stream) ? STYLE_COLOUR : STYLE_PLAIN;
}

error_t choose_form(int key, enum form *form, GError **error)
{
    if (key != FORM_JSON && key != FORM_MARKDOWN)
        return ARGP_ERR_UNKNOWN;
    bool agrees = *form == FORM_TEXT || (int)*form == key;
    *form = key;
    return parsed(agrees || fail(error, "give either --json or --markdown"));
}

enum style style_in(enum form form)
{
    return form == FORM_MARKDOWN ? STYLE_MARKDOWN : style_of(stdout);
}

static void inputs_clear(struct inputs *inputs)
{
    g_clear_pointer(&inputs->files, g_ptr_array_unref);
    g_clear_error(&inputs->error);
}

static error_t parse_file(int key, char *text, struct argp_state *state)
{
    struct inputs *inputs = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        inputs->files = g_ptr_array_new();
        return 0;
    case ARGP_KEY_ARG:
        if (strcmp(text, "-") == 0 &&
            g_ptr_array_find_with_equal_func(inputs->files, text, g_str_equal, NULL))
            return parsed(
                fail(&inputs->error, "standard input can be read only once; name the other file"));
        g_ptr_array_add(inputs->files, text);
        return parsed(inputs->files->len <= MAX_FILES ||
                      fail(&inputs->error, "more than %d files, which is the limit", MAX_FILES));
    case ARGP_KEY_NO_ARGS:
        return parsed(fail(&inputs->error, "name a recording, as in `%s pirate.pb`", state->name));
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp FILES_ARGP = {.parser = parse_file};

static error_t parse_analysis(int key, char *text, struct argp_state *state)
{
    struct inputs *inputs = state->input;
    char *next = state->next < state->argc ? state->argv[state->next] : NULL;
    switch (key) {
    case KEY_WORK:
        inputs->analysis.work = text;
        return parsed(work_parse(text, &(struct work_request){0}, &inputs->error));
    case KEY_REGION:
        /* In `--region NAME`, the name is whatever is neither an option nor a recording. */
        if (!text && next && *next != '-' && !g_str_has_suffix(next, ".pb") &&
            !g_file_test(next, G_FILE_TEST_EXISTS))
            text = state->argv[state->next++];
        inputs->analysis.region = text;
        inputs->each_region = !text;
        return 0;
    default:
        inputs->analysis.logs = &inputs->logs;
        return set_log_option(key, text, &inputs->logs, &inputs->error);
    }
}

static const struct argp_option ANALYSIS_OPTIONS[] = {
    {"work", KEY_WORK, "KIND", 0, "Measure by " WORK_CHOICES, 0},
    {"region", KEY_REGION, "NAME", OPTION_ARG_OPTIONAL,
     "Only this region; with no name, each in turn", 0},
    LOG_OPTIONS,
    {0},
};

const struct argp ANALYSIS_ARGP = {.options = ANALYSIS_OPTIONS, .parser = parse_analysis};

bool parse_arguments(const struct argp *argp, int argc, char **argv, void *input, GError **error)
{
    if (argp_parse(argp, argc, argv, ARGP_IN_ORDER, NULL, input) == 0)
        return true;
    if (*error)
        complain(*error, 0);
    return false;
}

const struct argp_child FILES_AND_ANALYSIS[] = {
    {.argp = &FILES_ARGP}, {.argp = &ANALYSIS_ARGP}, {0}};

void share_inputs(int key, struct argp_state *state)
{
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = state->child_inputs[1] = state->input;
}

int run_on_files(const struct argp *argp, int argc, char **argv, struct inputs *arguments,
                 int (*run)(const void *arguments, GError **error))
{
    GError **error = &arguments->error;
    int status = EXIT_BAD_INPUT;
    /* A file size limit is then an error like any other, and the partial file is removed. */
    signal(SIGXFSZ, SIG_IGN);
    staged_remove_on_signals();
    if (parse_arguments(argp, argc, argv, arguments, error)) {
        status = run(arguments, error);
        if (*error)
            status = complain(*error, EXIT_BAD_INPUT);
    }
    inputs_clear(arguments);
    return status;
}

static bool add_regions(const Curve *whole, const struct inputs *inputs, GPtrArray *assessments,
                        GError **error)
{
    const GPtrArray *names = whole->tally->region_names;
    if (names->len == 0)
        return fail(error, "%s has no regions; mark some with PIRATE_BEGIN and PIRATE_END",
                    whole->name);
    for (size_t id = 0; id < names->len; id++) {
        struct analysis_options options = {inputs->analysis.work, names->pdata[id], &inputs->logs};
        Curve *curve = options.region ? curve_read(whole->reader, &options, error) : NULL;
        if (options.region && !curve)
            return false;
        if (curve)
            g_ptr_array_add(assessments, assess(curve));
    }
    return true;
}

GPtrArray *assess_inputs(const struct inputs *inputs, bool warn_of_cuts, GError **error)
{
    g_autoptr(GPtrArray) assessments = assessment_array_new();
    for (size_t i = 0; i < inputs->files->len; i++) {
        g_autoptr(Curve) curve = curve_open(inputs->files->pdata[i], &inputs->analysis, error);
        if (!curve || (inputs->each_region && !add_regions(curve, inputs, assessments, error)))
            return NULL;
        warn_if_cut(curve->name, warn_of_cuts && !curve->complete);
        Tally *tally = curve->owned_tally;
        if (inputs->each_region)
            continue;
        g_ptr_array_add(assessments, assess(g_steal_pointer(&curve)));
        /* Hundreds of recordings may follow. Ranking functions estimates once more. */
        if (!tally->header->t_setup->profile_hz) {
            series_drop_workings(tally->visits);
            series_drop_workings(tally->whole_runs);
        }
    }
    return g_steal_pointer(&assessments);
}

GPtrArray *assess_recordings(char *const *paths, GError **error)
{
    g_autoptr(GPtrArray) assessments = assessment_array_new();
    for (; *paths; paths++) {
        Curve *curve = curve_open(*paths, &(struct analysis_options){.is_compared = true}, error);
        if (!curve)
            return NULL;
        g_ptr_array_add(assessments, assess(curve));
    }
    return g_steal_pointer(&assessments);
}

void warn_if_cut(const char *name, bool cut)
{
    g_autofree char *text = g_strconcat(name, " is cut short; every whole frame is used", NULL);
    if (cut)
        print_paragraph(stderr, wants_colour(stderr), TONE_DOUBT, "warning: ", text);
}
