#include "base/scheduling.h"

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
