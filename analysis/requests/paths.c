#include "analysis/requests/paths.h"

#include "base/error.h"

#include <glob.h>
#include <sys/stat.h>

static bool has_file(const GPtrArray *paths, const char *path)
{
    struct stat wanted, each;
    if (stat(path, &wanted) != 0)
        return false;
    for (size_t i = 0; i < paths->len; i++)
        if (stat(paths->pdata[i], &each) == 0 && each.st_dev == wanted.st_dev &&
            each.st_ino == wanted.st_ino)
            return true;
    return false;
}

/* pgbench adds its process number to the prefix that it is given. */
static bool add_paths(const char *pattern, GPtrArray *paths, GError **error)
{
    g_autofree char *numbered = g_strconcat(pattern, ".[0-9]*", NULL);
    glob_t found = {0};
    bool exists = g_file_test(pattern, G_FILE_TEST_EXISTS);
    bool any = exists || glob(pattern, GLOB_TILDE, NULL, &found) == 0 ||
               glob(numbered, GLOB_TILDE, NULL, &found) == 0;
    for (size_t i = 0; i < (exists ? 1 : found.gl_pathc); i++) {
        const char *path = exists ? pattern : found.gl_pathv[i];
        if (!has_file(paths, path))
            g_ptr_array_add(paths, g_strdup(path));
    }
    globfree(&found);
    return any || fail(error, "--requests: there is no log %s; check its name and folder", pattern);
}

GPtrArray *find_log_paths(const struct log_options *options, GError **error)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < options->count; i++)
        if (!add_paths(options->patterns[i], paths, error))
            error = NULL;
    return paths;
}

bool check_output_is_no_log(const struct log_options *options, const char *path, GError **error)
{
    g_autoptr(GPtrArray) paths = find_log_paths(options, NULL);
    return !path || !g_file_test(path, G_FILE_TEST_IS_REGULAR) || !has_file(paths, path) ||
           fail(error, "%s is a log of requests, and would be lost; choose another name for -o",
                path);
}
