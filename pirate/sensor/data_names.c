#include "pirate/sensor/data_names.h"

#include <unistd.h>

struct part {
    const char *place, *name;
    bool is_variable;
    uint64_t resident_bytes, kept_bytes, told_bytes; /* kept from when its place was fullest */
    uint64_t place_bytes, most_place_bytes; /* of the whole place, in its part that has no name */
    struct part *unnamed;
};

struct data_names {
    GHashTable *known; /* of struct part, by its interned texts */
    size_t count;
    struct part parts[MAX_DATA_NAMES];
};

static unsigned hash_part(const void *key)
{
    const struct part *part = key;
    return g_direct_hash(part->place) * 31 + g_direct_hash(part->name);
}

static gboolean same_part(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    return a->place == b->place && a->name == b->name;
}

DataNames *data_names_new(void)
{
    DataNames *names = g_new0(DataNames, 1);
    names->known = g_hash_table_new(hash_part, same_part);
    return names;
}

void data_names_free(DataNames *names)
{
    if (names)
        g_hash_table_unref(names->known);
    g_free(names);
}

static struct part *find_part(DataNames *names, struct part wanted)
{
    struct part *part = g_hash_table_lookup(names->known, &wanted);
    if (part || names->count == MAX_DATA_NAMES)
        return part ? part : &names->parts[MAX_DATA_NAMES - 1];
    part = &names->parts[names->count++];
    *part = names->count < MAX_DATA_NAMES ? wanted : (struct part){"[other mappings]"};
    part->unnamed = part;
    g_hash_table_add(names->known, part);
    return part;
}

/* A place's parts are all taken from one moment, or memory that is named late would count twice. */
void data_names_number(DataNames *names, GArray *spans)
{
    for (size_t id = 0; id < names->count; id++)
        names->parts[id].resident_bytes = names->parts[id].place_bytes = 0;
    for (size_t i = 0; i < spans->len; i++) {
        struct span *span = &g_array_index(spans, struct span, i);
        struct part *part =
            find_part(names, (struct part){span->place, span->name, span->is_variable});
        if (part->name && part->unnamed == part)
            part->unnamed = find_part(names, (struct part){span->place});
        uint64_t bytes = (uint64_t)__builtin_popcountll(span->pages) * getpagesize();
        span->data_id = part - names->parts;
        part->resident_bytes += bytes;
        part->unnamed->place_bytes += bytes;
    }
    for (struct part *part = names->parts; part < names->parts + names->count; part++) {
        struct part *whole = part->unnamed;
        whole->most_place_bytes = MAX(whole->most_place_bytes, whole->place_bytes);
        if (whole->place_bytes == whole->most_place_bytes)
            part->kept_bytes = part->resident_bytes;
    }
}

GPtrArray *data_names_take_news(DataNames *names)
{
    GPtrArray *news = message_array_new();
    for (size_t id = 0; id < names->count; id++) {
        struct part *part = &names->parts[id];
        Name name = NAME__INIT;
        if (part->kept_bytes == part->told_bytes)
            continue;
        FIELD_SET(&name, kind,
                  !part->name         ? NAME__KIND__MAPPING
                  : part->is_variable ? NAME__KIND__VARIABLE
                                      : NAME__KIND__RANGE);
        FIELD_SET(&name, id, id);
        FIELD_SET(&name, text, bytes_of(part->name ? part->name : part->place));
        if (part->name)
            FIELD_SET(&name, object, bytes_of(part->place));
        FIELD_SET(&name, resident_bytes, part->told_bytes = part->kept_bytes);
        g_ptr_array_add(news, message_copy(&name.base));
    }
    return news;
}
