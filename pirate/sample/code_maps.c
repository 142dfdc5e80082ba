#include "pirate/sample/code_maps.h"

enum { MOST_PROCESSES = 4096, MOST_MAPPINGS = 1 << 16 };

struct code_map {
    GArray *mappings; /* of two that overlap, the later one holds */
    bool has_read_proc;
};

struct code_maps {
    GHashTable *by_pid;
    GStringChunk *names;
};

static void free_map(void *map)
{
    g_array_unref(((struct code_map *)map)->mappings);
    g_free(map);
}

CodeMaps *code_maps_new(void)
{
    CodeMaps *maps = g_new(CodeMaps, 1);
    *maps = (CodeMaps){g_hash_table_new_full(NULL, NULL, NULL, free_map), g_string_chunk_new(4096)};
    return maps;
}

void code_maps_free(CodeMaps *maps)
{
    g_hash_table_unref(maps->by_pid);
    g_string_chunk_free(maps->names);
    g_free(maps);
}

static struct code_map *map_of(CodeMaps *maps, pid_t pid)
{
    struct code_map *map = g_hash_table_lookup(maps->by_pid, GINT_TO_POINTER(pid));
    if (map)
        return map;
    map = g_new(struct code_map, 1);
    *map = (struct code_map){g_array_new(false, false, sizeof(struct mapping))};
    g_hash_table_insert(maps->by_pid, GINT_TO_POINTER(pid), map);
    return map;
}

/* For what it had mapped before it was followed. What events told of stays in force. */
static void read_proc(CodeMaps *maps, struct code_map *map, pid_t pid)
{
    g_autoptr(GArray) mappings = read_mappings(pid, maps->names);
    for (size_t i = 0; i < mappings->len; i++)
        if (g_array_index(mappings, struct mapping, i).executable)
            g_array_prepend_val(map->mappings, g_array_index(mappings, struct mapping, i));
    map->has_read_proc = true;
}

static void add_mapping(CodeMaps *maps, struct code_map *map, struct mapping added)
{
    /* A compiler may map the same place again and again. */
    for (size_t i = map->mappings->len; i-- > 0;) {
        const struct mapping *old = &g_array_index(map->mappings, struct mapping, i);
        if (old->start >= added.start && old->end <= added.end)
            g_array_remove_index(map->mappings, i);
    }
    if (map->mappings->len >= MOST_MAPPINGS) {
        g_array_set_size(map->mappings, 0);
        map->has_read_proc = false;
    }
    added.name = g_string_chunk_insert_const(maps->names, added.name);
    g_array_append_val(map->mappings, added);
}

static void inherit(CodeMaps *maps, pid_t pid, pid_t parent_pid)
{
    struct code_map *parent = map_of(maps, parent_pid), *child = map_of(maps, pid);
    if (!parent->has_read_proc)
        read_proc(maps, parent, parent_pid);
    g_array_append_vals(child->mappings, parent->mappings->data, parent->mappings->len);
}

void code_maps_follow(CodeMaps *maps, const struct profile_event *event)
{
    if (event->kind == PROFILE_LOST || g_hash_table_size(maps->by_pid) > MOST_PROCESSES)
        g_hash_table_remove_all(maps->by_pid);
    if (event->kind == PROFILE_FORK || event->kind == PROFILE_EXEC || event->kind == PROFILE_EXIT)
        g_hash_table_remove(maps->by_pid, GINT_TO_POINTER(event->pid));
    if (event->kind == PROFILE_FORK && event->parent != event->pid)
        inherit(maps, event->pid, event->parent);
    if (event->kind == PROFILE_NEW_MAPPING)
        add_mapping(maps, map_of(maps, event->pid), event->mapping);
}

static const struct mapping *latest_at(const struct code_map *map, uint64_t address)
{
    for (size_t i = map->mappings->len; i-- > 0;) {
        const struct mapping *mapping = &g_array_index(map->mappings, struct mapping, i);
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    }
    return NULL;
}

const struct mapping *code_maps_find(CodeMaps *maps, pid_t pid, uint64_t address)
{
    struct code_map *map = map_of(maps, pid);
    const struct mapping *mapping = latest_at(map, address);
    if (mapping || map->has_read_proc)
        return mapping;
    read_proc(maps, map, pid);
    return latest_at(map, address);
}
