#include "target/symbols/elf_symbols.h"

#if HAVE_ELFUTILS

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <string.h>

/* Only installed debug files: the library's own search would also ask servers. */
static int find_debug_file(Dwfl_Module *module, G_GNUC_UNUSED void **data,
                           G_GNUC_UNUSED const char *name, G_GNUC_UNUSED Dwarf_Addr base,
                           G_GNUC_UNUSED const char *file, G_GNUC_UNUSED const char *link,
                           G_GNUC_UNUSED GElf_Word checksum, G_GNUC_UNUSED char **found)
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

void read_elf_symbols(const char *path, enum symbol_kind kind, GStringChunk *texts, GArray *symbols)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file,
                                             .section_address = dwfl_offline_section_address};
    Dwfl *session = dwfl_begin(&callbacks);
    if (!session)
        return;
    Dwfl_Module *module = dwfl_report_elf(session, path, path, -1, 0, true);
    dwfl_report_end(session, NULL, NULL);
    if (module)
        add_symbols(module, kind, texts, symbols);
    dwfl_end(session);
}

#else

void read_elf_symbols(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED enum symbol_kind kind,
                      G_GNUC_UNUSED GStringChunk *texts, G_GNUC_UNUSED GArray *symbols)
{
}

#endif
