#include "target/symbols/debug_info.h"

bool debug_servers_are_set(void)
{
    const char *urls = g_getenv("DEBUGINFOD_URLS");
    return urls && *urls;
}

#if HAVE_ELFUTILS

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

enum { MOST_NESTED = 128 };

struct debug_info {
    Dwfl *session;
    Dwfl_Module *module;
    GStringChunk *texts;
};

DebugInfo *debug_info_open(const char *path, int *fd, GStringChunk *texts)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    DebugInfo *info = g_new(DebugInfo, 1);
    *info = (DebugInfo){dwfl_begin(&callbacks), NULL, texts};
    if (info->session) {
        info->module = dwfl_report_elf(info->session, path, path, *fd, 0, true);
        dwfl_report_end(info->session, NULL, NULL);
    }
    if (info->module) {
        *fd = -1;
        return info;
    }
    debug_info_free(info);
    return NULL;
}

void debug_info_free(DebugInfo *info)
{
    if (info)
        dwfl_end(info->session);
    g_free(info);
}

static Dwarf_Addr address_of(Dwfl_Module *module, uint64_t offset)
{
    GElf_Addr bias;
    GElf_Phdr segment;
    Elf *elf = dwfl_module_getelf(module, &bias);
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
            return offset - segment.p_offset + segment.p_vaddr + bias;
    return 0;
}

/* Clang writes no index of the units' addresses. */
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    return unit;
}

/* The functions that hold the address, the outermost first. Returns how many. The library's own
 * search does not look inside namespaces, where Clang and Rust put functions. */
static size_t find_scopes(Dwarf_Die *unit, Dwarf_Addr address, Dwarf_Die scopes[MOST_NESTED])
{
    Dwarf_Die path[MOST_NESTED];
    size_t count = 0, depth = 0, found_depth = 0;
    bool more = dwarf_child(unit, &path[0]) == 0;
    while (more || depth > found_depth) {
        if (!more) {
            depth--;
            more = dwarf_siblingof(&path[depth], &path[depth]) == 0;
            continue;
        }
        Dwarf_Die *entry = &path[depth];
        int tag = dwarf_tag(entry);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        bool holds =
            (is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(entry, address) > 0;
        if (holds && is_function)
            scopes[count++] = *entry;
        bool enters = (holds || tag == DW_TAG_namespace || tag == DW_TAG_module ||
                       tag == DW_TAG_structure_type || tag == DW_TAG_class_type) &&
                      depth + 1 < MOST_NESTED && dwarf_child(entry, entry + 1) == 0;
        if (holds && !enters)
            break;
        depth += enters;
        found_depth = holds ? depth : found_depth;
        more = enters || dwarf_siblingof(entry, entry) == 0;
    }
    return count;
}

static const char *text_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/* Only a mangled name has more to say than the plain one. */
static const char *name_of(Dwarf_Die *function)
{
    const char *mangled = text_attribute(function, DW_AT_linkage_name);
    return mangled && (mangled[0] == '_' && g_ascii_isupper(mangled[1]))
               ? mangled
               : text_attribute(function, DW_AT_name);
}

static struct source_frame caller_of(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word file, line;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct source_frame){0};
    return (struct source_frame){NULL, dwarf_filesrc(files, file, NULL, NULL), (unsigned)line};
}

static struct source_frame line_at(Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line;
    if (!row || dwarf_lineno(row, &line) != 0)
        return (struct source_frame){0};
    return (struct source_frame){NULL, dwarf_linesrc(row, NULL, NULL), (unsigned)line};
}

static void append_frame(DebugInfo *info, GArray *frames, const char *function,
                         struct source_frame frame)
{
    if (!function)
        return;
    g_autofree char *unversioned = g_strndup(function, strcspn(function, "@"));
    frame.function = g_string_chunk_insert_const(info->texts, unversioned);
    frame.file = frame.file ? g_string_chunk_insert_const(info->texts, frame.file) : NULL;
    g_array_append_val(frames, frame);
}

static const char *symbol_at(Dwfl_Module *module, Dwarf_Addr address)
{
    GElf_Off within;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module, address, &within, &symbol, NULL, NULL, NULL);
    return name && within < symbol.st_size ? name : NULL;
}

void debug_info_describe(DebugInfo *info, uint64_t offset, GArray *frames)
{
    Dwarf_Addr address = address_of(info->module, offset), bias = 0;
    Dwarf_Die *unit = unit_at(info->module, address, &bias), scopes[MOST_NESTED];
    struct source_frame place = unit ? line_at(unit, address - bias) : (struct source_frame){0};
    size_t count = unit ? find_scopes(unit, address - bias, scopes) : 0;
    if (count == 0)
        append_frame(info, frames, symbol_at(info->module, address), place);
    while (count-- > 0) {
        append_frame(info, frames, name_of(&scopes[count]), place);
        place = caller_of(unit, &scopes[count]);
    }
}

#else

DebugInfo *debug_info_open(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED int *fd,
                           G_GNUC_UNUSED GStringChunk *texts)
{
    return NULL;
}

void debug_info_free(G_GNUC_UNUSED DebugInfo *info)
{
}

void debug_info_describe(G_GNUC_UNUSED DebugInfo *info, G_GNUC_UNUSED uint64_t offset,
                         G_GNUC_UNUSED GArray *frames)
{
}

#endif
