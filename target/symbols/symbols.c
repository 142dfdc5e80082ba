#include "target/symbols/symbols.h"

#include "target/symbols/perf_map.h"

enum { MOST_REMEMBERED_PROCESSES = 1024, MOST_KEPT_FILES = 64 };

struct symbols {
    GStringChunk *texts;
    GHashTable *mappings;  /* by pid: an array of struct mapping */
    GHashTable *perf_maps; /* by pid */
    GHashTable *files;     /* ObjectFile, by the name and inode of a struct mapping */
    size_t kept_files;
};

static void free_array(void *array)
{
    g_array_unref(array);
}

static unsigned hash_file(const void *key)
{
    return g_str_hash(((const struct mapping *)key)->name);
}

static gboolean same_file(const void *left, const void *right)
{
    const struct mapping *a = left, *b = right;
    return a->inode == b->inode && g_str_equal(a->name, b->name);
}

Symbols *symbols_new(void)
{
    Symbols *symbols = g_new0(Symbols, 1);
    symbols->texts = g_string_chunk_new(1 << 16);
    symbols->perf_maps = g_hash_table_new_full(NULL, NULL, NULL, perf_map_free);
    symbols->mappings = g_hash_table_new_full(NULL, NULL, NULL, free_array);
    symbols->files = g_hash_table_new_full(hash_file, same_file, g_free, object_file_free);
    return symbols;
}

void symbols_free(Symbols *symbols)
{
    if (!symbols)
        return;
    g_hash_table_unref(symbols->mappings);
    g_hash_table_unref(symbols->perf_maps);
    g_hash_table_unref(symbols->files);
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

static ObjectFile *file_of(Symbols *symbols, pid_t pid, const struct mapping *mapping)
{
    ObjectFile *file = g_hash_table_lookup(symbols->files, mapping);
    if (file)
        return file;
    struct mapping *key = g_memdup2(mapping, sizeof *mapping);
    key->name = g_string_chunk_insert_const(symbols->texts, mapping->name);
    file = object_file_new(key->name, pid, symbols->texts);
    g_hash_table_insert(symbols->files, key, file);
    return file;
}

const GArray *symbols_of_object(Symbols *symbols, pid_t pid, const struct mapping *mapping,
                                enum symbol_kind kind)
{
    return object_file_symbols(file_of(symbols, pid, mapping), pid, kind);
}

static const char *function_at(const GArray *functions, uint64_t offset)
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
    return symbol && offset - symbol->offset < symbol->size ? symbol->name : NULL;
}

static struct location locate_generated(Symbols *symbols, pid_t pid, uint64_t address)
{
    static const char GENERATED[] = "[generated code]";
    PerfMap *map = g_hash_table_lookup(symbols->perf_maps, GINT_TO_POINTER(pid));
    if (!map && g_hash_table_size(symbols->perf_maps) >= MOST_REMEMBERED_PROCESSES)
        g_hash_table_remove_all(symbols->perf_maps);
    if (!map)
        g_hash_table_insert(symbols->perf_maps, GINT_TO_POINTER(pid), map = perf_map_new(pid));
    const struct symbol *symbol = perf_map_locate(map, address, symbols->texts);
    return (struct location){GENERATED, symbol ? symbol->name : NULL};
}

struct location symbols_locate(Symbols *symbols, pid_t pid, const struct mapping *mapping,
                               uint64_t address)
{
    ObjectFile *file = file_of(symbols, pid, mapping);
    struct location location = {object_file_name(file)};
    /* A compiler may put its code in any kind of memory, with or without a file behind it. */
    if (!object_file_is_elf(file)) {
        struct location generated = locate_generated(symbols, pid, address);
        return generated.function || !*mapping->name ? generated : location;
    }
    if (symbols->kept_files < MOST_KEPT_FILES)
        symbols->kept_files += object_file_keep(file, pid);
    location.file = file;
    location.offset = address - mapping->start + mapping->offset;
    location.function =
        function_at(object_file_symbols(file, pid, SYMBOL_FUNCTION), location.offset);
    location.is_unnamed = !location.function;
    if (location.is_unnamed)
        location.function =
            function_at(object_file_symbols(file, pid, SYMBOL_UNNAMED), location.offset);
    return location;
}

uint64_t symbols_address(Symbols *symbols, pid_t pid, const char *name)
{
    const char *interned = g_string_chunk_insert_const(symbols->texts, name);
    const GArray *mappings = symbols_mappings(symbols, pid);
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (!mapping->executable)
            continue;
        const GArray *functions = symbols_of_object(symbols, pid, mapping, SYMBOL_FUNCTION);
        for (size_t f = 0; f < functions->len; f++) {
            const struct symbol *symbol = &g_array_index(functions, struct symbol, f);
            if (symbol->name == interned &&
                symbol->offset - mapping->offset < mapping->end - mapping->start)
                return mapping->start + symbol->offset - mapping->offset;
        }
    }
    return 0;
}
