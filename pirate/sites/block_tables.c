#include "pirate/sites/block_tables.h"

#include "target/symbols/symbols.h"

#include <elf.h>
#include <stddef.h>
#include <string.h>
#include <sys/uio.h>

enum { MOST_REMEMBERED_PROCESSES = 1024 };

/* A program that has just begun may not have loaded the library yet. */
enum { LOOKS_BEFORE_GIVING_A_REASON = 3 };
static const uint64_t LOOK_EVERY_NS = 100000000;

struct block_tables {
    GHashTable *by_pid;
    Symbols *symbols;
    GStringChunk *texts;
};

static void free_table(void *element)
{
    BlockTable *table = element;
    g_clear_pointer(&table->mappings, g_array_unref);
    g_free(table);
}

BlockTables *block_tables_new(void)
{
    BlockTables *tables = g_new(BlockTables, 1);
    *tables = (BlockTables){g_hash_table_new_full(NULL, NULL, NULL, free_table), symbols_new(),
                            g_string_chunk_new(1 << 12)};
    return tables;
}

void block_tables_free(BlockTables *tables)
{
    if (!tables)
        return;
    g_hash_table_unref(tables->by_pid);
    symbols_free(tables->symbols);
    g_string_chunk_free(tables->texts);
    g_free(tables);
}

static bool read_part(const BlockTable *table, size_t offset, void *into, size_t bytes)
{
    struct iovec here = {into, bytes}, there = {(void *)(table->address + offset), bytes};
    return process_vm_readv(table->thread, &here, 1, &there, 1, 0) == (ssize_t)bytes;
}

static bool read_head(BlockTable *table)
{
    return table->address && read_part(table, 0, &table->head, sizeof table->head) &&
           table->head.version == ALLOCATION_TABLE_VERSION;
}

static void map_again(BlockTables *tables, BlockTable *table)
{
    g_clear_pointer(&table->mappings, g_array_unref);
    table->mappings = read_mappings(table->pid, tables->texts);
}

static uint64_t find_address(BlockTables *tables, const BlockTable *table)
{
    for (size_t i = 0; i < table->mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(table->mappings, struct mapping, i);
        if (mapping->offset != 0 || !g_str_has_suffix(mapping->name, "/" ALLOCATION_LIBRARY))
            continue;
        const GArray *all =
            symbols_of_object(tables->symbols, table->pid, mapping, SYMBOL_VARIABLE);
        for (size_t v = 0; v < all->len; v++)
            if (g_str_equal(g_array_index(all, struct symbol, v).name, ALLOCATION_TABLE_SYMBOL))
                return mapping->start + g_array_index(all, struct symbol, v).offset;
    }
    return 0;
}

/* NULL where it cannot be read. */
static char *read_proc_file(pid_t thread, const char *name, size_t *bytes)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", thread, name);
    char *contents = NULL;
    g_file_get_contents(path, &contents, bytes, NULL);
    return contents;
}

static bool has_no_loader(pid_t thread)
{
    size_t bytes = 0;
    g_autofree Elf64_auxv_t *entries = (void *)read_proc_file(thread, "auxv", &bytes);
    for (size_t i = 0; i < bytes / sizeof *entries; i++)
        if (entries[i].a_type == AT_BASE)
            return entries[i].a_un.a_val == 0;
    return false;
}

/* NULL for a process that is ending. */
static Finding *why_none(const BlockTable *table, const char *name)
{
    struct process_status status;
    size_t bytes = 0;
    g_autofree char *environment = read_proc_file(table->thread, "environ", &bytes);
    if (!process_status(table->thread, &status) || status.rss_bytes == 0)
        return NULL;
    if (!environment || table->address)
        return FINDING(ALLOCATIONS_UNREADABLE, name);
    if (has_no_loader(table->thread))
        return FINDING(ALLOCATIONS_STATIC, name);
    return memmem(environment, bytes, ALLOCATION_LIBRARY, strlen(ALLOCATION_LIBRARY))
               ? FINDING(ALLOCATIONS_NOT_LOADED, name)
               : FINDING(ALLOCATIONS_NOT_PRELOADED, name);
}

static void add_once(Findings *findings, Finding *finding)
{
    if (finding && !findings_with_code(findings, finding->code))
        findings_add(findings, finding);
    else
        finding_free(finding);
}

static bool lacks(const Findings *findings, enum finding_kind kind)
{
    return !findings_with_code(findings, finding_row(kind)->code);
}

static void explain(const BlockTable *table, bool is_readable, Findings *findings)
{
    bool own_malloc =
             is_readable && table->head.has_own_malloc && lacks(findings, FINDING_OWN_ALLOCATOR),
         dropped =
             is_readable && table->head.dropped && lacks(findings, FINDING_ALLOCATIONS_DROPPED);
    char name[32];
    if ((is_readable && !own_malloc && !dropped) ||
        !read_small_file(name, sizeof name, "/proc/%d/comm", table->pid))
        return;
    g_strchomp(name);
    add_once(findings, !is_readable ? why_none(table, name)
                       : own_malloc ? FINDING(OWN_ALLOCATOR, name)
                                    : FINDING(ALLOCATIONS_DROPPED, name));
}

static bool look_for_table(BlockTables *tables, BlockTable *table, Findings *findings)
{
    table->thread = living_thread(table->pid);
    map_again(tables, table);
    table->address = find_address(tables, table);
    if (read_head(table)) {
        table->times_lacking = 0;
        return true;
    }
    if (++table->times_lacking == LOOKS_BEFORE_GIVING_A_REASON)
        explain(table, false, findings);
    table->address = 0;
    return false;
}

BlockTable *block_table_of(BlockTables *tables, pid_t pid, uint64_t now_ns, Findings *findings)
{
    BlockTable *table = g_hash_table_lookup(tables->by_pid, GINT_TO_POINTER(pid));
    if (!table) {
        if (g_hash_table_size(tables->by_pid) >= MOST_REMEMBERED_PROCESSES)
            g_hash_table_remove_all(tables->by_pid);
        g_hash_table_insert(tables->by_pid, GINT_TO_POINTER(pid), table = g_new0(BlockTable, 1));
        table->pid = pid;
    }
    if (!read_head(table)) {
        if (!table->address && now_ns < table->next_look_ns)
            return NULL;
        table->next_look_ns = now_ns + LOOK_EVERY_NS;
        if (!look_for_table(tables, table, findings))
            return NULL;
    }
    explain(table, true, findings);
    return table;
}

/* The program can write over the table, so nothing in it is taken on trust. */
static bool is_plausible(const struct sampled_block *block)
{
    const uint64_t MOST_BYTES = UINT64_C(1) << 47;
    return block->address && block->bytes > 0 && block->scale >= 1 &&
           (double)block->bytes * block->scale < (double)MOST_BYTES;
}

static size_t read_blocks(const BlockTable *table, size_t offset, size_t places,
                          struct sampled_block *blocks)
{
    size_t count = 0;
    if (places && read_part(table, offset, blocks, places * sizeof *blocks))
        for (size_t i = 0; i < places; i++)
            if (is_plausible(&blocks[i]))
                blocks[count++] = blocks[i];
    return count;
}

size_t read_large_blocks(const BlockTable *table, struct sampled_block *blocks)
{
    return read_blocks(table, offsetof(struct allocation_table, large),
                       MIN(table->head.large_used, LARGE_BLOCKS), blocks);
}

size_t read_buckets(const BlockTable *table, size_t first, size_t count,
                    struct sampled_block *blocks)
{
    return read_blocks(table,
                       offsetof(struct allocation_table, buckets) +
                           first * BLOCKS_IN_BUCKET * sizeof *blocks,
                       count * BLOCKS_IN_BUCKET, blocks);
}

static bool find_code(const BlockTable *table, struct call *call)
{
    for (size_t i = 0; i < table->mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(table->mappings, struct mapping, i);
        if (mapping->executable && call->address - mapping->start < mapping->end - mapping->start) {
            call->mapping = *mapping;
            return true;
        }
    }
    return false;
}

size_t read_calls(BlockTables *tables, BlockTable *table, const struct sampled_block *block,
                  struct call calls[STACK_DEPTH])
{
    struct call_stack stack;
    if (block->stack >= CALL_STACKS ||
        !read_part(table, offsetof(struct allocation_table, stacks) + block->stack * sizeof stack,
                   &stack, sizeof stack) ||
        stack.hash != block->stack_hash)
        return 0;
    size_t count = 0;
    for (bool is_fresh = false; count < STACK_DEPTH && stack.returns[count]; count++) {
        /* The instruction after a call may be of another line, or of another function. */
        calls[count] = (struct call){stack.returns[count] - 1};
        if (find_code(table, &calls[count]) || is_fresh)
            continue;
        map_again(tables, table);
        is_fresh = true;
        find_code(table, &calls[count]);
    }
    return count;
}
