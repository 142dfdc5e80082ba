#include "pirate/cli/record.h"

#include "analysis/show/report/causes_report.h"
#include "analysis/show/report/data_report.h"
#include "analysis/show/report/functions_report.h"
#include "analysis/show/report/report.h"
#include "base/staged_file.h"
#include "base/text.h"
#include "pirate/cli/command.h"
#include "pirate/cli/lookup.h"
#include "pirate/options/record_options.h"
#include "pirate/run/console.h"
#include "pirate/run/driver.h"
#include "pirate/run/next_step.h"

#include <string.h>

enum { KEY_DRY_RUN = 0x200, KEY_JSON };

struct arguments {
    struct record_options record;
    char **argv;
    bool dry_run, json;
    GError *error;
};

static const struct argp_option OPTIONS[] = {
    {"dry-run", KEY_DRY_RUN, NULL, 0, "Print the plan, and run nothing", 9},
    {"json", KEY_JSON, NULL, 0, "With --dry-run: as JSON", 9},
    {0},
};

static const char HELP[] =
    "Measure how much slower a program gets as it loses shared cache.\v"
    "Other commands, each with its own --help:\n"
    "  pirate report FILE...     the table and the verdict again, or a ranked suite\n"
    "  pirate plot FILE...       in the terminal, or as SVG, PNG, PDF or HTML\n"
    "  pirate export FILE...     as CSV, JSON Lines or SQLite\n"
    "  pirate dump FILE          every frame\n"
    "  pirate compare A B        did a change make it more dependent on cache?\n"
    "  pirate pairs A B...       which programs can share a cache?\n"
    "  pirate scan -L N A,B CMD  which value of a parameter is best, alone and crowded?\n"
    "  pirate stat COMMAND       the cache that it holds and its misses, as it runs\n"
    "  pirate check FILE...      hold recordings to budgets\n"
    "  pirate doctor             what this machine can measure\n\n"
    "Try: pirate -w 4 -- pirate-bench random";

static bool check_output(const char *path, GError **error)
{
    static const char *const results[] = {"html", "svg",  "png",   "pdf",
                                          "csv",  "json", "jsonl", "db"};
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++)
        if (has_extension(path, results[i]))
            return fail(error,
                        "-o names the recording, which is no .%s file; record to FILE.pb, then use "
                        "`pirate plot` or `pirate export`",
                        results[i]);
    return true;
}

static bool check_arguments(struct arguments *arguments)
{
    GError **error = &arguments->error;
    pid_t pid = arguments->record.settings.pid;
    if (arguments->json && !arguments->dry_run)
        return fail(error,
                    "--json goes with --dry-run; for results, use `pirate report FILE --json`");
    if (!check_output(arguments->record.settings.output, error))
        return false;
    if (pid && arguments->argv)
        return fail(error, "give either -p or a command, not both");
    return pid || arguments->argv || arguments->dry_run ||
           fail(error,
                "name a command to measure, as in `pirate -w 4 -- ./bench`; see `pirate --help`");
}

static error_t parse(int key, G_GNUC_UNUSED char *text, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        arguments->record.error = &arguments->error;
        state->child_inputs[0] = &arguments->record;
        return 0;
    case KEY_DRY_RUN:
        arguments->dry_run = true;
        return 0;
    case KEY_JSON:
        arguments->json = true;
        return 0;
    case ARGP_KEY_ARG:
        arguments->argv = &state->argv[state->next - 1];
        state->next = state->argc;
        return 0;
    case ARGP_KEY_END:
        return parsed(check_arguments(arguments));
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static char *describe_plan(const Rig *rig)
{
    const struct placement *placement = &rig->placement;
    g_autofree char *target = cpus_text(&placement->target);
    g_autofree char *pirates = cpus_text(&placement->pirates);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "target on CPU %s, pirate%s on CPU %s, taking ", target,
                    CPU_COUNT(&placement->pirates) > 1 ? "s" : "", pirates);
    size_t neighbours = rig->settings->neighbour_count, listed_from = text->len;
    if (rig->sizes.count > 1)
        g_string_append_printf(text, "%zu sizes from 0 to ", rig->sizes.count);
    if (presses_on(rig->settings, RESOURCE_CACHE))
        g_string_append_printf(text, "%s of %s", text_bytes(largest_size(&rig->sizes)).text,
                               text_bytes((double)placement->cache.size_bytes).text);
    if (presses_on(rig->settings, RESOURCE_BANDWIDTH))
        g_string_append_printf(text, "%smemory bandwidth", text->len > listed_from ? ", and " : "");
    if (neighbours)
        g_string_append_printf(text, "%sturns with %zu neighbour%s",
                               text->len > listed_from ? ", and " : "", neighbours,
                               neighbours > 1 ? "s" : "");
    g_autofree char *client = cpus_text(&placement->client);
    if (rig->settings->client)
        g_string_append_printf(text, "; client on CPU %s", client);
    return g_string_free(text, false);
}

static void warn_of_the_plan(const Rig *rig)
{
    g_autoptr(Findings) findings = rig_findings(rig);
    print_warnings(findings, stderr, style_of(stderr));
}

void announce(const Job *job)
{
    g_autofree char *plan = describe_plan(job->rig);
    job_say(job, "%s", plan);
    if (!job->rig->settings->quiet)
        warn_of_the_plan(job->rig);
}

static json_t *numbers_json(const uint32_t *numbers, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(numbers[i]));
    return list;
}

static json_t *cpus_json(const cpu_set_t *cpus)
{
    uint32_t list[CPU_SETSIZE];
    return numbers_json(list, cpus_list(cpus, list));
}

static int dry_run(const Rig *rig, bool json)
{
    const struct placement *placement = &rig->placement;
    const struct geometry *cache = &placement->cache;
    warn_of_the_plan(rig);
    if (json) {
        json_print(stdout,
                   json_pack("{so so so so so sb}", "target_cpus", cpus_json(&placement->target),
                             "client_cpus", cpus_json(&placement->client), "pirate_cpus",
                             cpus_json(&placement->pirates), "cache",
                             cache_json(cache->size_bytes, cache->ways, cache->line_bytes),
                             "sizes_bytes", numbers_json(rig->sizes.bytes, rig->sizes.count),
                             "sibling", placement->sibling),
                   true);
        return 0;
    }
    g_autofree char *plan = describe_plan(rig);
    printf("%s\nsizes:", plan);
    for (size_t i = 0; i < rig->sizes.count; i++)
        printf("%s %s", i ? "," : "", text_bytes(rig->sizes.bytes[i]).text);
    puts(rig->settings->sizes.kind == SIZES_DEFAULT && rig->sizes.count > 1
             ? "\nA real run fits these to what the pirates can hold."
             : "");
    return 0;
}

/* When the CPUs that were given do not exist here, the tool's own choice is the correction. */
static void suggest_cpus(const struct arguments *arguments)
{
    const struct settings *given = &arguments->record.settings;
    g_autoptr(Topology) topology = topology_load(NULL);
    g_autofree struct settings *chosen = g_memdup2(given, sizeof *given);
    cpu_set_t named;
    CPU_OR(&named, &given->placement.target, &given->placement.pirates);
    if (!topology || CPU_COUNT(&named) == 0)
        return;
    CPU_ZERO(&chosen->placement.target);
    CPU_ZERO(&chosen->placement.pirates);
    g_autoptr(Rig) rig = rig_plan(chosen, NULL);
    if (!rig)
        return;
    g_autofree char *cpus = cpus_text(&rig->placement.target);
    g_autofree char *command = command_with_cpus(given, cpus, arguments->argv);
    fprintf(stderr, "This works here: %s\n", command);
}

static void print_results(const Job *job)
{
    const Recording *recording = job->recording;
    bool kept = !recording->write_error && g_file_test(recording->path, G_FILE_TEST_IS_REGULAR);
    /* Functions and requests take more than the one pass that the live tally is. */
    Curve *stored = kept && (job->functions || job->rig->settings->logs.count)
                        ? curve_open(recording->path, &(struct analysis_options){0}, NULL)
                        : NULL;
    g_autoptr(Assessment) assessment =
        assess(stored ? stored : curve_from_tally(recording->tally, recording->path, false));
    fputc('\n', stderr);
    report_print(assessment, stderr, style_of(stderr));
    g_autoptr(Ranking) ranking = stored && job->functions ? rank_functions(stored, NULL) : NULL;
    if (ranking)
        ranking_print(ranking, stderr, style_of(stderr));
    g_autoptr(DataRanking) data = job->sites ? rank_data(assessment->curve) : NULL;
    if (data)
        data_print(data, stderr, style_of(stderr));
    if (data && assessment->verdict == VERDICT_SENSITIVE)
        causes_print(assessment->curve, stderr, style_of(stderr));
    g_autoptr(GString) path = g_string_new(NULL);
    text_append_shell_word(path, recording->path);
    if (kept)
        fprintf(stderr, "\nRecorded in %s\n", path->str);
}

static void offer_to_enter(struct settings *settings, Rig *rig)
{
    if (settings->pid && settings->probe == PROBE_AUTO && !settings->quiet &&
        user_agrees("Probe the process from inside? That adds its misses and a surer working set, "
                    "and needs no measure of its work. One of its threads is stopped for about a "
                    "millisecond. --probe=inside or --probe=outside skips this question.",
                    &rig->signals))
        settings->probe = PROBE_INSIDE;
}

static int record(struct arguments *arguments)
{
    const struct settings *settings = &arguments->record.settings;
    GError **error = &arguments->error;
    g_autoptr(Rig) rig = rig_plan(settings, error);
    if (!rig) {
        complain(*error, 0);
        suggest_cpus(arguments);
        return EXIT_OWN_ERROR;
    }
    if (arguments->dry_run)
        return dry_run(rig, arguments->json);
    int status = arguments->argv ? check_command(settings, arguments->argv, error) : 0;
    if (status)
        return complain(*error, status);
    g_autoptr(Job) job = rig_start(rig, error)
                             ? job_open(rig, settings, arguments->argv,
                                        settings->output ? settings->output : "pirate.pb", error)
                             : NULL;
    if (!job)
        return complain(*error, EXIT_OWN_ERROR);
    announce(job);
    offer_to_enter(&arguments->record.settings, rig);
    drive_jobs(&job, 1, (struct question){0});
    job_close(job);
    if (!settings->quiet && (job->recording->tally->measurements || !job->error))
        print_results(job);
    else if (job->cause == END__CAUSE__FAILED && !job->error && job_last_notice(job) &&
             (job->runs > 1 || settings->warmups || repeats_were_asked_for(settings)))
        print_paragraph(stderr, false, TONE_PLAIN, "pirate: ", job_last_notice(job));
    return job->error ? complain(job->error, job->status) : job->status;
}

int record_main(int argc, char **argv)
{
    static const struct argp_child children[] = {{.argp = &RECORD_ARGP}, {0}};
    static const struct argp argp = {OPTIONS, parse, "[--] COMMAND [ARG...]\n-p PID", HELP,
                                     .children = children};
    struct arguments arguments = {0};
    argp_err_exit_status = EXIT_OWN_ERROR;
    int status = parse_arguments(&argp, argc, argv, &arguments, &arguments.error)
                     ? record(&arguments)
                     : EXIT_OWN_ERROR;
    record_options_clear(&arguments.record);
    g_clear_error(&arguments.error);
    return status;
}
