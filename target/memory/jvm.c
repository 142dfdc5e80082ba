#include "target/memory/jvm.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ENTRIES = 4096, TEXT_BYTES = 32 };

enum field { HEAP, RESERVED, REGION_START, REGION_WORDS, CODE_START, CODE_END, FIELDS };

static const struct {
    const char *type, *name;
    bool is_static;
} WANTED[FIELDS] = {
    [HEAP] = {"Universe", "_collectedHeap", true},
    [RESERVED] = {"CollectedHeap", "_reserved"},
    [REGION_START] = {"MemRegion", "_start"},
    [REGION_WORDS] = {"MemRegion", "_word_size"},
    [CODE_START] = {"CodeCache", "_low_bound", true},
    [CODE_END] = {"CodeCache", "_high_bound", true},
};

struct jvm {
    int memory_fd, library_fd;
    const GArray *mappings, *variables;
    const struct mapping *library;
};

/* 0 where it cannot be read. */
static uint64_t word_at(const struct jvm *jvm, uint64_t address)
{
    uint64_t word;
    return pread(jvm->memory_fd, &word, sizeof word, (off_t)address) == sizeof word ? word : 0;
}

static uint64_t variable(const struct jvm *jvm, const char *name)
{
    for (size_t i = 0; i < jvm->variables->len; i++) {
        const struct symbol *symbol = &g_array_index(jvm->variables, struct symbol, i);
        if (strcmp(symbol->name, name) == 0)
            return word_at(jvm, jvm->library->start + symbol->offset);
    }
    return 0;
}

/* From the library's file, so that no page of it is brought into the process. */
static void read_text(const struct jvm *jvm, uint64_t address, char text[TEXT_BYTES])
{
    const struct mapping *end = (const struct mapping *)jvm->mappings->data + jvm->mappings->len;
    ssize_t length = 0;
    for (const struct mapping *at = jvm->library; at < end && at->start <= address; at++)
        if (address < at->end && at->name == jvm->library->name)
            length = pread(jvm->library_fd, text, TEXT_BYTES - 1,
                           (off_t)(address - at->start + at->offset));
    text[MAX(length, 0)] = '\0';
}

/* A static field's address, or another's offset in its object. Returns a bit for each found. */
static unsigned find_fields(const struct jvm *jvm, uint64_t places[FIELDS])
{
    uint64_t entry = variable(jvm, "gHotSpotVMStructs"), type = 0, last_type = 0,
             stride = variable(jvm, "gHotSpotVMStructEntryArrayStride"),
             type_at = variable(jvm, "gHotSpotVMStructEntryTypeNameOffset"),
             name_at = variable(jvm, "gHotSpotVMStructEntryFieldNameOffset"),
             offset_at = variable(jvm, "gHotSpotVMStructEntryOffsetOffset"),
             address_at = variable(jvm, "gHotSpotVMStructEntryAddressOffset");
    char type_text[TEXT_BYTES] = "", name_text[TEXT_BYTES];
    unsigned found = 0;
    for (size_t i = 0; stride && i < MOST_ENTRIES && found != (1U << FIELDS) - 1 &&
                       (type = word_at(jvm, entry + type_at));
         i++, entry += stride, last_type = type) {
        if (type != last_type)
            read_text(jvm, type, type_text);
        for (enum field field = 0; field < FIELDS; field++) {
            if (strcmp(type_text, WANTED[field].type) != 0)
                continue;
            read_text(jvm, word_at(jvm, entry + name_at), name_text);
            if (strcmp(name_text, WANTED[field].name) != 0)
                continue;
            places[field] =
                word_at(jvm, entry + (WANTED[field].is_static ? address_at : offset_at));
            found |= 1U << field;
        }
    }
    return found;
}

static size_t read_areas(const struct jvm *jvm, struct jvm_area areas[JVM_AREAS])
{
    const unsigned OF_THE_HEAP = (1U << CODE_START) - 1;
    uint64_t places[FIELDS] = {0};
    unsigned found = find_fields(jvm, places);
    uint64_t heap = (found & OF_THE_HEAP) == OF_THE_HEAP ? word_at(jvm, places[HEAP]) : 0;
    uint64_t region = heap + places[RESERVED];
    uint64_t start = heap ? word_at(jvm, region + places[REGION_START]) : 0;
    const struct jvm_area all[JVM_AREAS] = {
        {"[Java heap]", start, start + sizeof start * word_at(jvm, region + places[REGION_WORDS])},
        {"[Java code cache]", word_at(jvm, places[CODE_START]), word_at(jvm, places[CODE_END])}};
    size_t count = 0;
    for (size_t i = 0; i < JVM_AREAS; i++)
        if (all[i].start && all[i].start < all[i].end)
            areas[count++] = all[i];
    return count;
}

size_t find_jvm_areas(pid_t pid, Symbols *symbols, struct jvm_area areas[JVM_AREAS])
{
    struct jvm jvm = {.mappings = symbols_mappings(symbols, pid)};
    for (size_t i = 0; !jvm.library && i < jvm.mappings->len; i++)
        if (g_str_has_suffix(g_array_index(jvm.mappings, struct mapping, i).name, "/libjvm.so"))
            jvm.library = &g_array_index(jvm.mappings, struct mapping, i);
    if (!jvm.library)
        return 0;
    g_autofree char *memory = g_strdup_printf("/proc/%d/mem", living_thread(pid));
    g_autofree char *library = g_strdup_printf("/proc/%d/root%s", pid, jvm.library->name);
    jvm.variables = symbols_of_object(symbols, pid, jvm.library, SYMBOL_VARIABLE);
    jvm.memory_fd = open(memory, O_RDONLY | O_CLOEXEC);
    jvm.library_fd = open(library, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    size_t count = read_areas(&jvm, areas);
    close_kept_file(&jvm.memory_fd);
    close_kept_file(&jvm.library_fd);
    return count;
}
