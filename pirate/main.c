#include "pirate/cli/command.h"
#include "pirate/run/job.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

const char *argp_program_version = "pirate " PIRATE_VERSION;

static const struct command {
    const char *name;
    int (*main)(int argc, char **argv);
} COMMANDS[] = {
    {"record", record_main}, {"report", report_main}, {"plot", plot_main},
    {"export", export_main}, {"dump", dump_main},     {"compare", compare_main},
    {"check", check_main},   {"doctor", doctor_main}, {"pairs", pairs_main},
    {"scan", scan_main},     {"stat", stat_main},
};

int main(int argc, char **argv)
{
    static char title[32] = "pirate";
    const struct command *command = &COMMANDS[0];
    if (argc > 1 && strcmp(argv[1], "help") == 0) {
        argv[1] = "--help";
        for (size_t i = 0; argc > 2 && i < G_N_ELEMENTS(COMMANDS); i++)
            if (strcmp(argv[2], COMMANDS[i].name) == 0) {
                argv[1] = argv[2];
                argv[2] = "--help";
            }
    }
    for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(COMMANDS); i++)
        if (strcmp(argv[1], COMMANDS[i].name) == 0) {
            command = &COMMANDS[i];
            snprintf(title, sizeof title, "pirate %s", command->name);
            argc--;
            argv++;
            break;
        }
    /* A closed standard stream would be the next file opened, and get our messages. */
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDONLY | O_CLOEXEC);
    argv[0] = title;
    argp_err_exit_status = EXIT_BAD_INPUT;
    int status = command->main(argc, argv);
    bool flushed = fflush(stdout) == 0;
    if (flushed && !ferror(stdout))
        return status;
    fprintf(stderr, "pirate: cannot write standard output: %s\n",
            flushed ? "check where it goes, and the space there" : g_strerror(errno));
    bool passes_status_on = command->main == record_main || command->main == stat_main;
    return passes_status_on ? EXIT_OWN_ERROR : EXIT_BAD_INPUT;
}
