#include "analysis/data/site.h"

#include "analysis/data/wrappers.h"

static void clear_frame(struct site_frame *frame)
{
    g_free(frame->function);
    g_free(frame->file);
    g_free(frame->object);
}

static void clear_site(void *element)
{
    struct site *site = element;
    for (size_t i = 0; i < site->depth; i++)
        clear_frame(&site->frames[i]);
    g_free(site->frames);
    g_free(site->name);
}

GArray *site_list_new(void)
{
    GArray *sites = g_array_new(false, true, sizeof(struct site));
    g_array_set_clear_func(sites, clear_site);
    return sites;
}

static struct site_frame frame_of(const Site__Frame *message)
{
    return (struct site_frame){text_from_bytes(message->function),
                               message->has_file ? text_from_bytes(message->file) : NULL,
                               message->has_object ? text_from_bytes(message->object) : NULL,
                               message->line, message->unnamed};
}

/* A stack of nothing but wrappers is named by the outermost. */
static size_t count_wrappers(const Site *message)
{
    size_t count = 0;
    for (bool wraps = true; wraps && count + 1 < message->n_frames; count += wraps) {
        struct site_frame frame = frame_of(message->frames[count]);
        wraps = is_allocation_wrapper(frame.function, frame.file, frame.object);
        clear_frame(&frame);
    }
    return count;
}

static char *name_of(const struct site_frame *frame)
{
    if (!frame->file && !frame->object)
        return g_strdup(frame->function);
    g_autofree char *place = g_path_get_basename(frame->file ? frame->file : frame->object);
    return frame->file ? g_strdup_printf("%s (%s:%u)", frame->function, place, frame->line)
                       : g_strdup_printf("%s (%s)", frame->function, place);
}

void site_list_add(GArray *sites, const Site *message)
{
    if (message->id >= MAX_SITES || message->n_frames > MAX_SITE_FRAMES)
        return;
    g_array_set_size(sites, MAX(sites->len, message->id + 1));
    struct site *site = &g_array_index(sites, struct site, message->id);
    clear_site(site);
    size_t wrappers = count_wrappers(message);
    site->depth = message->n_frames - wrappers;
    site->frames = g_new(struct site_frame, site->depth);
    for (size_t i = 0; i < site->depth; i++)
        site->frames[i] = frame_of(message->frames[wrappers + i]);
    site->name = site->depth ? name_of(site->frames) : g_strdup("[other sites]");
}
