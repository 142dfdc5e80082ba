#include "pirate/cli/lookup.h"

#include "base/error.h"
#include "pirate/run/job.h"

#include <string.h>

/* But for one letter that is wrong, missing or extra, or two that are exchanged. */
static bool is_nearly(const char *a, const char *b)
{
    for (; *a && *a == *b; b++)
        a++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= 1;
    return !strcmp(a + 1, b + 1) || !strcmp(a + 1, b) || !strcmp(a, b + 1) ||
           (a[0] == b[1] && a[1] == b[0] && !strcmp(a + 2, b + 2));
}

static const char *own_command_like(const char *word)
{
    static const char *const names[] = {"record",  "report", "plot",  "export", "dump",
                                        "compare", "pairs",  "check", "doctor"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (is_nearly(word, names[i]))
            return names[i];
    return NULL;
}

int check_command(const struct settings *settings, char *const *argv, GError **error)
{
    g_autofree char *found = g_find_program_in_path(argv[0]);
    if (found || settings->setup || settings->prepare) /* a hook may yet build it */
        return 0;
    bool exists = g_file_test(argv[0], G_FILE_TEST_EXISTS);
    if (exists && strchr(argv[0], '/')) {
        fail(error, "cannot run %s: it is not an executable file; check its permissions", argv[0]);
        return EXIT_CANNOT_RUN;
    }
    if (g_file_test(argv[0], G_FILE_TEST_IS_EXECUTABLE))
        fail(error, "%s: command not found; for the file in this folder, write ./%s", argv[0],
             argv[0]);
    else if (own_command_like(argv[0]))
        fail(error,
             "%s: command not found; for pirate's own, write `pirate %s` first, and its options "
             "after it",
             argv[0], own_command_like(argv[0]));
    else if (g_regex_match_simple("^\\w+=", argv[0], G_REGEX_RAW, 0))
        fail(error, "%s: command not found; set a variable before `pirate`, or put `env` before it",
             argv[0]);
    else if (strchr(argv[0], ' '))
        fail(error, "%s: command not found; leave out the quotes, or run it with sh -c", argv[0]);
    else
        fail(error, "%s: command not found; check its name, or see `pirate --help`", argv[0]);
    return EXIT_NOT_FOUND;
}
