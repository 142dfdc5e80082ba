#include "pirate/sites/site_names.h"

#include "base/signals.h"
#include "target/symbols/demangle.h"

#include <stdatomic.h>

/* Each run has its code at other addresses, and so other hashes. */
enum { MOST_REMEMBERED_HASHES = 1 << 16 };
enum { UNKNOWN_SITE = 0, MOST_NOTE_BYTES = MAX_FRAME_BYTES / 2, MOST_PATH_BYTES = 1024 };

struct known_stack {
    pid_t pid; /* one that had it */
    size_t depth;
    struct call calls[STACK_DEPTH];
    struct location locations[STACK_DEPTH]; /* once it has been told */
};

struct site_names {
    GHashTable *by_hash, *by_calls; /* ids, plus one */
    struct known_stack *sites[MAX_SITES];
    atomic_size_t count; /* a site is whole before this takes it in */

    Symbols *symbols;
    size_t told;
};

SiteNames *site_names_new(Symbols *symbols)
{
    SiteNames *names = g_new0(SiteNames, 1);
    names->by_hash = g_hash_table_new(NULL, NULL);
    names->by_calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    names->sites[names->count++] = g_new0(struct known_stack, 1);
    names->symbols = symbols;
    return names;
}

void site_names_free(SiteNames *names)
{
    if (!names)
        return;
    for (size_t id = 0; id < names->count; id++)
        g_free(names->sites[id]);
    g_hash_table_unref(names->by_hash);
    g_hash_table_unref(names->by_calls);
    g_free(names);
}

static char *key_of(const struct known_stack *site)
{
    GString *key = g_string_new(NULL);
    for (const struct call *call = site->calls; call < site->calls + site->depth; call++)
        g_string_append_printf(key, "%p+%" PRIx64 " ", (const void *)call->mapping.name,
                               call->address - call->mapping.start + call->mapping.offset);
    return g_string_free(key, false);
}

static size_t id_of_calls(SiteNames *names, const struct known_stack *site)
{
    g_autofree char *key = key_of(site);
    size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(names->by_calls, key)), id = names->count;
    if (known || id == MAX_SITES)
        return known ? known - 1 : UNKNOWN_SITE;
    names->sites[id] = g_memdup2(site, sizeof *site);
    g_hash_table_insert(names->by_calls, g_steal_pointer(&key), GSIZE_TO_POINTER(id + 1));
    return names->count++;
}

uint32_t site_names_id(SiteNames *names, BlockTables *tables, BlockTable *table,
                       const struct sampled_block *block)
{
    void *hash = GSIZE_TO_POINTER(block->stack_hash);
    size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(names->by_hash, hash));
    if (known)
        return known - 1;
    struct known_stack site = {table->pid};
    site.depth = read_calls(tables, table, block, site.calls);
    if (site.depth == 0)
        return UNKNOWN_SITE;
    size_t id = id_of_calls(names, &site);
    if (g_hash_table_size(names->by_hash) >= MOST_REMEMBERED_HASHES)
        g_hash_table_remove_all(names->by_hash);
    g_hash_table_insert(names->by_hash, hash, GSIZE_TO_POINTER(id + 1));
    return id;
}

static void add_frame(GPtrArray *frames, const struct location *location,
                      const struct source_frame *source)
{
    const char *symbol = source ? source->function : location->function;
    g_autofree char *function = demangle(symbol ? symbol : "[no symbol]");
    Site__Frame frame = SITE__FRAME__INIT;
    FIELD_SET(&frame, function, bytes_of(function));
    if (location->object)
        FIELD_SET(&frame, object, bytes_of(location->object));
    if (source && source->file && source->line) {
        FIELD_SET(&frame, file, bytes_of(source->file));
        FIELD_SET(&frame, line, source->line);
    }
    frame.file.len = MIN(frame.file.len, MOST_PATH_BYTES);
    frame.object.len = MIN(frame.object.len, MOST_PATH_BYTES);
    frame.has_unnamed = frame.unnamed = !source && location->is_unnamed;
    if (frames->len < MAX_SITE_FRAMES)
        g_ptr_array_add(frames, message_copy(&frame.base));
}

/* Inlined functions make several frames of one call. Looking one up can take milliseconds, so the
 * answers are kept, by file and offset. */
static const GArray *sources_at(GHashTable *sources, const struct location *location)
{
    g_autofree char *key = g_strdup_printf("%p+%" PRIx64, (void *)location->file, location->offset);
    GArray *frames = g_hash_table_lookup(sources, key);
    if (frames)
        return frames;
    frames = g_array_new(false, false, sizeof(struct source_frame));
    object_file_describe(location->file, location->offset, frames);
    g_hash_table_insert(sources, g_steal_pointer(&key), frames);
    return frames;
}

/* With no sources, it goes by symbols alone. */
static Site *describe(const struct known_stack *site, size_t id, GHashTable *sources)
{
    g_autoptr(GPtrArray) frames = message_array_new();
    for (const struct location *at = site->locations; at < site->locations + site->depth; at++) {
        const GArray *found = sources && at->file ? sources_at(sources, at) : NULL;
        for (size_t i = 0; found && i < found->len; i++)
            add_frame(frames, at, &g_array_index(found, struct source_frame, i));
        if (!found || found->len == 0)
            add_frame(frames, at, NULL);
    }
    Site message = SITE__INIT;
    FIELD_SET(&message, id, id);
    message.frames = (Site__Frame **)frames->pdata;
    message.n_frames = frames->len;
    return message_copy(&message.base);
}

/* In as many notes as it takes. */
static void tell(SiteNames *names, size_t first, GHashTable *sources, Recording *recording)
{
    g_autoptr(GPtrArray) messages = message_array_new();
    for (size_t id = first, bytes = 0; id < names->told; id++) {
        bool stops = sources && ending_signal_is_pending();
        Site *site = describe(names->sites[id], id, stops ? NULL : sources);
        g_ptr_array_add(messages, site);
        bytes += site__get_packed_size(site);
        if (bytes < MOST_NOTE_BYTES && id + 1 < names->told && !stops)
            continue;
        PerfCtrDump *note = recording_note(recording);
        note->sites = (Site **)messages->pdata;
        note->n_sites = messages->len;
        recording_put(recording);
        g_ptr_array_set_size(messages, 0);
        bytes = 0;
        if (stops)
            return;
    }
}

void site_names_tell(SiteNames *names, Recording *recording)
{
    size_t first = names->told;
    for (size_t count = names->count; names->told < count; names->told++) {
        struct known_stack *site = names->sites[names->told];
        for (size_t i = 0; i < site->depth; i++)
            if (site->calls[i].mapping.name)
                site->locations[i] = symbols_locate(
                    names->symbols, site->pid, &site->calls[i].mapping, site->calls[i].address);
    }
    tell(names, first, NULL, recording);
}

void site_names_tell_sources(SiteNames *names, Recording *recording)
{
    g_autoptr(GHashTable) sources =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    site_names_tell(names, recording);
    tell(names, 0, sources, recording);
}
