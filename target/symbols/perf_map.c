#include "target/symbols/perf_map.h"

#include "base/clock.h"
#include "base/small_file.h"

#include <stdio.h>
#include <string.h>

enum { MOST_SYMBOLS = 1 << 20 };

struct perf_map {
    char *path;
    char *path_once_ended; /* NULL for a process in another PID namespace */
    long read_bytes;
    uint64_t due_ns;
    GPtrArray *symbols;
    GTree *latest; /* by address, since code is moved and its place used again */
};

static int by_address(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

PerfMap *perf_map_new(pid_t pid)
{
    /* The file is named by the number that the process knows itself by, which is listed last. */
    char text[4096];
    read_small_file(text, sizeof text, "/proc/%d/status", pid);
    char *numbers = strstr(text, "\nNSpid:\t");
    if (numbers)
        *strchrnul(numbers + 1, '\n') = '\0';
    long own_pid = numbers ? strtol(strrchr(numbers, '\t'), NULL, 10) : pid;
    PerfMap *map = g_new(PerfMap, 1);
    *map = (PerfMap){g_strdup_printf("/proc/%d/root/tmp/perf-%ld.map", pid, own_pid),
                     own_pid == pid ? g_strdup_printf("/tmp/perf-%d.map", pid) : NULL,
                     .symbols = g_ptr_array_new_with_free_func(g_free),
                     .latest = g_tree_new(by_address)};
    return map;
}

void perf_map_free(void *map)
{
    PerfMap *self = map;
    g_tree_unref(self->latest);
    g_ptr_array_unref(self->symbols);
    g_free(self->path);
    g_free(self->path_once_ended);
    g_free(self);
}

/* A line is: start size name, with both numbers in hexadecimal. */
static void read_on(PerfMap *map, GStringChunk *texts)
{
    g_autofree char *folder = g_path_get_dirname(map->path);
    const char *path = g_file_test(folder, G_FILE_TEST_EXISTS) ? map->path : map->path_once_ended;
    FILE *file = path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    g_autofree char *line = NULL;
    size_t room = 0;
    if (!file)
        return;
    fseek(file, map->read_bytes, SEEK_SET);
    for (ssize_t length; map->symbols->len < MOST_SYMBOLS &&
                         (length = getline(&line, &room, file)) > 0 && line[length - 1] == '\n';
         map->read_bytes += length) {
        struct symbol *symbol = g_new(struct symbol, 1);
        char *at;
        symbol->offset = strtoull(line, &at, 16);
        symbol->size = strtoull(at, &at, 16);
        symbol->name = g_string_chunk_insert_const(texts, g_strstrip(at));
        g_ptr_array_add(map->symbols, symbol);
        g_tree_replace(map->latest, symbol, symbol);
    }
    fclose(file);
}

const struct symbol *perf_map_locate(PerfMap *map, uint64_t address, GStringChunk *texts)
{
    const uint64_t EVERY_NS = 20000000;
    if (monotonic_ns() >= map->due_ns) {
        read_on(map, texts);
        map->due_ns = monotonic_ns() + EVERY_NS;
    }
    GTreeNode *after = g_tree_upper_bound(map->latest, &(struct symbol){address});
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(map->latest);
    const struct symbol *symbol = node ? g_tree_node_value(node) : NULL;
    return symbol && address - symbol->offset < symbol->size ? symbol : NULL;
}
