#include "pirate/options/record_options.h"

#include "base/text.h"
#include "pirate/options/log_options.h"
#include "pirate/options/record_values.h"
#include "pirate/options/units.h"
#include "proto/command_line.h"

#include <string.h>

static const struct argp_option OPTIONS[] = {
    {NULL, 0, NULL, 0, "Most measurements need none of these, and few need more:", 1},
    {"ways", 'w', "WAYS", 0, "Sweep 0 to WAYS ways; also 2-6 and 1,2,8", 0},
    {"pressure", PRESSURE, "LIST", 0, "What to take: cache (default), bandwidth or cache,bandwidth",
     0},
    {"with", WITH, "CMD", 0, "Measure beside this real program; repeatable", 0},
    {"pid", 'p', "PID", 0, "Attach to a running process", 0},
    {"duration", DURATION, "TIME", 0, "Stop after so long, and end a launched command", 0},
    {"client", CLIENT, "CMD", 0, "Load the service with this; the recording ends with it", 0},
    {"runs", RUNS, "N|auto", 0, "Measured runs in all; 1 never repeats, auto goes on until sure",
     0},
    {"output", 'o', "FILE", 0, "Default pirate.pb; %d or %03d takes the next free number", 0},
    {NULL, 0, NULL, 0, "Sizes (default: up to what the pirates can hold):", 2},
    {"sizes", SIZES, "LIST", 0, "Sweep these sizes, as in 2M,4M", 0},
    {"pirate-size", 's', "SIZE", 0, "One fixed size, with no sweep", 0},
    {NULL, 0, NULL, 0, "Placement (default: chosen):", 3},
    {"target-cpu", 'c', "LIST", 0, "Where the target runs; `all` is every CPU left under one cache",
     0},
    {"pirate-cpu", 'C', "LIST", 0, "Where pirates run; repeatable", 0},
    {"pirates", 'j', "N", 0, "How many pirates, or bandits", 0},
    {"allow-sibling", ALLOW_SIBLING, NULL, 0, "Let a pirate share the target's core", 0},
    {"cache-size", CACHE_SIZE, "SIZE", 0, "Override or supply the last-level cache's size", 0},
    {"cache-ways", CACHE_WAYS, "N", 0, "Override or supply its ways", 0},
    {"line-size", LINE_SIZE, "SIZE", 0, "Override or supply its line size", 0},
    {NULL, 0, NULL, 0, "What to count:", 4},
    {"work", WORK, "KIND", 0, WORK_CHOICES, 0},
    {"functions", FUNCTIONS, NULL, 0, "Also sample where the target spends its time", 0},
    {"allocations", ALLOCATIONS, NULL, 0, "Also name heap data by the code that allocated it", 0},
    {"probe", PROBE, "HOW", 0,
     "Time the target's lines from inside or outside, or off; auto is inside, but outside with -p",
     0},
    {"no-occupancy", NO_OCCUPANCY, NULL, 0, "The same as --probe=off", 0},
    {"coz", COZ, NULL, 0, "Serve Coz progress points behind a script or in a library", 0},
    {"counters", COUNTERS, "KIND", 0, "auto, hardware, software or clock", 0},
    {"target-event", 'e', "EVENT", 0, "Also count this for the target; repeatable", 0},
    {"pirate-event", 'E', "EVENT", 0, "Also count this for the pirates; repeatable", 0},
    {"target-raw-event", 'r', "raw:CODE", 0, "Also count this raw event for the target", 0},
    {NULL, 0, NULL, 0, "Sampling:", 5},
    {"sample-period", SAMPLE_PERIOD, "PERIOD", 0,
     "A time (default 20ms, later 40ms), or a number of instructions; 0 is one sample for the run",
     0},
    {"sample-freq", SAMPLE_FREQ, "HZ", 0, "The same, as samples a second", 0},
    {"target-heat-time", 'h', "USEC", OPTION_ARG_OPTIONAL,
     "Time to settle at each size (default: as long as needed); a bare -h prints help", 0},
    {"kernel", KERNEL, "NAME", 0, "The pirates' loop: " KERNEL_CHOICES, 0},
    {"load-timing", LOAD_TIMING, "HOW", 0, "Time loads for evidence: auto, single, batch or off",
     0},
    {"no-reference", NO_REFERENCE, NULL, 0, "Skip the reference sample", 0},
    {"seed", SEED, "N", 0, "For the order of sizes", 0},
    {NULL, 0, NULL, 0, "Running services and long jobs:", 6},
    LOG_OPTIONS,
    {"delay", DELAY, "TIME", 0, "Wait before measuring", 0},
    {"detach", DETACH, NULL, 0, "After --duration, let a launched command finish", 0},
    {NULL, 0, NULL, 0, "Repeated runs:", 7},
    {"budget", BUDGET, "TIME", 0,
     "The most time for automatic runs (default 60s; compare: up to 5m)", 0},
    {"warmup", WARMUP, "N", 0, "Unmeasured runs first", 0},
    {"setup", SETUP, "CMD", 0, "Run once before the first run", 0},
    {"prepare", PREPARE, "CMD", 0, "Run before each run", 0},
    {"cleanup", CLEANUP, "CMD", 0, "Run once after the last run", 0},
    {"input", INPUT, "FILE", 0, "Standard input, opened again for each run", 0},
    {"ignore-failure", IGNORE_FAILURE, NULL, 0, "Go on after a run that fails", 0},
    {"log-dir", LOG_DIR, "DIR", 0, "Keep each run's output there", 0},
    {"control", CONTROL, NULL, 0, "Add runs that show what measuring costs", 0},
    {NULL, 0, NULL, 0, "Output:", 8},
    {"label", LABEL, "KEY=VALUE", 0, "Store a label; repeatable", 0},
    {"quiet", 'q', NULL, 0, "Print only errors, and that a command is being repeated", 0},
    {0},
};

static bool check_together(const struct settings *settings, GError **error)
{
    bool repeats = (settings->runs != RUNS_UNASKED && settings->runs != 1) || settings->warmups ||
                   settings->control || work_is_whole(settings->work.kind);
    if (settings->client && settings->control)
        return fail(
            error, "--control repeats a command, and --client keeps one service; leave out either");
    for (size_t i = 0; i < settings->logs.count; i++)
        if (g_file_test(settings->logs.patterns[i], G_FILE_TEST_EXISTS) &&
            !g_file_test(settings->logs.patterns[i], G_FILE_TEST_IS_REGULAR))
            return fail(error,
                        "--requests: %s is no plain file, and a recording reads its log more than "
                        "once; have the log written to a file",
                        settings->logs.patterns[i]);
    if (settings->work.kind == WORK_REQUESTS && !settings->logs.count)
        return fail(error, "--work=requests needs their log; add --requests=FILE");
    if (settings->pid &&
        ((!settings->client && (repeats || settings->input || settings->log_folder)) ||
         settings->coz))
        return fail(error, "-p measures a process that is already running, once; leave out --runs, "
                           "--warmup, --control, --input, --log-dir, --coz, and work by whole runs "
                           "(run, rate: and time:)");
    if ((settings->sizes.kind == SIZE_FIXED || settings->sampling.once) &&
        (settings->neighbour_count || presses_on(settings, RESOURCE_BANDWIDTH)))
        return fail(error,
                    "-s and --sample-period=0 hold one size, with no baseline to set a bandit "
                    "or a neighbour against; leave them out");
    if (settings->pressures == 1U << RESOURCE_BANDWIDTH && settings->sizes.kind != SIZES_DEFAULT)
        return fail(error, "-w and --sizes are sizes of cache; leave them out, or use "
                           "--pressure=cache,bandwidth");
    if (settings->detach && !settings->duration_ns && !settings->pid)
        return fail(error, "--detach says what follows --duration; give that too");
    if (settings->duration_ns && (work_is_whole(settings->work.kind) || settings->control))
        return fail(error, "--duration cuts runs short, so their times mean nothing; leave out "
                           "either it, or --control and work by whole runs");
    if (settings->output && strcmp(settings->output, "-") == 0)
        return fail(error, "standard output is the target's; give -o a file, or a named pipe");
    return true;
}

/* In one spelling, so that the command can be repeated, and corrected. */
static void remember(GPtrArray *words, const struct argp_option *option, const char *text)
{
    if (option->key >= SIZES) {
        g_ptr_array_add(words, g_strconcat("--", option->name, text ? "=" : NULL, text, NULL));
        return;
    }
    g_ptr_array_add(words, g_strdup_printf("-%c", option->key));
    if (text)
        g_ptr_array_add(words, g_strdup(text));
}

static void set_defaults(struct settings *settings)
{
    *settings = (struct settings){
        .counters = {BACKEND_AUTO, g_ptr_array_new_with_free_func(g_free),
                     g_ptr_array_new_with_free_func(g_free), NULL},
        .work_text = "auto",
        .work = {WORK_AUTO, NULL},
        .budget_ns = USUAL_BUDGET_NS,
        .labels = g_ptr_array_new(),
        .options = g_ptr_array_new_with_free_func(g_free),
    };
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct record_options *options = state->input;
    if (key == ARGP_KEY_INIT)
        set_defaults(&options->settings);
    if (key == ARGP_KEY_END)
        return parsed(check_together(&options->settings, options->error));
    if (key == 'h' && !text) {
        if (state->next == state->argc || !g_ascii_isdigit(*state->argv[state->next])) {
            argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
            return 0;
        }
        text = state->argv[state->next++];
    }
    const struct argp_option *option = OPTIONS;
    while ((option->name || option->doc) && (!option->name || option->key != key))
        option++;
    error_t result = option->name ? set_record_option(key, text, &options->settings, options->error)
                                  : ARGP_ERR_UNKNOWN;
    if (result == 0)
        remember(options->settings.options, option, text);
    return result;
}

const struct argp RECORD_ARGP = {.options = OPTIONS, .parser = parse_option};

void record_options_clear(struct record_options *options)
{
    struct settings *settings = &options->settings;
    g_clear_pointer(&settings->counters.target_events, g_ptr_array_unref);
    g_clear_pointer(&settings->counters.pirate_events, g_ptr_array_unref);
    g_clear_pointer(&settings->labels, g_ptr_array_unref);
    g_clear_pointer(&settings->options, g_ptr_array_unref);
}

char *command_with_cpus(const struct settings *settings, const char *target_cpus, char *const *argv)
{
    GString *line = g_string_new("pirate");
    for (size_t i = 0; i < settings->options->len; i++) {
        const char *word = settings->options->pdata[i];
        if (strcmp(word, "-c") == 0 || strcmp(word, "-C") == 0)
            i++;
        else
            text_append_shell_word(line, word);
    }
    g_string_append_printf(line, " -c %s%s", target_cpus, argv ? " --" : "");
    for (; argv && *argv; argv++)
        text_append_shell_word(line, *argv);
    return g_string_free(line, false);
}
