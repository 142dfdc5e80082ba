#include "base/scheduling.h"

#include <errno.h>
#include <sched.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

void wake_promptly(bool promptly)
{
    /* A short slice wins the CPU at once from Linux 6.12 on, and needs no privilege. */
    const uint64_t SHORT_SLICE_NS = 500000;
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } attributes = {.size = sizeof attributes, .policy = SCHED_OTHER};
    attributes.nice = getpriority(PRIO_PROCESS, 0);
    attributes.runtime_ns = promptly ? SHORT_SLICE_NS : 0;
    if (sched_getscheduler(0) == SCHED_OTHER)
        syscall(SYS_sched_setattr, 0, &attributes, 0);
}

bool start_pinned_thread(pthread_t *thread, int cpu, void *(*main)(void *), void *argument)
{
    enum { STACK_BYTES = 512 << 10 };
    pthread_attr_t attributes;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setaffinity_np(&attributes, sizeof one, &one);
    int cause = pthread_create(thread, &attributes, main, argument);
    pthread_attr_destroy(&attributes);
    errno = cause;
    return cause == 0;
}
