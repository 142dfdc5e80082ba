#include "target/progress.h"

#include "target/include/pirate.h"
#include "target/process/procfs.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/stat.h>

enum { NO_ID = -1 };

static const uint64_t TIME_MASK = UINT64_MAX >> PIRATE_OPEN_BITS;
static const uint64_t OPEN_MASK = (1U << PIRATE_OPEN_BITS) - 1;

/* No program does this much in one window; a count that does has gone backwards. */
static const uint64_t IMPOSSIBLE_COUNT = UINT64_C(1) << 52;

struct progress {
    int fd;
    char path[64];
    struct pirate_file *copy; /* only the head and the claimed slots are kept up */
    GPtrArray *point_names, *region_names;
    struct {
        int id;
        uint64_t kind;
    } slots[PIRATE_SLOTS];
    int default_id;
    uint64_t next_mark, waited_for_mark;
    struct progress_troubles troubles;
};

static void start_file(Progress *progress, int fd)
{
    if (progress->fd >= 0)
        close(progress->fd);
    progress->fd = fd;
    memset(progress->slots, 0, sizeof progress->slots);
    memset(progress->copy, 0, offsetof(struct pirate_file, slots));
    progress->next_mark = progress->waited_for_mark = 0;
    progress->troubles = (struct progress_troubles){0};
}

Progress *progress_new(void)
{
    Progress *progress = g_new0(Progress, 1);
    progress->fd = -1;
    progress->default_id = NO_ID;
    progress->copy = g_new0(struct pirate_file, 1);
    progress->point_names = g_ptr_array_new_with_free_func(g_free);
    progress->region_names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(progress->region_names, NULL);
    return progress;
}

void progress_free(Progress *progress)
{
    if (!progress)
        return;
    start_file(progress, -1);
    g_ptr_array_unref(progress->point_names);
    g_ptr_array_unref(progress->region_names);
    g_free(progress->copy);
    g_free(progress);
}

const char *progress_create_file(Progress *progress, GError **error)
{
    /* With no name in any folder, it cannot be left behind. */
    start_file(progress, memfd_create("pirate-progress", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (progress->fd < 0 || ftruncate(progress->fd, sizeof(struct pirate_file)) != 0 ||
        pwrite(progress->fd, PIRATE_FILE_MAGIC, sizeof progress->copy->magic, 0) < 0 ||
        fcntl(progress->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0) {
        system_error(error, "cannot make the progress file");
        start_file(progress, -1);
        return NULL;
    }
    snprintf(progress->path, sizeof progress->path, "/proc/%d/fd/%d", getpid(), progress->fd);
    return progress->path;
}

int progress_fd(const Progress *progress)
{
    return progress->fd;
}

void progress_find_file(Progress *progress, pid_t pid)
{
    static const char prefix[] = PIRATE_FILE_VARIABLE "=";
    pid = living_thread(pid);
    g_autofree char *environ_path = g_strdup_printf("/proc/%d/environ", pid);
    g_autofree char *entries = NULL;
    size_t length = 0;
    g_file_get_contents(environ_path, &entries, &length, NULL);
    for (size_t at = 0; at < length; at += strlen(entries + at) + 1) {
        if (!g_str_has_prefix(entries + at, prefix))
            continue;
        const char *given = entries + at + strlen(prefix);
        g_autofree char *path =
            g_strdup_printf("/proc/%d/%s/%s", pid, *given == '/' ? "root" : "cwd", given);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
            start_file(progress, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
        break;
    }
    /* Marks from before we came are not part of this recording. */
    progress_read(progress, 0, &(struct progress_counts){0});
    progress->next_mark = progress->copy->marks_claimed;
}

static int id_of_name(Progress *progress, GPtrArray *names, const char *text, size_t room)
{
    g_autofree char *name = g_strndup(text, room);
    for (size_t id = 0; id < names->len; id++)
        if (g_strcmp0(names->pdata[id], name) == 0)
            return (int)id;
    if (names->len == PROGRESS_IDS) {
        progress->troubles.out_of_slots = true;
        return NO_ID;
    }
    g_ptr_array_add(names, g_steal_pointer(&name));
    return (int)names->len - 1;
}

static void learn_slots(Progress *progress, size_t claimed)
{
    const struct pirate_file *file = progress->copy;
    if (file->progress.count && progress->default_id == NO_ID)
        progress->default_id =
            id_of_name(progress, progress->point_names, "progress", sizeof "progress");
    for (size_t i = 0; i < claimed; i++) {
        const struct pirate_slot *slot = &file->slots[i];
        /* An end alone makes no region, or the whole run would count as outside it. */
        bool unused = slot->kind == PIRATE_KIND_REGION && !slot->clock && !slot->count;
        if (progress->slots[i].kind == slot->kind || unused)
            continue;
        if (progress->slots[i].kind || slot->kind > PIRATE_KIND_REGION) {
            progress->troubles.damaged = true;
            return;
        }
        GPtrArray *names =
            slot->kind == PIRATE_KIND_REGION ? progress->region_names : progress->point_names;
        progress->slots[i].kind = slot->kind;
        progress->slots[i].id = id_of_name(progress, names, slot->name, sizeof slot->name);
    }
}

static void add_region(struct progress_counts *counts, int id, const struct pirate_slot *slot,
                       uint64_t now_ns)
{
    counts->region_ns[id] += (slot->clock >> PIRATE_OPEN_BITS) + (slot->clock & OPEN_MASK) * now_ns;
    counts->region_ends[id] += slot->count;
}

static bool copy_part(Progress *progress, size_t offset, size_t bytes)
{
    return bytes == 0 || pread(progress->fd, (char *)progress->copy + offset, bytes,
                               (off_t)offset) == (ssize_t)bytes;
}

void progress_read(Progress *progress, uint64_t now_ns, struct progress_counts *counts)
{
    const struct pirate_file *file = progress->copy;
    const size_t head_bytes = offsetof(struct pirate_file, slots);
    counts->points = counts->regions = 0;
    if (progress->fd < 0 || progress->troubles.damaged)
        return;
    bool whole = copy_part(progress, 0, head_bytes) &&
                 memcmp(file->magic, PIRATE_FILE_MAGIC, sizeof file->magic) == 0;
    size_t claimed = MIN(file->slots_claimed, PIRATE_SLOTS);
    if (whole && copy_part(progress, head_bytes, claimed * sizeof *file->slots))
        learn_slots(progress, claimed);
    else
        progress->troubles.damaged = true;
    if (progress->troubles.damaged)
        return;

    progress->troubles.out_of_slots |= file->slots_claimed > PIRATE_SLOTS;
    progress->troubles.unbalanced_ends = file->unbalanced_ends;
    progress->troubles.unnamed_data = file->unnamed_data;
    progress->troubles.open_regions = file->any_region.clock & OPEN_MASK;
    counts->points = progress->point_names->len;
    counts->regions = progress->region_names->len > 1 ? progress->region_names->len : 0;
    memset(counts->point, 0, counts->points * sizeof(uint64_t));
    memset(counts->region_ns, 0, counts->regions * sizeof(uint64_t));
    memset(counts->region_ends, 0, counts->regions * sizeof(uint64_t));
    if (progress->default_id != NO_ID)
        counts->point[progress->default_id] = file->progress.count;
    if (counts->regions)
        add_region(counts, 0, &file->any_region, now_ns);
    for (size_t i = 0; i < claimed; i++) {
        int id = progress->slots[i].id;
        if (id != NO_ID && progress->slots[i].kind == PIRATE_KIND_PROGRESS)
            counts->point[id] += file->slots[i].count;
        else if (id != NO_ID && progress->slots[i].kind == PIRATE_KIND_REGION)
            add_region(counts, id, &file->slots[i], now_ns);
    }
}

static void subtract_counts(Progress *progress, const uint64_t *before, size_t known,
                            uint64_t *after, size_t count)
{
    for (size_t id = 0; id < count; id++) {
        after[id] -= id < known ? before[id] : 0;
        progress->troubles.damaged |= after[id] >= IMPOSSIBLE_COUNT;
    }
}

void progress_subtract(Progress *progress, const struct progress_counts *before,
                       struct progress_counts *after)
{
    subtract_counts(progress, before->point, before->points, after->point, after->points);
    subtract_counts(progress, before->region_ends, before->regions, after->region_ends,
                    after->regions);
    for (size_t id = 0; id < after->regions; id++) {
        uint64_t earlier = id < before->regions ? before->region_ns[id] : 0;
        uint64_t inside = (after->region_ns[id] - earlier) & TIME_MASK;
        /* A thread caught between reading the clock and adding it can make this negative. */
        after->region_ns[id] = inside > TIME_MASK / 2 ? 0 : inside;
    }
    if (progress->troubles.damaged)
        after->points = after->regions = 0;
}

const char *progress_name(const Progress *progress, bool region, size_t id)
{
    return (region ? progress->region_names : progress->point_names)->pdata[id];
}

bool progress_next_mark(Progress *progress, struct progress_mark *mark)
{
    uint64_t claimed = progress->copy->marks_claimed;
    if (progress->troubles.damaged || claimed <= progress->next_mark)
        return false;
    if (claimed - progress->next_mark > PIRATE_MARKS) {
        progress->troubles.lost_marks += claimed - PIRATE_MARKS - progress->next_mark;
        progress->next_mark = claimed - PIRATE_MARKS;
    }
    while (progress->next_mark < claimed) {
        struct pirate_mark read = {0};
        uint64_t sequence = progress->next_mark + 1;
        size_t at =
            offsetof(struct pirate_file, marks) + progress->next_mark % PIRATE_MARKS * sizeof read;
        bool ready = pread(progress->fd, &read, sizeof read, (off_t)at) == sizeof read &&
                     read.sequence == sequence;
        /* Its writer may have been interrupted; it gets until the next reading. */
        if (!ready && read.sequence < sequence && progress->waited_for_mark != sequence) {
            progress->waited_for_mark = sequence;
            return false;
        }
        progress->next_mark++;
        if (ready) {
            read.text[sizeof read.text - 1] = '\0';
            mark->monotonic_ns = read.monotonic_ns;
            g_strlcpy(mark->text, read.text, sizeof mark->text);
            return true;
        }
        progress->troubles.lost_marks++;
    }
    return false;
}

void progress_named_ranges(const Progress *progress, GArray *ranges)
{
    const struct pirate_file *file = progress->copy;
    g_array_set_size(ranges, 0);
    for (size_t i = 0; !progress->troubles.damaged && i < MIN(file->slots_claimed, PIRATE_SLOTS);
         i++) {
        const struct pirate_slot *slot = &file->slots[i];
        struct named_range range = {slot->clock, slot->count};
        if (slot->kind || !slot->count)
            continue;
        memcpy(range.name, slot->name, sizeof range.name - 1);
        g_array_append_val(ranges, range);
    }
}

struct progress_troubles progress_troubles(const Progress *progress)
{
    return progress->troubles;
}
