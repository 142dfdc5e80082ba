#include "target/memory/pieces.h"

#include "base/text.h"
#include "target/memory/jvm.h"
#include "target/preload/allocation_table.h"
#include "target/symbols/demangle.h"

#include <string.h>
#include <unistd.h>

/* A smaller variable gets too few probes to rank, and a smaller mapping is not worth its symbols.
 */
enum { SMALLEST_VARIABLE_BYTES = 16 << 10, SMALLEST_WITH_SYMBOLS_BYTES = 384 << 10 };

/* Smaller anonymous mappings are too many to tell apart. */
enum { SMALLEST_NAMED_BY_SIZE_BYTES = 1 << 20 };

bool is_ordinary_memory(const struct mapping *mapping)
{
    static const char *const ordinary[] = {"[heap]",    "[stack",    "[anon",
                                           "/dev/shm/", "/dev/zero", "/dev/hugepages/"};
    static const char *const special[] = {
        "/dev/", "/sys/", "/proc/", "/dmabuf", "/[aio]", "/secretmem", "/memfd:pirate-progress"};
    for (size_t i = 0; i < G_N_ELEMENTS(ordinary); i++)
        if (g_str_has_prefix(mapping->name, ordinary[i]))
            return mapping->readable;
    for (size_t i = 0; i < G_N_ELEMENTS(special); i++)
        if (g_str_has_prefix(mapping->name, special[i]))
            return false;
    return mapping->readable && (*mapping->name == '/' || !*mapping->name);
}

static void append_part(GArray *pieces, struct piece piece, uint64_t start, uint64_t end)
{
    piece.mapping.offset += start - piece.mapping.start;
    piece.mapping.start = start;
    piece.mapping.end = end;
    if (start < end)
        g_array_append_val(pieces, piece);
}

/* Names the pages that lie mostly within the range, among the pieces from `first` on. */
static void name_range(GArray *pieces, size_t first, uint64_t address, uint64_t bytes,
                       const char *name, bool is_variable)
{
    uint64_t page = getpagesize(), start = (address + page / 2) / page * page,
             end = (address + bytes + page / 2) / page * page;
    for (size_t i = first, count = pieces->len; i < count; i++) {
        struct piece whole = g_array_index(pieces, struct piece, i), named = whole;
        uint64_t from = MAX(start, whole.mapping.start), to = MIN(end, whole.mapping.end);
        if (from >= to)
            continue;
        named.name = name;
        named.is_variable = is_variable;
        append_part(pieces, whole, whole.mapping.start, from);
        append_part(pieces, whole, to, whole.mapping.end);
        append_part(pieces, named, from, to);
        g_array_remove_index_fast(pieces, i);
    }
}

/* The kernel gives shared and huge-page memory the name of a file that nobody made. */
static const char *kind_of_nameless(const char *name)
{
    static const char *const kinds[][2] = {{"/dev/zero (deleted)", "shared memory"},
                                           {"/SYSV", "shared memory"},
                                           {"/anon_hugepage", "huge pages"}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_prefix(name, kinds[i][0]))
            return kinds[i][1];
    return *name ? NULL : "anonymous";
}

static bool is_postgresql(pid_t pid)
{
    char name[32];
    return read_small_file(name, sizeof name, "/proc/%d/comm", pid) &&
           (g_str_equal(name, "postgres\n") || g_str_equal(name, "postmaster\n"));
}

static const char *place_of(pid_t pid, const struct mapping *mapping, GStringChunk *texts)
{
    uint64_t bytes = mapping->end - mapping->start;
    const char *kind = kind_of_nameless(mapping->name);
    if (!kind)
        return g_string_chunk_insert_const(texts, mapping->name);
    if (bytes < SMALLEST_NAMED_BY_SIZE_BYTES)
        return g_string_chunk_insert_const(texts, "[small anonymous mappings]");
    /* Its one large segment also has its locks and WAL buffers, which are small beside those. */
    if (*mapping->name && is_postgresql(pid))
        kind = "PostgreSQL shared_buffers";
    g_autofree char *sized = g_strdup_printf("[%s, %s]", kind, text_bytes((double)bytes).text);
    return g_string_chunk_insert_const(texts, sized);
}

/* Constants may come before the code, after it or in the same mapping, as the linker chose. */
static bool has_code(const GArray *mappings, size_t first)
{
    const struct mapping *all = (const struct mapping *)mappings->data;
    for (size_t i = first; i < mappings->len && all[i].name == all[first].name; i++)
        if (all[i].executable)
            return true;
    return false;
}

/* Each of a JVM's areas is one place, however many mappings it has grown into. */
static void name_jvm_areas(GArray *pieces, pid_t pid, Symbols *symbols, GStringChunk *texts)
{
    struct jvm_area areas[JVM_AREAS];
    for (size_t i = 0, count = find_jvm_areas(pid, symbols, areas); i < count; i++) {
        const char *name = g_string_chunk_insert_const(texts, areas[i].name);
        name_range(pieces, 0, areas[i].start, areas[i].end - areas[i].start, name, false);
        for (struct piece *piece = (struct piece *)pieces->data, *end = piece + pieces->len;
             piece < end; piece++)
            if (piece->name == name)
                *piece = (struct piece){piece->mapping, name};
    }
}

static void name_variables(GArray *pieces, size_t first, const struct mapping *loaded,
                           const GArray *variables, GStringChunk *texts)
{
    for (size_t i = 0; i < variables->len; i++) {
        const struct symbol *variable = &g_array_index(variables, struct symbol, i);
        if (variable->size < SMALLEST_VARIABLE_BYTES)
            continue;
        g_autofree char *name = demangle(variable->name);
        name_range(pieces, first, loaded->start + variable->offset, variable->size,
                   g_string_chunk_insert_const(texts, name), true);
    }
}

GArray *read_pieces(pid_t pid, const GArray *named_ranges, Symbols *symbols, GStringChunk *texts)
{
    GArray *pieces = g_array_new(false, false, sizeof(struct piece));
    symbols_forget_process(symbols, pid);
    const GArray *mappings = symbols_mappings(symbols, pid);
    const struct mapping *loaded = NULL; /* the start of the program or library that we are in */
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        /* Variables that start as zeros lie in the anonymous mapping just after the file's. */
        bool continues = loaded && (mapping->name == loaded->name ||
                                    (!*mapping->name && mapping[-1].name == loaded->name &&
                                     mapping[-1].end == mapping->start));
        if (!continues)
            loaded = *mapping->name == '/' && mapping->offset == 0 && has_code(mappings, i)
                         ? mapping
                         : NULL;
        if (!is_ordinary_memory(mapping))
            continue;
        struct piece piece = {*mapping, place_of(pid, mapping, texts)};
        bool is_ours = loaded && g_str_has_suffix(loaded->name, "/" ALLOCATION_LIBRARY);
        if (is_ours)
            piece.place = g_string_chunk_insert_const(texts, loaded->name);
        g_array_append_val(pieces, piece);
        if (loaded && !is_ours && mapping->end - mapping->start >= SMALLEST_WITH_SYMBOLS_BYTES)
            name_variables(pieces, pieces->len - 1, loaded,
                           symbols_of_object(symbols, pid, loaded, SYMBOL_VARIABLE), texts);
    }
    name_jvm_areas(pieces, pid, symbols, texts);
    for (size_t i = 0; i < named_ranges->len; i++) {
        const struct named_range *range = &g_array_index(named_ranges, struct named_range, i);
        name_range(pieces, 0, range->address, range->bytes,
                   g_string_chunk_insert_const(texts, range->name), false);
    }
    return pieces;
}
