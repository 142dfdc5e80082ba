/* The commands, and what they share. Only they print errors and choose exit statuses. */
#pragma once

#include "analysis/assess/assessment.h"
#include "analysis/requests/options.h"
#include "base/printing.h"
#include "pirate/options/units.h"

#include <argp.h>
#include <stdio.h>

enum { EXIT_REGRESSION = 1, EXIT_BAD_INPUT = 2 };

int record_main(int argc, char **argv);
int report_main(int argc, char **argv);
int plot_main(int argc, char **argv);
int export_main(int argc, char **argv);
int dump_main(int argc, char **argv);
int compare_main(int argc, char **argv);
int pairs_main(int argc, char **argv);
int scan_main(int argc, char **argv);
int stat_main(int argc, char **argv);
int check_main(int argc, char **argv);
int doctor_main(int argc, char **argv);

/* Prints the error, and returns the status. */
int complain(const GError *error, int status);

/* Sets the error, and returns EXIT_BAD_INPUT. */
int misuse(GError **error, const char *message);

bool wants_colour(FILE *stream);
enum style style_of(FILE *stream);

/* The forms of output. The last two are also the keys of their options. */
enum form { FORM_TEXT, FORM_JSON = 0x280, FORM_MARKDOWN };
#define FORM_OPTIONS                                                                               \
    {"json", FORM_JSON, NULL, 0, "As JSON", 0},                                                    \
    {                                                                                              \
        "markdown", FORM_MARKDOWN, NULL, 0, "As Markdown, for a pull request or a wiki", 0         \
    }

/* For argp: ARGP_ERR_UNKNOWN for any other key. */
error_t choose_form(int key, enum form *form, GError **error);
enum style style_in(enum form form);

/* What the commands that read recordings have in common. */
struct inputs {
    GPtrArray *files;
    struct analysis_options analysis;
    struct log_options logs;
    bool each_region; /* --region with no name */
    GError *error;
};

/* Children for argp, whose input is a struct inputs: FILE..., and --work with --region. */
extern const struct argp FILES_ARGP, ANALYSIS_ARGP;
extern const struct argp_child FILES_AND_ANALYSIS[];

/* Parses, and complains of any error. `error` is where the parsers leave theirs. */
bool parse_arguments(const struct argp *argp, int argc, char **argv, void *input, GError **error);

/* The whole of such a command: parses into `arguments`, which begin with a struct inputs, and
 * runs. `run` returns an exit status, or sets the error. */
int run_on_files(const struct argp *argp, int argc, char **argv, struct inputs *arguments,
                 int (*run)(const void *arguments, GError **error));

/* For such a command's own parser: gives its children their input. */
void share_inputs(int key, struct argp_state *state);

/* An assessment of each file, or for each region of each. An array that owns them, or NULL. */
GPtrArray *assess_inputs(const struct inputs *inputs, bool warn_of_cuts, GError **error);

/* The same for recordings that were just made, each by the work that it was recorded with. */
GPtrArray *assess_recordings(char *const *paths, GError **error);

/* Says on standard error that a file is cut short, if it is. */
void warn_if_cut(const char *name, bool cut);
