#include "pirate/cli/record_options.h"

#include "analysis/text.h"
#include "pirate/cli/command.h"
#include "pirate/cli/units.h"

#include <math.h>
#include <string.h>

enum key {
    SIZES = 0x100,
    KERNEL,
    LOAD_TIMING,
    SEED,
    SAMPLE_PERIOD,
    SAMPLE_FREQ,
    NO_REFERENCE,
    WORK,
    COUNTERS,
    FUNCTIONS,
    COZ,
    RUNS,
    BUDGET,
    WARMUP,
    SETUP,
    PREPARE,
    CLEANUP,
    INPUT,
    IGNORE_FAILURE,
    LOG_DIR,
    CONTROL,
    DELAY,
    DURATION,
    DETACH,
    CACHE_SIZE,
    CACHE_WAYS,
    LINE_SIZE,
    ALLOW_SIBLING,
    LABEL,
};
enum { MAX_LABELS = 256 };

static const uint64_t SHORTEST_PERIOD_NS = 100000, LONGEST_PERIOD_NS = 10000000000;
static const uint64_t USUAL_BUDGET_NS = 60000000000;

static const struct argp_option OPTIONS[] = {
    {NULL, 0, NULL, 0, "Sizes (default: up to what the pirates can hold):", 1},
    {"ways", 'w', "WAYS", 0, "Sweep 0 to WAYS ways; also 2-6 and 1,2,8", 0},
    {"sizes", SIZES, "LIST", 0, "Sweep these sizes, as in 2M,4M", 0},
    {"pirate-size", 's', "SIZE", 0, "One fixed size, with no sweep", 0},
    {NULL, 0, NULL, 0, "Placement (default: chosen):", 2},
    {"target-cpu", 'c', "LIST", 0, "Where the target runs", 0},
    {"pirate-cpu", 'C', "LIST", 0, "Where pirates run; repeatable", 0},
    {"pirates", 'j', "N", 0, "How many pirates", 0},
    {"allow-sibling", ALLOW_SIBLING, NULL, 0, "Let a pirate share the target's core", 0},
    {"cache-size", CACHE_SIZE, "SIZE", 0, "Override or supply the last-level cache's size", 0},
    {"cache-ways", CACHE_WAYS, "N", 0, "Override or supply its ways", 0},
    {"line-size", LINE_SIZE, "SIZE", 0, "Override or supply its line size", 0},
    {NULL, 0, NULL, 0, "What to count:", 3},
    {"work", WORK, "KIND", 0,
     "auto, instructions, progress[:NAME], region, io, run, function:SYMBOL or event:NAME", 0},
    {"functions", FUNCTIONS, NULL, 0, "Also sample where the target spends its time", 0},
    {"coz", COZ, NULL, 0, "Serve Coz progress points behind a script or in a library", 0},
    {"counters", COUNTERS, "KIND", 0, "auto, hardware, software or clock", 0},
    {"target-event", 'e', "EVENT", 0, "Also count this for the target; repeatable", 0},
    {"pirate-event", 'E', "EVENT", 0, "Also count this for the pirates; repeatable", 0},
    {"target-raw-event", 'r', "raw:CODE", 0, "Also count this raw event for the target", 0},
    {NULL, 0, NULL, 0, "Sampling:", 4},
    {"sample-period", SAMPLE_PERIOD, "PERIOD", 0,
     "A time (default 20ms), or a number of instructions; 0 is one sample for the run", 0},
    {"sample-freq", SAMPLE_FREQ, "HZ", 0, "The same, as samples a second", 0},
    {"target-heat-time", 'h', "USEC", OPTION_ARG_OPTIONAL,
     "Time to settle at each size (default: as long as needed); a bare -h prints help", 0},
    {"kernel", KERNEL, "NAME", 0, "The pirates' loop: auto, paced, prefetch, mixed, loads or plain",
     0},
    {"load-timing", LOAD_TIMING, "HOW", 0, "Time loads for evidence: auto, single, batch or off",
     0},
    {"no-reference", NO_REFERENCE, NULL, 0, "Skip the reference sample", 0},
    {"seed", SEED, "N", 0, "For the order of sizes", 0},
    {NULL, 0, NULL, 0, "Running services and long jobs:", 5},
    {"pid", 'p', "PID", 0, "Attach to a running process", 0},
    {"delay", DELAY, "TIME", 0, "Wait before measuring", 0},
    {"duration", DURATION, "TIME", 0, "Stop after so long, and end a launched command", 0},
    {"detach", DETACH, NULL, 0, "After --duration, let a launched command finish", 0},
    {NULL, 0, NULL, 0, "Repeated runs:", 6},
    {"runs", RUNS, "N|auto", 0, "Measured runs in all; 1 never repeats, auto goes on until sure",
     0},
    {"budget", BUDGET, "TIME", 0, "The most time for automatic runs (default 60s)", 0},
    {"warmup", WARMUP, "N", 0, "Unmeasured runs first", 0},
    {"setup", SETUP, "CMD", 0, "Run once before the first run", 0},
    {"prepare", PREPARE, "CMD", 0, "Run before each run", 0},
    {"cleanup", CLEANUP, "CMD", 0, "Run once after the last run", 0},
    {"input", INPUT, "FILE", 0, "Standard input, opened again for each run", 0},
    {"ignore-failure", IGNORE_FAILURE, NULL, 0, "Go on after a run that fails", 0},
    {"log-dir", LOG_DIR, "DIR", 0, "Keep each run's output there", 0},
    {"control", CONTROL, NULL, 0, "Add runs that show what measuring costs", 0},
    {NULL, 0, NULL, 0, "Output:", 7},
    {"output", 'o', "FILE", 0, "Default pirate.pb; %d or %03d takes the next free number", 0},
    {"label", LABEL, "KEY=VALUE", 0, "Store a label; repeatable", 0},
    {"quiet", 'q', NULL, 0, "Print only errors, and that a command is being repeated", 0},
    {0},
};

static bool begin_sizes(struct size_request *sizes, unsigned kind, GError **error)
{
    if (sizes->kind != SIZES_DEFAULT && sizes->kind != kind)
        return fail(error, "-w, --sizes and -s each choose the sizes; give one of them");
    *sizes = (struct size_request){.kind = kind, .count = kind == SIZE_FIXED};
    return true;
}

static bool parse_line_size(const char *text, unsigned *line_bytes, GError **error)
{
    uint64_t bytes;
    if (!parse_size("--line-size", text, &bytes, error))
        return false;
    *line_bytes = bytes;
    return (bytes >= 16 && bytes <= 1024 && !(bytes & (bytes - 1))) ||
           fail(error, "--line-size: `%s` is not a power of two from 16 to 1024", text);
}

static error_t parse_placement(int key, char *text, struct settings *settings, GError **error)
{
    struct placement_request *placement = &settings->placement;
    struct size_request *sizes = &settings->sizes;
    uint64_t number = 0;
    bool well;
    switch (key) {
    case 'w':
        return parsed(begin_sizes(sizes, SIZES_IN_WAYS, error) && parse_ways(text, sizes, error));
    case SIZES:
        return parsed(begin_sizes(sizes, SIZES_IN_BYTES, error) && parse_sizes(text, sizes, error));
    case 's':
        return parsed(begin_sizes(sizes, SIZE_FIXED, error) &&
                      parse_size("-s", text, sizes->values, error));
    case 'c':
        return parsed(parse_cpus("-c", text, &placement->target, error));
    case 'C':
        return parsed(parse_cpus("-C", text, &placement->pirates, error));
    case 'j':
        well = parse_count("-j", text, 1, MAX_PIRATES, &number, error);
        placement->pirate_count = number;
        return parsed(well);
    case ALLOW_SIBLING:
        placement->allow_sibling = true;
        return 0;
    case CACHE_SIZE:
        return parsed(
            parse_size("--cache-size", text, &placement->geometry.size_bytes, error) &&
            (placement->geometry.size_bytes || fail(error, "--cache-size must be above 0")));
    case CACHE_WAYS:
        well = parse_count("--cache-ways", text, 1, MAX_SIZES, &number, error);
        placement->geometry.ways = number;
        return parsed(well);
    case LINE_SIZE:
        return parsed(parse_line_size(text, &placement->geometry.line_bytes, error));
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* libpfm4 would read a list as its first name alone. */
static error_t add_events(GPtrArray *events, const char *text, bool raw)
{
    g_auto(GStrv) names = g_strsplit(*text ? text : " ", ",", -1);
    for (char **name = names; *name; name++) {
        bool bare_code = raw && g_ascii_isdigit(*g_strstrip(*name));
        g_ptr_array_add(events, g_strconcat(bare_code ? "raw:" : "", g_strstrip(*name), NULL));
    }
    return 0;
}

static error_t parse_counting(int key, char *text, struct settings *settings, GError **error)
{
    static const char *const backends[] = {"hardware", "software", "clock", "auto", NULL};
    int choice = 0;
    bool well;
    switch (key) {
    case WORK:
        settings->work_text = text;
        well = work_parse(text, &settings->work, error);
        settings->counters.work_event =
            settings->work.kind == WORK_EVENT ? settings->work.name : NULL;
        return parsed(well);
    case FUNCTIONS:
        settings->functions = true;
        return 0;
    case COZ:
        settings->coz = true;
        return 0;
    case COUNTERS:
        well = parse_choice("--counters", text, backends, &choice, error);
        settings->counters.backend = choice;
        return parsed(well);
    case 'e':
    case 'r':
        return add_events(settings->counters.target_events, text, key == 'r');
    case 'E':
        return add_events(settings->counters.pirate_events, text, false);
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool parse_period(const char *text, struct sampling *sampling, GError **error)
{
    sampling->period_ns = sampling->instructions = 0;
    sampling->once = false;
    if (!text[strspn(text, G_CSET_DIGITS " ")]) {
        if (!parse_count("--sample-period", text, 0, INT64_MAX, &sampling->instructions, error))
            return false;
        sampling->once = sampling->instructions == 0;
        return true;
    }
    if (!parse_duration("--sample-period", text, NAN, &sampling->period_ns, NULL) ||
        sampling->period_ns < SHORTEST_PERIOD_NS || sampling->period_ns > LONGEST_PERIOD_NS)
        return fail(error,
                    "--sample-period: `%s` is neither a time from 0.1ms to 10s nor a number "
                    "of instructions in plain digits",
                    text);
    return true;
}

static error_t parse_sampling(int key, char *text, struct settings *settings, GError **error)
{
    static const char *const timings[] = {"auto", "single", "batch", "off", NULL};
    struct sampling *sampling = &settings->sampling;
    double hertz = 1;
    int choice = 0;
    bool well;
    switch (key) {
    case SAMPLE_PERIOD:
        return parsed(parse_period(text, sampling, error));
    case SAMPLE_FREQ:
        if (!parse_real("--sample-freq", text, "Hz", 0.1, 10000, &hertz, error))
            return parsed(false);
        sampling->period_ns = llround(1e9 / hertz);
        sampling->instructions = 0;
        sampling->once = false;
        return 0;
    case 'h':
        sampling->settle_given = true;
        return parsed(parse_duration("-h", text, 1e3, &sampling->settle_ns, error) &&
                      (sampling->settle_ns <= LONGEST_PERIOD_NS ||
                       fail(error, "-h: `%s` is over the limit of 10s", text)));
    case KERNEL:
        return parsed(kernel_parse(text, &settings->kernel, error));
    case LOAD_TIMING:
        well = parse_choice("--load-timing", text, timings, &choice, error);
        settings->timing = choice;
        return parsed(well);
    case NO_REFERENCE:
        settings->no_reference = true;
        return 0;
    case SEED:
        settings->seed_given = true;
        return parsed(parse_count("--seed", text, 0, UINT64_MAX, &settings->seed, error));
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t parse_lifetime(int key, char *text, struct settings *settings, GError **error)
{
    uint64_t number = 0;
    bool well;
    switch (key) {
    case 'p':
        well = parse_count("-p", text, 1, INT32_MAX, &number, error);
        settings->pid = (pid_t)number;
        return parsed(well);
    case DELAY:
        return parsed(parse_duration("--delay", text, 1e9, &settings->delay_ns, error));
    case DURATION:
        return parsed(parse_duration("--duration", text, 1e9, &settings->duration_ns, error) &&
                      (settings->duration_ns || fail(error, "--duration must be above 0")));
    case RUNS:
        settings->runs = RUNS_AUTO;
        if (g_ascii_strcasecmp(text, "auto") == 0)
            return 0;
        well = parse_count("--runs", text, 1, MAX_RUNS / 2, &number, error);
        settings->runs = (long)number;
        return parsed(well);
    case BUDGET:
        return parsed(parse_duration("--budget", text, 1e9, &settings->budget_ns, error));
    case WARMUP:
        well = parse_count("--warmup", text, 0, MAX_RUNS / 10, &number, error);
        settings->warmups = number;
        return parsed(well);
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool add_label(GPtrArray *labels, char *text, GError **error)
{
    size_t key_bytes = strcspn(text, "=");
    if (key_bytes == 0 || !text[key_bytes])
        return fail(error, "--label: `%s` is not KEY=VALUE, as in --label=build=fast", text);
    for (size_t i = 0; i < labels->len; i++)
        if (strncmp(labels->pdata[i], text, key_bytes + 1) == 0)
            g_ptr_array_remove_index(labels, i);
    g_ptr_array_add(labels, text);
    return labels->len <= MAX_LABELS ||
           fail(error, "more than %d labels, which is the limit", MAX_LABELS);
}

static error_t parse_plain(int key, char *text, struct settings *settings, GError **error)
{
    const struct {
        int key;
        const char **text;
        bool *flag;
    } plain[] = {
        {SETUP, &settings->setup, NULL},        {PREPARE, &settings->prepare, NULL},
        {CLEANUP, &settings->cleanup, NULL},    {INPUT, &settings->input, NULL},
        {LOG_DIR, &settings->log_folder, NULL}, {'o', &settings->output, NULL},
        {DETACH, NULL, &settings->detach},      {IGNORE_FAILURE, NULL, &settings->ignore_failure},
        {CONTROL, NULL, &settings->control},    {'q', NULL, &settings->quiet},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++) {
        if (plain[i].key != key)
            continue;
        if (plain[i].text)
            *plain[i].text = text;
        if (plain[i].flag)
            *plain[i].flag = true;
        return 0;
    }
    return key == LABEL ? parsed(add_label(settings->labels, text, error)) : ARGP_ERR_UNKNOWN;
}

static bool check_together(const struct settings *settings, GError **error)
{
    bool repeats = (settings->runs != RUNS_UNASKED && settings->runs != 1) || settings->warmups ||
                   settings->control || settings->work.kind == WORK_RUN;
    if (settings->pid && (repeats || settings->input || settings->log_folder || settings->coz))
        return fail(error, "-p measures a process that is already running, once; leave out --runs, "
                           "--warmup, --control, --input, --log-dir, --coz and --work=run");
    if (settings->detach && !settings->duration_ns && !settings->pid)
        return fail(error, "--detach says what follows --duration; give that too");
    if (settings->duration_ns && (settings->work.kind == WORK_RUN || settings->control))
        return fail(error, "--duration cuts runs short, so their times mean nothing; leave out "
                           "either it, or --work=run and --control");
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
    static error_t (*const parsers[])(int, char *, struct settings *, GError **) = {
        parse_placement, parse_counting, parse_sampling, parse_lifetime, parse_plain};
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
    error_t result = ARGP_ERR_UNKNOWN;
    for (size_t i = 0; option->name && result == ARGP_ERR_UNKNOWN && i < G_N_ELEMENTS(parsers); i++)
        result = parsers[i](key, text, &options->settings, options->error);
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
