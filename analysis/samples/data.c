#include "analysis/samples/data.h"

static void clear_part(void *element)
{
    struct data_part *part = element;
    g_free(part->name);
    g_free(part->mapping);
}

GArray *data_parts_new(void)
{
    GArray *parts = g_array_new(false, true, sizeof(struct data_part));
    g_array_set_clear_func(parts, clear_part);
    return parts;
}

void data_parts_add(GArray *parts, const Name *name)
{
    if (name->kind < NAME__KIND__MAPPING || name->kind > NAME__KIND__RANGE ||
        name->id >= MAX_DATA_NAMES)
        return;
    g_array_set_size(parts, MAX(parts->len, name->id + 1));
    struct data_part *part = &g_array_index(parts, struct data_part, name->id);
    clear_part(part);
    *part =
        (struct data_part){text_from_bytes(name->text),
                           name->kind == NAME__KIND__MAPPING ? NULL : text_from_bytes(name->object),
                           name->kind, (double)name->resident_bytes};
}

static void add_hits(struct data_hits *hits, const uint32_t *ids, const uint64_t *bytes,
                     size_t count, double scale)
{
    if (!hits->bytes)
        hits->bytes = g_array_new(false, true, sizeof(double));
    for (size_t i = 0; i < count; i++) {
        if (ids[i] >= MAX_DATA_NAMES)
            continue;
        g_array_set_size(hits->bytes, MAX(hits->bytes->len, ids[i] + 1));
        g_array_index(hits->bytes, double, ids[i]) += scale * (double)bytes[i];
    }
}

void data_hits_add(struct data_hits *hits, const PerfCtrDump *frame,
                   const struct occupancy_sums *sums)
{
    const Probes *probes = frame->probes;
    const Occupancy *counts = frame->occupancy;
    if (sums->weight > 0 && probes && probes->rounds)
        add_hits(hits, probes->data_ids, probes->data_held_bytes, probes->n_data_ids,
                 sums->weight / probes->rounds);
    else if (sums->weight > 0 && counts)
        add_hits(hits, counts->data_ids, counts->data_hit_bytes, counts->n_data_ids, sums->weight);
}

void data_hits_clear(struct data_hits *hits)
{
    g_clear_pointer(&hits->bytes, g_array_unref);
}
