/* Any bytes as a function's name, and as the table of a file's functions. */
#include "base/code_name.h"
#include "target/symbols/unwind_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t room = 2 + size % 50;
    g_autofree char *name = g_strndup(size ? (const char *)data : "", size);
    g_autofree char *shown = code_name_shortened(name, room);
    g_assert(g_utf8_validate(shown, -1, NULL) && (size_t)g_utf8_strlen(shown, -1) <= room);
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(uint64_t));
    read_function_starts(data, size, size, starts);
    g_assert(starts->len <= size / 8);
    return 0;
}
