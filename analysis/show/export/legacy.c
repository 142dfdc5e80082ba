/* As the original converter did, this sums every frame, whatever its evidence. */
#include "analysis/show/export/export.h"
#include "base/text.h"

#include <inttypes.h>

struct conversion {
    const struct legacy_style *style;
    FILE *out;
    size_t width;
    GTree *sums; /* by the target's size: `width` counts */
};

static void print_counters(FILE *out, const char *owner, PerfCtrInfo *const *counters, size_t count,
                           size_t *column)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = text_printable(counters[i]->name);
        fprintf(out, "# %zu: %s %s\n", ++*column, owner, name);
    }
}

static void print_header(const PerfHeader *header, FILE *out)
{
    const PerfHeader__PirateSetup *pirates = header->p_setup;
    g_autofree char *command = text_printable(header->t_setup->command);
    size_t column = 1;
    fprintf(out, "# Command: %s\n# Cache: %u bytes, %u ways\n# 1: Target cache size\n", command,
            pirates->cache_size, pirates->ways);
    print_counters(out, "Target", header->t_setup->ctr, header->t_setup->n_ctr, &column);
    for (unsigned i = 0; i < pirates->n_pirates; i++) {
        g_autofree char *owner = g_strdup_printf("Pirate %u", i);
        print_counters(out, owner, pirates->ctr, pirates->n_ctr, &column);
    }
}

static gboolean print_line(void *size, void *counts, void *context)
{
    const struct conversion *conversion = context;
    fprintf(conversion->out, "%u", GPOINTER_TO_UINT(size));
    for (size_t i = 0; i < conversion->width; i++)
        fprintf(conversion->out, "%s%" PRIu64, conversion->style->separator,
                ((uint64_t *)counts)[i]);
    fputc('\n', conversion->out);
    return false;
}

static bool add_frame(const PerfCtrDump *frame, void *context, GError **error)
{
    struct conversion *conversion = context;
    if (!is_of_the_cache(frame))
        return true;
    void *size = GUINT_TO_POINTER(frame->t_sample->size);
    uint64_t *sums = g_tree_lookup(conversion->sums, size);
    if (!sums && g_tree_nnodes(conversion->sums) == MAX_SIZES)
        return fail(error, "more than %d sizes, which is the limit", MAX_SIZES);
    if (!sums)
        g_tree_insert(conversion->sums, size, sums = g_new0(uint64_t, conversion->width + 1));
    for (size_t part = 0, at = 0; part <= frame->n_p_sample; part++) {
        const PerfCtrSample *sample = part ? frame->p_sample[part - 1] : frame->t_sample;
        for (size_t i = 0; i < sample->n_ctr; i++)
            sums[at++] += sample->ctr[i];
    }
    if (conversion->style->no_aggregate && frame_is_measurement(frame))
        print_line(size, sums, conversion);
    if (conversion->style->no_aggregate)
        g_tree_remove(conversion->sums, size);
    return true;
}

static int by_size(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    return (GPOINTER_TO_UINT(left) > GPOINTER_TO_UINT(right)) -
           (GPOINTER_TO_UINT(left) < GPOINTER_TO_UINT(right));
}

bool print_legacy(Reader *reader, const struct legacy_style *style, FILE *out, GError **error)
{
    const PerfHeader *header = reader_header(reader);
    g_autoptr(GTree) sums = g_tree_new_full(by_size, NULL, NULL, g_free);
    struct conversion conversion = {
        style, out, header->t_setup->n_ctr + header->p_setup->n_pirates * header->p_setup->n_ctr,
        sums};
    if (!style->no_header)
        print_header(header, out);
    if (!reader_each(reader, add_frame, &conversion, error))
        return false;
    g_tree_foreach(sums, print_line, &conversion);
    return true;
}
