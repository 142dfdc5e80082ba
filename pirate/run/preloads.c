#include "pirate/run/preloads.h"

#include "target/preload/allocation_table.h"

#include <string.h>

static bool is_marked_for_coz(const char *program)
{
    static const char HOOK[] = "_coz_get_counter";
    const size_t MOST_SEARCHED_BYTES = 256 << 20;
    g_autofree char *path = g_find_program_in_path(program);
    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, false, NULL) : NULL;
    size_t length = file ? MIN(g_mapped_file_get_length(file), MOST_SEARCHED_BYTES) : 0;
    return length && memmem(g_mapped_file_get_contents(file), length, HOOK, strlen(HOOK));
}

static char *find_library(const char *name, const char *need, GError **error)
{
    /* From this program's folder: once installed, and in the build tree. */
    static const char *const FOLDERS[] = {PIRATE_LIBRARY_FOLDER, "../target"};
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *here = g_path_get_dirname(self ? self : ".");
    for (size_t i = 0; i < G_N_ELEMENTS(FOLDERS); i++) {
        g_autofree char *folder = g_canonicalize_filename(FOLDERS[i], here);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    fail(error, "%s %s, which is not beside this program; install pirate with `meson install`",
         need, name);
    return NULL;
}

static bool append_library(GString *list, const char *name, const char *need, GError **error)
{
    g_autofree char *path = find_library(name, need, error);
    if (!path)
        return false;
    if (strpbrk(path, " :"))
        return fail(error,
                    "%s %s, and the loader takes no path with a space or a colon; install pirate "
                    "somewhere else",
                    need, path);
    g_string_append_printf(list, "%s%s", list->len ? ":" : "", path);
    return true;
}

char *find_preloads(const struct settings *settings, const char *program, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    if (settings->allocations &&
        !append_library(list, ALLOCATION_LIBRARY, "--allocations needs", error))
        return NULL;
    if ((settings->coz || is_marked_for_coz(program)) &&
        !append_library(list, "libpirate-coz.so", "Coz progress points need", error))
        return NULL;
    return g_strdup(list->str);
}
