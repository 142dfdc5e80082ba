#include "target/symbols/elf_symbols.h"

#if HAVE_ELFUTILS

#include "base/small_file.h"
#include "target/symbols/unwind_table.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

static int open_by_build_id(Dwfl_Module *module)
{
    const unsigned char *id;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &id, &address);
    g_autoptr(GString) path = g_string_new("/usr/lib/debug/.build-id/");
    for (int i = 0; i < length; i++)
        g_string_append_printf(path, i ? "%02x" : "%02x/", id[i]);
    g_string_append(path, ".debug");
    return open(path->str, O_RDONLY | O_CLOEXEC);
}

/* A debug file of another build would give wrong names. */
static bool is_of_the_same_build(Dwfl_Module *module, int fd)
{
    const unsigned char *id;
    const void *other_id;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &id, &address);
    Elf *other = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool same = length <= 0 || (other && dwelf_elf_gnu_build_id(other, &other_id) == length &&
                                memcmp(id, other_id, length) == 0);
    elf_end(other);
    return same;
}

/* Only files on this machine: the library's own search would also ask servers. */
static int find_debug_file(Dwfl_Module *module, G_GNUC_UNUSED void **data, const char *name,
                           G_GNUC_UNUSED Dwarf_Addr base, G_GNUC_UNUSED const char *file,
                           const char *link, G_GNUC_UNUSED GElf_Word checksum,
                           G_GNUC_UNUSED char **found)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug"}, {"/usr/lib/debug", ""}};
    g_autofree char *folder = g_path_get_dirname(name);
    const char *own_root = g_str_has_prefix(folder, "/proc/") ? strstr(folder, "/root/") : NULL;
    int fd = open_by_build_id(module);
    for (size_t i = 0; fd < 0 && link && i < G_N_ELEMENTS(places); i++) {
        const char *within = *places[i][0] && own_root ? own_root + strlen("/root") : folder;
        g_autofree char *path =
            g_build_filename("/", places[i][0], within, places[i][1], link, NULL);
        fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd >= 0 && !is_of_the_same_build(module, fd))
            close_kept_file(&fd);
    }
    return fd;
}

static bool file_offset(Elf *elf, GElf_Addr address, uint64_t *offset)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
            *offset = address - segment.p_vaddr + segment.p_offset;
            return true;
        }
    return false;
}

/* A variable that starts as zeros has no place in the file. */
static bool load_offset(Elf *elf, GElf_Addr address, uint64_t *offset)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD) {
            *offset = address - segment.p_vaddr + segment.p_offset;
            return true;
        }
    return false;
}

/* Of several names for one thing the last is shown, so the shortest goes last. */
static int by_offset(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (int)strlen(b->name) - (int)strlen(a->name);
}

static void add_symbols(Dwfl_Module *module, enum symbol_kind kind, GStringChunk *texts,
                        GArray *symbols)
{
    GElf_Addr bias;
    Elf *elf = dwfl_module_getelf(module, &bias);
    int count = elf ? dwfl_module_getsymtab(module) : 0;
    for (int i = 0; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(module, i, &entry, &address, &section, NULL, NULL);
        struct symbol symbol = {0};
        if (!name ||
            GELF_ST_TYPE(entry.st_info) != (kind == SYMBOL_FUNCTION ? STT_FUNC : STT_OBJECT) ||
            section == SHN_UNDEF ||
            !(kind == SYMBOL_FUNCTION ? file_offset : load_offset)(elf, address - bias,
                                                                   &symbol.offset))
            continue;
        g_autofree char *unversioned = g_strndup(name, strcspn(name, "@"));
        symbol.size = entry.st_size;
        symbol.name = g_string_chunk_insert_const(texts, unversioned);
        g_array_append_val(symbols, symbol);
    }
    g_array_sort(symbols, by_offset);
}

static void add_unnamed(Dwfl_Module *module, GStringChunk *texts, GArray *symbols)
{
    GElf_Addr bias;
    GElf_Phdr segment;
    size_t file_bytes = 0;
    Elf *elf = dwfl_module_getelf(module, &bias);
    const uint8_t *image = elf ? (const uint8_t *)elf_rawfile(elf, &file_bytes) : NULL;
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(uint64_t));
    for (int i = 0; image && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_GNU_EH_FRAME && segment.p_offset < file_bytes)
            read_function_starts(image + segment.p_offset,
                                 MIN(segment.p_filesz, file_bytes - segment.p_offset),
                                 segment.p_vaddr, starts);
    for (size_t i = 0; i < starts->len; i++) {
        uint64_t start = g_array_index(starts, uint64_t, i);
        char name[40];
        g_snprintf(name, sizeof name, "[unnamed 0x%" PRIx64 "]", start);
        /* It is taken to reach to the next one. */
        struct symbol symbol = {0, UINT64_MAX, g_string_chunk_insert_const(texts, name)};
        if (file_offset(elf, start, &symbol.offset))
            g_array_append_val(symbols, symbol);
    }
    g_array_sort(symbols, by_offset);
}

void read_elf_symbols(const char *path, enum symbol_kind kind, GStringChunk *texts, GArray *symbols)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file,
                                             .section_address = dwfl_offline_section_address};
    Dwfl *session = dwfl_begin(&callbacks);
    if (!session)
        return;
    Dwfl_Module *module = dwfl_report_elf(session, path, path, -1, 0, true);
    dwfl_report_end(session, NULL, NULL);
    if (module && kind == SYMBOL_UNNAMED)
        add_unnamed(module, texts, symbols);
    else if (module)
        add_symbols(module, kind, texts, symbols);
    dwfl_end(session);
}

#else

void read_elf_symbols(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED enum symbol_kind kind,
                      G_GNUC_UNUSED GStringChunk *texts, G_GNUC_UNUSED GArray *symbols)
{
}

#endif
