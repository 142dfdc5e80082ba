#include "pirate/counters/profiler.h"

#include "pirate/counters/events.h"
#include "target/process/procfs.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Five seconds of samples, and half of what any user may lock for each CPU. */
enum { RING_BYTES = 256 << 10 };

struct profiler {
    GArray *fds;
    GPtrArray *rings; /* one a CPU: an inherited event can have no other kind */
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
    attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID;
    attr.inherit = 1;
    attr.mmap = 1;

    Profiler *profiler = g_new(Profiler, 1);
    *profiler = (Profiler){g_array_new(false, false, sizeof(int)), g_ptr_array_new()};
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
    g_free(profiler);
}

/* Records are whole words, so a word never wraps round the ring. */
static const void *word(const struct perf_event_mmap_page *ring, size_t index)
{
    return (const char *)ring + getpagesize() + (ring->data_tail + 8 * index) % RING_BYTES;
}

static bool next_in_ring(struct perf_event_mmap_page *ring, struct profile_event *event)
{
    while (ring->data_tail != __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
        struct perf_event_header header = *(const struct perf_event_header *)word(ring, 0);
        bool in_user = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
        if (header.type == PERF_RECORD_SAMPLE)
            *event = (struct profile_event){in_user ? PROFILE_USER : PROFILE_KERNEL,
                                            *(const pid_t *)word(ring, 2),
                                            *(const uint64_t *)word(ring, 1)};
        else if (header.type == PERF_RECORD_MMAP)
            *event = (struct profile_event){PROFILE_NEW_MAPPING, *(const pid_t *)word(ring, 1), 0};
        __atomic_store_n(&ring->data_tail, ring->data_tail + header.size, __ATOMIC_RELEASE);
        if (header.type == PERF_RECORD_SAMPLE || header.type == PERF_RECORD_MMAP)
            return true;
    }
    return false;
}

bool profiler_next(Profiler *profiler, struct profile_event *event)
{
    for (size_t i = 0; i < profiler->rings->len; i++)
        if (next_in_ring(profiler->rings->pdata[i], event))
            return true;
    return false;
}
