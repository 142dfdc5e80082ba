#include "pirate/options/record_values.h"

#include "pirate/options/log_options.h"
#include "pirate/options/units.h"

#include <math.h>
#include <string.h>

enum { MAX_LABELS = 256 };

static const uint64_t SHORTEST_PERIOD_NS = 100000, LONGEST_PERIOD_NS = 10000000000;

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

bool add_neighbour(struct settings *settings, char *command, GError **error)
{
    if (!command[strspn(command, " \t\n")])
        return fail(error,
                    "a neighbour's command is empty; give it in quotes, as in './other -n 5'");
    for (size_t i = 0; i < settings->neighbour_count; i++)
        if (strcmp(settings->neighbours[i], command) == 0)
            return fail(error,
                        "`%s` is named twice; name it once, or as 'A & A & wait' for two copies",
                        command);
    if (settings->neighbour_count == MAX_NEIGHBOURS)
        return fail(error, "more than %d neighbours, which is the limit", MAX_NEIGHBOURS);
    settings->neighbours[settings->neighbour_count++] = command;
    return true;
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
    case PRESSURE:
        return parsed(parse_choices("--pressure", text,
                                    (const char *[]){"cache", "bandwidth", NULL},
                                    &settings->pressures, error));
    case WITH:
        return parsed(add_neighbour(settings, text, error));
    case 'c':
        placement->all_cpus = g_ascii_strcasecmp(text, "all") == 0;
        if (placement->all_cpus)
            CPU_ZERO(&placement->target);
        return parsed(placement->all_cpus || parse_cpus("-c", text, &placement->target, error));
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
    case ALLOCATIONS:
        settings->allocations = true;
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
    static const char *const probes[] = {"auto", "inside", "outside", "off", NULL};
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
    case PROBE:
        well = parse_choice("--probe", text, probes, &choice, error);
        settings->probe = choice;
        return parsed(well);
    case NO_OCCUPANCY:
        settings->probe = PROBE_OFF;
        return 0;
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
        settings->budget_given = true;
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
        {CLIENT, &settings->client, NULL},
        {SETUP, &settings->setup, NULL},
        {PREPARE, &settings->prepare, NULL},
        {CLEANUP, &settings->cleanup, NULL},
        {INPUT, &settings->input, NULL},
        {LOG_DIR, &settings->log_folder, NULL},
        {'o', &settings->output, NULL},
        {DETACH, NULL, &settings->detach},
        {IGNORE_FAILURE, NULL, &settings->ignore_failure},
        {CONTROL, NULL, &settings->control},
        {'q', NULL, &settings->quiet},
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
    return key == LABEL ? parsed(add_label(settings->labels, text, error))
                        : set_log_option(key, text, &settings->logs, error);
}

error_t set_record_option(int key, char *text, struct settings *settings, GError **error)
{
    static error_t (*const parsers[])(int, char *, struct settings *, GError **) = {
        parse_placement, parse_counting, parse_sampling, parse_lifetime, parse_plain};
    error_t result = ARGP_ERR_UNKNOWN;
    for (size_t i = 0; result == ARGP_ERR_UNKNOWN && i < G_N_ELEMENTS(parsers); i++)
        result = parsers[i](key, text, settings, error);
    return result;
}
