#include "pirate/run/coz.h"

#include <string.h>

bool is_marked_for_coz(const char *program)
{
    static const char HOOK[] = "_coz_get_counter";
    const size_t MOST_SEARCHED_BYTES = 256 << 20;
    g_autofree char *path = g_find_program_in_path(program);
    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, false, NULL) : NULL;
    size_t length = file ? MIN(g_mapped_file_get_length(file), MOST_SEARCHED_BYTES) : 0;
    return length && memmem(g_mapped_file_get_contents(file), length, HOOK, strlen(HOOK));
}

char *find_coz_library(GError **error)
{
    /* From this program's folder: once installed, and in the build tree. */
    static const char *const FOLDERS[] = {PIRATE_LIBRARY_FOLDER, "../target"};
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *here = g_path_get_dirname(self ? self : ".");
    for (size_t i = 0; i < G_N_ELEMENTS(FOLDERS); i++) {
        g_autofree char *folder = g_canonicalize_filename(FOLDERS[i], here);
        g_autofree char *path = g_build_filename(folder, "libpirate-coz.so", NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    fail(error, "Coz progress points need libpirate-coz.so, which is not beside this program; "
                "install pirate with `meson install`");
    return NULL;
}
