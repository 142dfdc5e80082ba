#include "analysis/show/report/report.h"
#include "pirate/cli/command.h"
#include "pirate/run/job.h"
#include "pirate/watch/session.h"

#include <unistd.h>

enum { KEY_PROBE = 0x100 };

struct arguments {
    struct watch_request request;
    const char *output;
    bool json;
    GError *error;
};

static const struct argp_option OPTIONS[] = {
    {"pid", 'p', "PID,...", 0, "Watch running processes, each with its descendants", 0},
    {"interval", 'I', "TIME", 0, "Between lines (default 1s; a bare number is in ms)", 0},
    {"probe", KEY_PROBE, "HOW", 0,
     "auto, inside or outside. Misses need inside, which auto takes only for a command", 0},
    {"json", FORM_JSON, NULL, 0, "JSON lines, even on a terminal", 0},
    {"output", 'o', "FILE", 0, "Write JSON lines there", 0},
    {0},
};

static bool parse_pids(const char *text, struct watch_request *request, GError **error)
{
    g_auto(GStrv) words = g_strsplit(*text ? text : " ", ",", -1);
    for (char **word = words; *word; word++) {
        uint64_t pid;
        if (request->pid_count == MOST_WATCHED)
            return fail(error, "--pid: more than %d processes; name their parent", MOST_WATCHED);
        if (!parse_count("--pid", *word, 1, INT32_MAX, &pid, error))
            return false;
        request->pids[request->pid_count++] = (pid_t)pid;
    }
    return true;
}

static bool parse_interval(const char *text, uint64_t *ns, GError **error)
{
    const uint64_t SHORTEST_NS = 100000000;
    return parse_duration("--interval", text, 1e6, ns, error) &&
           (*ns >= SHORTEST_NS ||
            fail(error, "--interval: `%s` holds too few probes; give 100ms or more", text));
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    static const char *const probes[] = {"auto", "inside", "outside", NULL};
    struct arguments *arguments = state->input;
    struct watch_request *request = &arguments->request;
    int choice;
    switch (key) {
    case 'p':
        return parsed(parse_pids(text, request, &arguments->error));
    case 'I':
        return parsed(parse_interval(text, &request->interval_ns, &arguments->error));
    case KEY_PROBE:
        if (!parse_choice("--probe", text, probes, &choice, &arguments->error))
            return parsed(false);
        request->probe = choice;
        return 0;
    case FORM_JSON:
        arguments->json = true;
        return 0;
    case 'o':
        arguments->output = text;
        return 0;
    case ARGP_KEY_ARG:
        request->command = state->argv + state->next - 1;
        state->next = state->argc;
        return 0;
    case ARGP_KEY_END:
        return parsed(!request->command != !request->pid_count ||
                      fail(&arguments->error, "give either a command or -p PID"));
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

int stat_main(int argc, char **argv)
{
    static const struct argp argp = {
        OPTIONS, parse, "[--] COMMAND [ARG...]\n-p PID,...",
        "Show how much cache a program holds and how often it misses, as it runs. Nothing is "
        "pinned, and no cache is taken.\vA terminal gets a table, and anything else JSON lines. "
        "While those go to standard output, the command's own goes to standard error."};
    struct arguments arguments = {.request.interval_ns = 1000000000};
    g_autoptr(GError) error = NULL;
    g_autoptr(Findings) findings = findings_new();
    argp_err_exit_status = EXIT_OWN_ERROR;
    if (argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &arguments) != 0) {
        error = arguments.error;
        return error ? complain(error, EXIT_OWN_ERROR) : EXIT_OWN_ERROR;
    }
    FILE *out = arguments.output ? fopen(arguments.output, "we") : stdout;
    if (!out) {
        system_error(&error, "cannot write %s", arguments.output);
        return complain(error, EXIT_OWN_ERROR);
    }
    /* A command may print between the rows, so only those of other processes are drawn over. */
    struct display display = {out, arguments.json || !isatty(fileno(out)),
                              !arguments.request.command && is_smart_terminal(out)};
    int status = watch_and_show(&arguments.request, &display, findings, &error);
    print_warnings(findings, stderr, style_of(stderr));
    if (out != stdout && (ferror(out) | fclose(out)) && !error) {
        fail(&error, "cannot write all of %s; check the space there", arguments.output);
        status = EXIT_OWN_ERROR;
    }
    return error ? complain(error, status) : status;
}
