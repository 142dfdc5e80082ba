/* Any output of a program, through the reader of its figure. */
#include "analysis/samples/work.h"
#include "pirate/figures/numbers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const patterns[] = {"(.*)", "([0-9.,]+)", ",(\\d+),", "\\d \\S+", "(a)?\\d"};
    g_autofree char *output = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    g_autoptr(GRegex) pattern = figure_pattern(patterns[size % G_N_ELEMENTS(patterns)], NULL);
    struct printed_number number;
    bool matched;
    g_assert(!find_figure(pattern, output, &matched, &number, NULL) || number.value > 0);
    return 0;
}
