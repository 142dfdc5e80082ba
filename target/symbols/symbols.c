#include "target/symbols/symbols.h"

#include "target/process/mappings.h"
#include "target/symbols/perf_map.h"

enum { MOST_REMEMBERED_PROCESSES = 1024 };

struct symbols {
    GStringChunk *texts;
    GHashTable *mappings;             /* by pid: an array of struct mapping */
    GHashTable *perf_maps;            /* by pid */
    GHashTable *tables[SYMBOL_KINDS]; /* by object: an array of struct symbol, in order of offset */
};

static void free_array(void *array)
{
    g_array_unref(array);
}

Symbols *symbols_new(void)
{
    Symbols *symbols = g_new(Symbols, 1);
    symbols->texts = g_string_chunk_new(1 << 16);
    symbols->perf_maps = g_hash_table_new_full(NULL, NULL, NULL, perf_map_free);
    symbols->mappings = g_hash_table_new_full(NULL, NULL, NULL, free_array);
    for (enum symbol_kind kind = 0; kind < SYMBOL_KINDS; kind++)
        symbols->tables[kind] = g_hash_table_new_full(NULL, NULL, NULL, free_array);
    return symbols;
}

void symbols_free(Symbols *symbols)
{
    if (!symbols)
        return;
    g_hash_table_unref(symbols->mappings);
    g_hash_table_unref(symbols->perf_maps);
    for (enum symbol_kind kind = 0; kind < SYMBOL_KINDS; kind++)
        g_hash_table_unref(symbols->tables[kind]);
    g_string_chunk_free(symbols->texts);
    g_free(symbols);
}

void symbols_forget_process(Symbols *symbols, pid_t pid)
{
    g_hash_table_remove(symbols->mappings, GINT_TO_POINTER(pid));
}

const GArray *symbols_mappings(Symbols *symbols, pid_t pid)
{
    GArray *mappings = g_hash_table_lookup(symbols->mappings, GINT_TO_POINTER(pid));
    if (mappings)
        return mappings;
    if (g_hash_table_size(symbols->mappings) >= MOST_REMEMBERED_PROCESSES)
        g_hash_table_remove_all(symbols->mappings);
    mappings = read_mappings(pid, symbols->texts);
    g_hash_table_insert(symbols->mappings, GINT_TO_POINTER(pid), mappings);
    return mappings;
}

const GArray *symbols_of_object(Symbols *symbols, pid_t pid, const char *object,
                                enum symbol_kind kind)
{
    GArray *table = g_hash_table_lookup(symbols->tables[kind], object);
    if (table)
        return table;
    table = g_array_new(false, false, sizeof(struct symbol));
    g_hash_table_insert(symbols->tables[kind], (void *)object, table);
    if (*object == '/') {
        /* Through the process's own root, which differs from ours in a container. */
        g_autofree char *path = g_strdup_printf("/proc/%d/root%s", pid, object);
        read_elf_symbols(g_file_test(path, G_FILE_TEST_EXISTS) ? path : object, kind,
                         symbols->texts, table);
    }
    return table;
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

static struct location locate_generated(Symbols *symbols, pid_t pid, uint64_t address)
{
    static const char GENERATED[] = "[generated code]";
    PerfMap *map = g_hash_table_lookup(symbols->perf_maps, GINT_TO_POINTER(pid));
    if (!map && g_hash_table_size(symbols->perf_maps) < MOST_REMEMBERED_PROCESSES)
        g_hash_table_insert(symbols->perf_maps, GINT_TO_POINTER(pid), map = perf_map_new(pid));
    return (struct location){GENERATED, map ? perf_map_locate(map, address, symbols->texts) : NULL};
}

struct location symbols_locate(Symbols *symbols, pid_t pid, uint64_t address)
{
    const GArray *mappings = symbols_mappings(symbols, pid);
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (!mapping->executable || address < mapping->start || address >= mapping->end)
            continue;
        if (!*mapping->name || g_str_has_prefix(mapping->name, "[anon:"))
            return locate_generated(symbols, pid, address);
        return (struct location){
            mapping->name,
            function_at(symbols_of_object(symbols, pid, mapping->name, SYMBOL_FUNCTION),
                        address - mapping->start + mapping->offset)};
    }
    return (struct location){0};
}

uint64_t symbols_address(Symbols *symbols, pid_t pid, const char *name)
{
    const char *interned = g_string_chunk_insert_const(symbols->texts, name);
    const GArray *mappings = symbols_mappings(symbols, pid);
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (!mapping->executable)
            continue;
        const GArray *functions = symbols_of_object(symbols, pid, mapping->name, SYMBOL_FUNCTION);
        for (size_t f = 0; f < functions->len; f++) {
            const struct symbol *symbol = &g_array_index(functions, struct symbol, f);
            if (symbol->name == interned &&
                symbol->offset - mapping->offset < mapping->end - mapping->start)
                return mapping->start + symbol->offset - mapping->offset;
        }
    }
    return 0;
}
