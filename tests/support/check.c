#include "tests/support/check.h"

#include <ftw.h>

static char *scratch;

void check_between(double value, double least, double most, const char *what, const char *file,
                   int line)
{
    g_autofree char *text =
        g_strdup_printf("%s is %.9g, not in [%.9g, %.9g]", what, value, least, most);
    CU_assertImplementation(value >= least && value <= most, line, text, file, "", CU_FALSE);
}

void check_has(const char *text, const char *part, const char *file, int line)
{
    g_autofree char *message = g_strdup_printf("`%s` lacks `%s`", text ? text : "(nothing)", part);
    CU_assertImplementation(text && strstr(text, part), line, message, file, "", CU_FALSE);
}

const char *scratch_path(const char *name)
{
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    return g_intern_string(path);
}

const char *scratch_file(const char *name, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(scratch_path(name));
    g_mkdir_with_parents(folder, 0700);
    CU_ASSERT(g_file_set_contents(scratch_path(name), text, -1, NULL));
    return scratch_path(name);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *walk)
{
    return remove(path);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    CU_SuiteInfo suites[] = {{argv[0], NULL, NULL, NULL, NULL, TESTS}, CU_SUITE_INFO_NULL};
    scratch = g_dir_make_tmp("pirate-test-XXXXXX", NULL);
    if (!scratch || CU_initialize_registry() != CUE_SUCCESS ||
        CU_register_suites(suites) != CUE_SUCCESS)
        return 2;
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    bool failed = CU_get_number_of_failures() > 0;
    CU_cleanup_registry();
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_free(scratch);
    return failed;
}
