#include "tests/support/hosts.h"

#include "tests/support/check.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NAP_US = 200, MOST_NAPS = 100000 };

struct cues *cues;

pid_t host_start(bool (*function)(void))
{
    if (!cues)
        cues = mmap(NULL, sizeof *cues, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cues->count = 0;
    cues->ready = false;
    cues->finish = false;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t host = fork();
    if (host == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* for Yama */
        bool well = function();
        host_is_ready();
        _exit(!well);
    }
    while (!cues->ready)
        usleep(NAP_US);
    return host;
}

void host_is_ready(void)
{
    cues->ready = true;
}

bool host_idles(void)
{
    bool undisturbed = true;
    for (host_is_ready(); !cues->finish;)
        undisturbed &= usleep(NAP_US) == 0;
    return undisturbed;
}

bool ends_well(pid_t child)
{
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

bool host_finish(pid_t host)
{
    cues->finish = true;
    return ends_well(host);
}

enum refusal host_try(pid_t host, bool is_descendant, Helper **helper)
{
    enum refusal refusal = REFUSAL_NOT_NOW;
    for (int naps = 0; refusal == REFUSAL_NOT_NOW && naps < MOST_NAPS; naps++)
        if (!(*helper = helper_start(host, sched_getcpu(), is_descendant, &refusal)))
            usleep(NAP_US);
    return refusal;
}

Helper *host_enter(pid_t host, bool is_descendant)
{
    Helper *helper = NULL;
    CHECK_EQUAL(host_try(host, is_descendant, &helper), REFUSAL_NONE);
    CU_ASSERT_PTR_NOT_NULL_FATAL(helper);
    return helper;
}

void end_and_reap(Helper *helper)
{
    pid_t pid = helper_pid(helper);
    helper_end(helper);
    CU_ASSERT(ends_well(pid));
}

void await_state(pid_t pid, char state)
{
    struct process_status status = {0};
    for (int naps = 0; process_status(pid, &status) && status.state != state && naps < MOST_NAPS;
         naps++)
        usleep(NAP_US);
    CHECK_EQUAL(status.state, state);
}

uint32_t answer_to(Helper *helper, struct timed_line request)
{
    int naps = 0;
    while (!helper_time(helper, &request, 1) && ++naps < MOST_NAPS)
        usleep(NAP_US);
    CU_ASSERT_FATAL(naps < MOST_NAPS);
    return request.ticks;
}

uint32_t ticks_of(Helper *helper, const void *line)
{
    return answer_to(helper, line_to_time((uintptr_t)line, (uintptr_t)line ^ 1024, true));
}
