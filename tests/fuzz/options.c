/* Any command line, one word a line, through the option parsers to a plan of sizes. */
#include "base/text.h"
#include "pirate/options/parameters.h"
#include "pirate/options/record_options.h"
#include "pirate/options/units.h"
#include "pirate/recording/output.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void plan(const struct settings *settings)
{
    const struct geometry cache = {32 << 20, settings->placement.geometry.ways, 64};
    struct sizes sizes;
    if (plan_sizes(&settings->sizes, &cache, &sizes, NULL))
        g_assert(sizes.count > 0 && largest_size(&sizes) < cache.size_bytes);
    g_free(command_with_cpus(settings, "1", NULL));
    g_free(numbered_path(settings->output ? settings->output : "", 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text =
        g_strdup_printf("pirate\n%.*s", (int)size, size ? (const char *)data : "");
    g_auto(GStrv) words = g_strsplit(text, "\n", -1);
    g_autoptr(GError) error = NULL;
    struct record_options options = {.error = &error};
    if (argp_parse(&RECORD_ARGP, (int)g_strv_length(words), words, ARGP_IN_ORDER | ARGP_SILENT,
                   NULL, &options) == 0)
        plan(&options.settings);
    record_options_clear(&options);

    g_strfreev(parse_value_list(words[1], NULL));
    g_free(fill_in(words[1], words + 2));
    if (words[2])
        g_strfreev(parse_value_range(words[1], words[2], words[3], 16, NULL));

    double share;
    g_assert(!parse_percentage("", words[1], &share, NULL) || share >= 0);
    g_autofree char *shown = text_shortened(words[1], 20);
    g_assert(g_utf8_validate(shown, -1, NULL) && g_utf8_strlen(shown, -1) <= 20);
    return 0;
}
