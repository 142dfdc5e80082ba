#include "target/helper/helper.h"

#include "base/cpus.h"
#include "base/small_file.h"
#include "target/helper/entering.h"

#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

struct helper {
    struct entry entry;
    pid_t process;
    bool owes_answer;
};

Helper *helper_start(pid_t process, int cpu, bool is_descendant, enum refusal *refusal)
{
    /* A thread that waits would begin its timeout again. Memory that is borrowed by vfork outlives
     * the process, and the helper must be taken out of it. */
    struct process_status status;
    struct entry entry = {running_thread(process), cpu, is_descendant,
                          process_status(process, &status) && status.has_execed};
    enter(&entry);
    *refusal = entry.refusal;
    if (!entry.refusal)
        return g_memdup2(&(Helper){entry, process}, sizeof(Helper));
    close_kept_file(&entry.requests_fd);
    close_kept_file(&entry.answers_fd);
    return NULL;
}

static bool has_cookie(const Helper *helper, pid_t thread)
{
    uint64_t cookie = 0;
    struct iovec here = {&cookie, sizeof cookie},
                 there = {(void *)cookie_address(&helper->entry), sizeof cookie};
    return process_vm_readv(thread, &here, 1, &there, 1, 0) > 0 && cookie == helper->entry.cookie;
}

static void end_within(Helper *helper, int patience_ms)
{
    if (!helper)
        return;
    /* Its memory may outlive the process: after a vfork, that is the parent's. */
    if (has_cookie(helper, helper->entry.helper))
        withdraw(&helper->entry);
    close(helper->entry.requests_fd);
    /* An ending process gives up its memory before its files. */
    poll(&(struct pollfd){helper->entry.answers_fd}, 1, patience_ms);
    close(helper->entry.answers_fd);
    g_free(helper);
}

void helper_end(Helper *helper)
{
    end_within(helper, 0);
}

void helper_end_and_wait(Helper *helper)
{
    enum { PATIENCE_MS = 2000 };
    end_within(helper, PATIENCE_MS);
}

pid_t helper_pid(const Helper *helper)
{
    return helper->entry.helper;
}

bool helper_move(const Helper *helper, int cpu)
{
    return has_cookie(helper, helper->entry.helper) && pin_process(helper->entry.helper, cpu);
}

bool helper_is_current(const Helper *helper)
{
    return has_cookie(helper, helper->entry.thread) ||
           has_cookie(helper, living_thread(helper->process));
}

static bool await_answer(Helper *helper, struct timed_line *lines, int patience_ms)
{
    helper->owes_answer =
        poll(&(struct pollfd){helper->entry.answers_fd, POLLIN}, 1, patience_ms) <= 0 ||
        read(helper->entry.answers_fd, lines, MOST_TIMED_LINES * sizeof *lines) <= 0;
    return !helper->owes_answer;
}

bool helper_time(Helper *helper, struct timed_line *lines, size_t count)
{
    /* It may wait for a lock of the target's, or be held back with the target's cgroup. */
    enum { PATIENCE_MS = 20 };
    struct timed_line answer[MOST_TIMED_LINES];
    if ((helper->owes_answer && !await_answer(helper, answer, 0)) ||
        write(helper->entry.requests_fd, lines, count * sizeof *lines) < 0 ||
        !await_answer(helper, answer, PATIENCE_MS))
        return false;
    memcpy(lines, answer, count * sizeof *lines);
    return true;
}
