#include "analysis/probes/data.h"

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
