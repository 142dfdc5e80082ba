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

static void add_hits(struct data_hits *hits, const Occupancy *occupancy)
{
    double probes = (double)occupancy->strata[0]->probes + occupancy->strata[1]->probes;
    hits->probes += probes;
    if (!hits->bytes)
        hits->bytes = g_array_new(false, true, sizeof(double));
    for (size_t i = 0; i < occupancy->n_data_ids; i++) {
        uint32_t id = occupancy->data_ids[i];
        if (id >= MAX_DATA_NAMES)
            continue;
        g_array_set_size(hits->bytes, MAX(hits->bytes->len, id + 1));
        g_array_index(hits->bytes, double, id) += probes * (double)occupancy->data_hit_bytes[i];
    }
}

void data_hits_add(struct data_hits hits[SELECTIONS], const PerfCtrDump *frame)
{
    for (size_t each = selections_of(frame); each-- > 0;)
        add_hits(&hits[each], frame->occupancy);
}

void data_hits_clear(struct data_hits hits[SELECTIONS])
{
    for (enum selection each = 0; each < SELECTIONS; each++)
        g_clear_pointer(&hits[each].bytes, g_array_unref);
}
