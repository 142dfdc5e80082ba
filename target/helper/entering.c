#include "target/helper/entering.h"

#include "base/clock.h"
#include "base/cpus.h"
#include "target/helper/timing_code.h"
#include "target/helper/tracee.h"
#include "target/process/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define ALLOW(call)                                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##call, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)
#define DENY BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM)

/* The process can rewrite the helper's code. So that it cannot get back a right that it gives up
 * later, the helper may make only these calls. */
static const struct sock_filter FILTER[] = {
    LOAD(arch),    BPF_JUMP(BPF_JMP | BPF_JEQ, SYSTEM_CALL_ARCHITECTURE, 1, 0),
    DENY,          LOAD(nr),
    ALLOW(read),   ALLOW(write),
    ALLOW(munmap), ALLOW(rt_sigreturn),
    ALLOW(ppoll),  ALLOW(exit),
    DENY};

/* What the calls below point to. It follows the code. */
struct constants {
    uint64_t cookie;
    char name[16], root[8];
    struct {
        uint64_t handler, flags, restorer, mask; /* as the kernel takes them */
    } on_fault;
    struct rlimit no_core;
    struct sock_fprog program;
    struct sock_filter filter[G_N_ELEMENTS(FILTER)];
};

static size_t code_bytes(void)
{
    return (uintptr_t)timing_code_end - (uintptr_t)timing_code;
}

static uint64_t copy_of(const struct entry *entry, const char *label)
{
    return entry->area + ((uintptr_t)label - (uintptr_t)timing_code);
}

#define CONSTANT(entry, member)                                                                    \
    (copy_of(entry, timing_code_end) + offsetof(struct constants, member))

uint64_t cookie_address(const struct entry *entry)
{
    return CONSTANT(entry, cookie);
}

static uint64_t buffer_of(const struct entry *entry)
{
    return entry->area + HELPER_CODE_BYTES;
}

/* No page is ever both writable and executable, and no child of the process inherits one. */
static bool make_area(struct entry *entry, struct tracee *maker)
{
    enum { HAS_RESTORER = 0x04000000 };
    long area = TRACEE_CALL(maker, mmap, 0, HELPER_AREA_BYTES, PROT_READ | PROT_EXEC,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area < 0)
        return false;
    entry->area = area;
    entry->cookie = monotonic_ns();
    struct constants constants = {
        entry->cookie,
        HELPER_NAME,
        "/",
        {copy_of(entry, skip_faulting_line), SA_SIGINFO | SA_RESTART | HAS_RESTORER,
         copy_of(entry, end_handler)},
        .program = {G_N_ELEMENTS(FILTER), (void *)CONSTANT(entry, filter)}};
    memcpy(constants.filter, FILTER, sizeof FILTER);
    return TRACEE_CALL(maker, madvise, area, HELPER_AREA_BYTES, MADV_DONTFORK) == 0 &&
           TRACEE_CALL(maker, mprotect, buffer_of(entry), HELPER_AREA_BYTES - HELPER_CODE_BYTES,
                       PROT_READ | PROT_WRITE) == 0 &&
           tracee_write(maker, area, timing_code, code_bytes()) &&
           tracee_write(maker, cookie_address(entry), &constants, sizeof constants);
}

static void remove_area(const struct entry *entry, struct tracee *tracee)
{
    if (entry->area)
        TRACEE_CALL(tracee, munmap, entry->area, HELPER_AREA_BYTES);
}

static enum refusal beget(struct entry *entry, struct tracee *thread, struct tracee *middle,
                          struct tracee *helper)
{
    enum { UNSHARING = 2 }; /* CLOSE_RANGE_UNSHARE */
    if (!pin_process(middle->thread, entry->cpu))
        return REFUSAL_NO_ROOM;
    long closed = TRACEE_CALL(middle, close_range, 0, UINT32_MAX, UNSHARING);
    if (closed != 0)
        return closed == -ESRCH ? REFUSAL_NOT_NOW : REFUSAL_OLD_KERNEL;
    if (!make_area(entry, middle))
        return REFUSAL_NO_ROOM;
    if (TRACEE_CALL(thread, prctl, PR_GET_CHILD_SUBREAPER, buffer_of(entry)) != 0)
        return REFUSAL_NOT_NOW;
    if (tracee_read(thread, buffer_of(entry)) != 0)
        return REFUSAL_ADOPTS_ORPHANS;
    TRACEE_CALL(middle, prctl, PR_SET_NAME, CONSTANT(entry, name));
    TRACEE_CALL(middle, clone, CLONE_VM);
    return tracee_take_child(middle, helper) ? REFUSAL_NONE : REFUSAL_NO_ROOM;
}

/* The helper is the child of a child that ends at once, so that it is not the process's own. */
static enum refusal make_orphan(struct entry *entry, struct tracee *thread, struct tracee *helper)
{
    struct tracee middle;
    /* With no signal for its end, a child is not seen by `wait`. */
    long number = TRACEE_CALL(thread, clone, CLONE_VM | CLONE_FILES);
    if (!tracee_take_child(thread, &middle))
        return number == -EAGAIN || number == -ENOMEM ? REFUSAL_NO_ROOM : REFUSAL_NOT_NOW;
    enum refusal refusal = beget(entry, thread, &middle, helper);
    if (refusal)
        remove_area(entry, &middle);
    tracee_end(&middle);
    TRACEE_CALL(thread, wait4, number, 0, __WCLONE);
    return refusal;
}

static int open_other_end(const struct tracee *helper, int fd, int mode)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", helper->thread, fd);
    return open(path, mode | O_CLOEXEC | O_NONBLOCK);
}

/* With no other file open, its pipes get the first four numbers. */
static bool connect_pipes(struct entry *entry, struct tracee *helper)
{
    for (int pipe = 0; pipe < 2; pipe++)
        if (TRACEE_CALL(helper, pipe2, buffer_of(entry)) != 0)
            return false;
    /* As its reader too, we get no SIGPIPE from a helper that was killed. */
    entry->requests_fd = open_other_end(helper, REQUESTS_FD, O_RDWR);
    entry->answers_fd = open_other_end(helper, ANSWERS_FD, O_RDONLY);
    return entry->requests_fd >= 0 && entry->answers_fd >= 0 &&
           TRACEE_CALL(helper, close_range, REQUESTS_FD + 1, ANSWERS_FD - 1) == 0;
}

static bool confine(const struct entry *entry, struct tracee *helper)
{
    return TRACEE_CALL(helper, prctl, PR_SET_NO_NEW_PRIVS, 1) == 0 &&
           TRACEE_CALL(helper, seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                       CONSTANT(entry, program)) == 0;
}

/* `process` is as its own namespace numbers it. */
static enum refusal set_apart(struct entry *entry, struct tracee *helper, long process)
{
    const uint64_t ALL_BUT_FAULTS = ~(UINT64_C(1) << (SIGSEGV - 1) | UINT64_C(1) << (SIGBUS - 1));
    TRACEE_CALL(helper, prlimit64, 0, RLIMIT_CORE, CONSTANT(entry, no_core));
    TRACEE_CALL(helper, chdir, CONSTANT(entry, root));
    uint64_t on_fault = CONSTANT(entry, on_fault), mask_bytes = sizeof ALL_BUT_FAULTS;
    long own = TRACEE_CALL(helper, setsid, 0), watched = entry->ends_with_process ? process : own;
    return own > 0 && TRACEE_CALL(helper, rt_sigaction, SIGSEGV, on_fault, 0, mask_bytes) == 0 &&
                   TRACEE_CALL(helper, rt_sigaction, SIGBUS, on_fault, 0, mask_bytes) == 0 &&
                   connect_pipes(entry, helper) &&
                   TRACEE_CALL(helper, pidfd_open, watched) == WATCHED_FD &&
                   confine(entry, helper) &&
                   ptrace(PTRACE_SETSIGMASK, helper->thread, mask_bytes, &ALL_BUT_FAULTS) == 0
               ? REFUSAL_NONE
               : REFUSAL_NO_ROOM;
}

static int trace_entry(void *argument)
{
    static const enum refusal of_hold[] = {[HOLD_NOT_NOW] = REFUSAL_NOT_NOW,
                                           [HOLD_FORBIDDEN] = REFUSAL_FORBIDDEN,
                                           [HOLD_OTHER_ARCHITECTURE] = REFUSAL_OTHER_ARCHITECTURE};
    struct entry *entry = argument;
    struct tracee thread, helper;
    struct tracee_state state;
    entry->refusal = of_hold[tracee_hold(&thread, entry->thread, &state)];
    if (entry->refusal)
        return 0;
    /* Again, now that it can change nothing. */
    entry->refusal = visible_refusal(entry->thread, entry->is_descendant);
    if (!entry->refusal)
        entry->refusal = make_orphan(entry, &thread, &helper);
    long process = entry->refusal ? 0 : TRACEE_CALL(&thread, getpid, 0);
    tracee_release(&thread, &state);
    if (entry->refusal)
        return 0;
    entry->helper = helper.thread;
    entry->refusal = set_apart(entry, &helper, process);
    if (entry->refusal) {
        remove_area(entry, &helper);
        tracee_end(&helper);
    } else {
        tracee_release_to(&helper, copy_of(entry, serve_requests), buffer_of(entry),
                          entry->area + HELPER_AREA_BYTES);
    }
    return 0;
}

void enter(struct entry *entry)
{
    entry->requests_fd = entry->answers_fd = -1;
    entry->refusal = visible_refusal(entry->thread, entry->is_descendant);
    if (entry->refusal)
        return;
    entry->refusal = REFUSAL_NO_ROOM; /* for the tracer itself */
    run_as_tracer(trace_entry, entry, entry->is_descendant);
}

static int trace_withdrawal(void *argument)
{
    const struct entry *entry = argument;
    struct tracee helper;
    struct tracee_state state;
    if (tracee_hold(&helper, entry->helper, &state) != HOLD_MADE)
        return 0;
    remove_area(entry, &helper);
    tracee_end(&helper);
    return 0;
}

void withdraw(const struct entry *entry)
{
    run_as_tracer(trace_withdrawal, (void *)entry, entry->is_descendant);
}
