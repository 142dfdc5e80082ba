#include "pirate/counters/profiler.h"

#include "pirate/counters/events.h"
#include "target/process/procfs.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Four seconds of samples, and half of what any user may lock for each CPU. */
enum { RING_BYTES = 256 << 10 };

struct profiler {
    GArray *fds;
    GPtrArray *rings; /* one a CPU: an inherited event can have no other kind */
    GArray *events;
    GStringChunk *names;
};

static size_t mapped_bytes(void)
{
    return (size_t)getpagesize() + RING_BYTES;
}

static bool open_cpu(Profiler *profiler, const struct perf_event_attr *attr, const pid_t *threads,
                     size_t thread_count, int cpu)
{
    int owner = -1;
    for (size_t i = 0; i < thread_count; i++) {
        int fd = event_open(attr, threads[i], cpu, -1);
        if (fd < 0 && errno == ESRCH)
            continue;
        if (fd < 0)
            return false;
        g_array_append_val(profiler->fds, fd);
        if (owner >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner) != 0)
            return false;
        if (owner >= 0)
            continue;
        void *ring = mmap(NULL, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (ring == MAP_FAILED)
            return false;
        g_ptr_array_add(profiler->rings, ring);
        owner = fd;
    }
    return true;
}

Profiler *profiler_open(const pid_t *threads, size_t thread_count, const cpu_set_t *cpus,
                        bool with_kernel, GError **error)
{
    struct perf_event_attr attr =
        event_of(&(struct pmu){.counts_kernel = with_kernel}, "", ROLE__OTHER, PERF_TYPE_SOFTWARE,
                 PERF_COUNT_SW_TASK_CLOCK)
            .attr;
    attr.sample_period = 1000000000 / PROFILE_HZ;
    attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr.inherit = attr.sample_id_all = 1;
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;

    Profiler *profiler = g_new(Profiler, 1);
    *profiler = (Profiler){g_array_new(false, false, sizeof(int)), g_ptr_array_new(),
                           g_array_new(false, false, sizeof(struct profile_event)),
                           g_string_chunk_new(1 << 12)};
    uint32_t list[CPU_SETSIZE];
    for (size_t i = 0, count = cpus_list(cpus, list); i < count; i++)
        if (!open_cpu(profiler, &attr, threads, thread_count, (int)list[i])) {
            g_autofree char *why = explain_perf_error(errno);
            fail(error, "--functions cannot sample the target: %s; or leave it out", why);
            profiler_close(profiler);
            return NULL;
        }
    return profiler;
}

void profiler_close(Profiler *profiler)
{
    if (!profiler)
        return;
    for (size_t i = 0; i < profiler->rings->len; i++)
        munmap(profiler->rings->pdata[i], mapped_bytes());
    for (size_t i = 0; i < profiler->fds->len; i++)
        close(g_array_index(profiler->fds, int, i));
    g_array_unref(profiler->fds);
    g_ptr_array_unref(profiler->rings);
    g_array_unref(profiler->events);
    g_string_chunk_free(profiler->names);
    g_free(profiler);
}

/* As perf_event_open(2) lays them out. Every one ends with its time. */
union record {
    struct perf_event_header header;
    struct {
        uint64_t header, address;
        pid_t pid;
    } sample;
    struct {
        uint64_t header;
        pid_t pid, parent, thread;
    } task; /* a change of name begins with the pid too */
    struct {
        uint64_t header;
        pid_t pid, thread;
        uint64_t start, bytes, offset, device, inode, generation;
        uint32_t protection, flags;
        char name[PATH_MAX];
    } mapping;
    uint64_t words[(PATH_MAX + 256) / sizeof(uint64_t)];
};

static struct mapping mapping_in(const union record *record, GStringChunk *names)
{
    const char *name = strcmp(record->mapping.name, "//anon") == 0 ? "" : record->mapping.name;
    return (struct mapping){.start = record->mapping.start,
                            .end = record->mapping.start + record->mapping.bytes,
                            .offset = record->mapping.offset,
                            .inode = record->mapping.inode,
                            .executable = true,
                            .name = g_string_chunk_insert_const(names, name)};
}

/* False for a record that says nothing of where code is, or ran. */
static bool read_event(const union record *record, GStringChunk *names, struct profile_event *event)
{
    uint16_t flags = record->header.misc;
    event->pid = record->task.pid;
    switch (record->header.type) {
    case PERF_RECORD_SAMPLE:
        event->kind = (flags & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER
                          ? PROFILE_USER
                          : PROFILE_KERNEL;
        event->pid = record->sample.pid;
        event->address = record->sample.address;
        return true;
    case PERF_RECORD_MMAP2:
        event->kind = PROFILE_NEW_MAPPING;
        event->mapping = mapping_in(record, names);
        return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        event->kind = record->header.type == PERF_RECORD_FORK ? PROFILE_FORK : PROFILE_EXIT;
        event->parent = record->task.parent;
        return record->task.thread == record->task.pid;
    case PERF_RECORD_COMM:
        event->kind = PROFILE_EXEC;
        return flags & PERF_RECORD_MISC_COMM_EXEC;
    default:
        event->kind = PROFILE_LOST;
        return record->header.type == PERF_RECORD_LOST;
    }
}

/* Records are whole words, so a word never wraps round the ring. */
static uint64_t word(const struct perf_event_mmap_page *ring, size_t index)
{
    return *(const uint64_t *)((const char *)ring + getpagesize() +
                               (ring->data_tail + 8 * index) % RING_BYTES);
}

static void empty_ring(Profiler *profiler, struct perf_event_mmap_page *ring)
{
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    union record record = {0};
    while (ring->data_tail != head) {
        record.words[0] = word(ring, 0);
        size_t words = record.header.size / 8;
        for (size_t i = 1; i < MIN(words, G_N_ELEMENTS(record.words)); i++)
            record.words[i] = word(ring, i);
        struct profile_event event = {.time_ns = word(ring, words - 1)};
        if (read_event(&record, profiler->names, &event))
            g_array_append_val(profiler->events, event);
        __atomic_store_n(&ring->data_tail, ring->data_tail + record.header.size, __ATOMIC_RELEASE);
    }
}

static int by_time(const void *left, const void *right)
{
    const struct profile_event *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

const GArray *profiler_take_events(Profiler *profiler)
{
    g_array_set_size(profiler->events, 0);
    for (size_t i = 0; i < profiler->rings->len; i++)
        empty_ring(profiler, profiler->rings->pdata[i]);
    if (profiler->rings->len > 1)
        g_array_sort(profiler->events, by_time);
    return profiler->events;
}
