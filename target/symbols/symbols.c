#include "target/symbols/symbols.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REMEMBERED_PROCESSES = 1024 };

struct mapping {
    uint64_t start, end, offset;
    const char *object; /* interned, so that it is its own key */
};

struct symbols {
    GStringChunk *texts;
    GHashTable *mappings;  /* by pid: an array of executable struct mapping */
    GHashTable *functions; /* by object: an array of struct symbol, in order of offset */
};

static void free_array(void *array)
{
    g_array_unref(array);
}

Symbols *symbols_new(void)
{
    Symbols *symbols = g_new(Symbols, 1);
    symbols->texts = g_string_chunk_new(1 << 16);
    symbols->mappings = g_hash_table_new_full(NULL, NULL, NULL, free_array);
    symbols->functions = g_hash_table_new_full(NULL, NULL, NULL, free_array);
    return symbols;
}

void symbols_free(Symbols *symbols)
{
    if (!symbols)
        return;
    g_hash_table_unref(symbols->mappings);
    g_hash_table_unref(symbols->functions);
    g_string_chunk_free(symbols->texts);
    g_free(symbols);
}

void symbols_forget_process(Symbols *symbols, pid_t pid)
{
    g_hash_table_remove(symbols->mappings, GINT_TO_POINTER(pid));
}

/* A line is: start-end permissions offset device inode path */
static void add_mapping(Symbols *symbols, GArray *mappings, char *line)
{
    struct mapping mapping = {.start = strtoull(line, &line, 16)};
    mapping.end = strtoull(line + 1, &line, 16);
    if (strlen(line) < sizeof " r-xp" || line[3] != 'x')
        return;
    mapping.offset = strtoull(line + strlen(" r-xp"), &line, 16);
    const char *path = strpbrk(g_strchomp(line), "/[");
    mapping.object = g_string_chunk_insert_const(symbols->texts, path ? path : "[generated code]");
    g_array_append_val(mappings, mapping);
}

static const GArray *mappings_of(Symbols *symbols, pid_t pid)
{
    GArray *mappings = g_hash_table_lookup(symbols->mappings, GINT_TO_POINTER(pid));
    if (mappings)
        return mappings;
    if (g_hash_table_size(symbols->mappings) >= MOST_REMEMBERED_PROCESSES)
        g_hash_table_remove_all(symbols->mappings);
    mappings = g_array_new(false, false, sizeof(struct mapping));
    g_hash_table_insert(symbols->mappings, GINT_TO_POINTER(pid), mappings);

    char line[PATH_MAX + 128];
    snprintf(line, sizeof line, "/proc/%d/maps", pid);
    FILE *file = fopen(line, "re");
    while (file && fgets(line, sizeof line, file))
        add_mapping(symbols, mappings, line);
    if (file)
        fclose(file);
    return mappings;
}

static const GArray *functions_of(Symbols *symbols, pid_t pid, const char *object)
{
    GArray *functions = g_hash_table_lookup(symbols->functions, object);
    if (functions)
        return functions;
    functions = g_array_new(false, false, sizeof(struct symbol));
    g_hash_table_insert(symbols->functions, (void *)object, functions);
    if (*object == '/') {
        /* Through the process's own root, which differs from ours in a container. */
        g_autofree char *path = g_strdup_printf("/proc/%d/root%s", pid, object);
        read_elf_functions(g_file_test(path, G_FILE_TEST_EXISTS) ? path : object, symbols->texts,
                           functions);
    }
    return functions;
}

static const struct symbol *function_at(const GArray *functions, uint64_t offset)
{
    size_t low = 0, high = functions->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (g_array_index(functions, struct symbol, middle).offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    const struct symbol *symbol = low ? &g_array_index(functions, struct symbol, low - 1) : NULL;
    return symbol && offset - symbol->offset < symbol->size ? symbol : NULL;
}

struct location symbols_locate(Symbols *symbols, pid_t pid, uint64_t address)
{
    const GArray *mappings = mappings_of(symbols, pid);
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (address >= mapping->start && address < mapping->end)
            return (struct location){mapping->object,
                                     function_at(functions_of(symbols, pid, mapping->object),
                                                 address - mapping->start + mapping->offset)};
    }
    return (struct location){0};
}

uint64_t symbols_address(Symbols *symbols, pid_t pid, const char *name)
{
    const char *interned = g_string_chunk_insert_const(symbols->texts, name);
    const GArray *mappings = mappings_of(symbols, pid);
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        const GArray *functions = functions_of(symbols, pid, mapping->object);
        for (size_t f = 0; f < functions->len; f++) {
            const struct symbol *symbol = &g_array_index(functions, struct symbol, f);
            if (symbol->name == interned &&
                symbol->offset - mapping->offset < mapping->end - mapping->start)
                return mapping->start + symbol->offset - mapping->offset;
        }
    }
    return 0;
}
