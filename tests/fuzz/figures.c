/* Any output of a program, through the reader of its figure and the search for one. */
#include "analysis/samples/work.h"
#include "pirate/figures/numbers.h"
#include "pirate/figures/suggestion.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const patterns[] = {"(.*)", "([0-9.,]+)", ",(\\d+),", "\\d \\S+", "(a)?\\d"};
    g_autofree char *output = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    g_autoptr(GRegex) pattern = figure_pattern(patterns[size % G_N_ELEMENTS(patterns)], NULL);
    struct printed_number number;
    bool matched;
    g_assert(!find_figure(pattern, output, &matched, &number, NULL) || number.value > 0);
    PrintedNumbers *numbers = printed_numbers_new();
    g_autofree char *other = g_strdelimit(g_strdup(output), "12", '9');
    for (int run = 0; run < 4; run++)
        printed_numbers_add(numbers, cache_taken(run % 2), run % 2 ? other : output);
    g_autofree char *work = suggest_figure(numbers);
    g_assert(!work || work_parse(work, &(struct work_request){0}, NULL));
    printed_numbers_free(numbers);
    return 0;
}
