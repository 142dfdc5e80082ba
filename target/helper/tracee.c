#include "target/helper/tracee.h"

#include "base/clock.h"
#include "base/small_file.h"
#include "target/helper/transfers.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum stop { STOP_NONE, STOP_ASKED, STOP_IN_CALL, STOP_CLONED, STOP_BY_JOB_CONTROL, STOP_SIGNAL };

/* For a thread that waits for a disk, a CPU or its reader. It is ample, since one that is given up
 * on may see that it was interrupted. */
static const uint64_t PATIENCE_NS = 2000000000;

/* The C library's clone, under the name that the sanitizers do not take for a fork. */
extern int plain_clone(int (*function)(void *), void *stack, int flags, void *argument,
                       ...) __asm__("__clone");

struct tracing {
    int (*function)(void *argument);
    void *argument;
    bool is_thread;
};

static int trace(void *argument)
{
    const struct tracing *tracing = argument;
    const uint64_t ALL_SIGNALS = UINT64_MAX;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &ALL_SIGNALS, NULL, sizeof ALL_SIGNALS);
    /* Out of reach of a signal to the recorder's process group, or to its name. */
    if (!tracing->is_thread)
        setsid();
    prctl(PR_SET_NAME, "probe-starter");
    return tracing->function(tracing->argument);
}

void run_as_tracer(int (*function)(void *argument), void *argument, bool of_descendant)
{
    enum { STACK_BYTES = 256 << 10 };
    g_autofree char *stack = g_malloc(STACK_BYTES);
    /* This thread waits meanwhile, so the two can share its thread-local storage. */
    int flags =
        CLONE_VM | CLONE_FILES | CLONE_VFORK | (of_descendant ? CLONE_THREAD | CLONE_SIGHAND : 0);
    pid_t tracer = plain_clone(trace, stack + STACK_BYTES, flags,
                               &(struct tracing){function, argument, of_descendant});
    if (tracer > 0 && !of_descendant)
        waitpid(tracer, NULL, __WCLONE);
}

static bool is_still_held(pid_t thread)
{
    char status[4096];
    read_small_file(status, sizeof status, "/proc/%d/status", thread);
    return number_after(status, "\nTracerPid:") == (uint64_t)gettid() &&
           !strstr(status, "\nState:\tZ");
}

/* It asks the thread itself, since another thread of the recorder may take what `wait` would say.
 */
static enum stop await_stop(pid_t thread, uint64_t patience_ns, int *signal)
{
    const uint64_t SPIN_NS = 1000000;
    enum { NAP_US = 100 };
    siginfo_t details;
    for (uint64_t began_ns = monotonic_ns(); ptrace(PTRACE_GETSIGINFO, thread, 0, &details);) {
        uint64_t waited_ns = monotonic_ns() - began_ns;
        if (waited_ns < SPIN_NS)
            sched_yield();
        else if (waited_ns < patience_ns && is_still_held(thread))
            usleep(NAP_US);
        else
            return STOP_NONE;
    }
    *signal = details.si_signo;
    if (details.si_code == (PTRACE_EVENT_STOP << 8 | *signal))
        return *signal == SIGTRAP ? STOP_ASKED : STOP_BY_JOB_CONTROL;
    if (*signal == SIGTRAP && details.si_code == (PTRACE_EVENT_CLONE << 8 | SIGTRAP))
        return STOP_CLONED;
    return *signal == SIGTRAP && details.si_code == (SIGTRAP | 0x80) ? STOP_IN_CALL : STOP_SIGNAL;
}

/* Only SIGSTOP gets past its mask. That is delivered, and takes effect once it is let go. */
static enum stop run_to_next_stop(const struct tracee *tracee, enum __ptrace_request request)
{
    enum stop stop;
    int signal = 0;
    do {
        if (ptrace(request, tracee->thread, 0, signal) != 0)
            return STOP_NONE;
        stop = await_stop(tracee->thread, PATIENCE_NS, &signal);
        if (stop == STOP_NONE && ptrace(PTRACE_INTERRUPT, tracee->thread, 0, 0) == 0)
            stop = await_stop(tracee->thread, UINT64_MAX, &signal);
    } while (stop == STOP_SIGNAL && signal == SIGSTOP);
    return stop;
}

/* Its number is -1 for a thread that is running. */
static struct system_call call_waited_in(pid_t thread)
{
    char text[256], *at = text;
    struct system_call call = {-1};
    if (!read_small_file(text, sizeof text, "/proc/%d/syscall", thread) || !g_ascii_isdigit(*text))
        return call;
    call.number = strtol(at, &at, 10);
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        call.arguments[i] = strtoull(at, &at, 16);
    return call;
}

/* 0 where it cannot be read, and NO_VDSO for a program with words of another size. */
enum { NO_VDSO = 1 };
static uint64_t vdso_of(pid_t thread)
{
    Elf64_auxv_t entries[64] = {0};
    read_small_file((char *)entries, sizeof entries, "/proc/%d/auxv", thread);
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
        if (entries[i].a_type == AT_SYSINFO_EHDR)
            return entries[i].a_un.a_val;
    return entries[0].a_type ? NO_VDSO : 0;
}

/* Every process has the kernel's vDSO, so one is found there at the same offset as in our own. */
static uint64_t find_call_instruction(const struct tracee *tracee)
{
    const size_t BYTES = sizeof SYSTEM_CALL_INSTRUCTION - 1;
    const Elf64_Ehdr *own = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    const char *found = own ? memmem(own, own->e_shoff, SYSTEM_CALL_INSTRUCTION, BYTES) : NULL;
    uint64_t place = vdso_of(tracee->thread) + ((uintptr_t)found - (uintptr_t)own);
    long word = tracee_read(tracee, place);
    return found && memcmp(&word, SYSTEM_CALL_INSTRUCTION, BYTES) == 0 ? place : 0;
}

/* The kernel aborts a restartable sequence only if it finds the thread still inside it. */
static bool is_in_restartable_sequence(const struct tracee *tracee)
{
    enum { GET_RSEQ_CONFIGURATION = 0x420f, SEQUENCE_AT = 8, START_AT = 8, LENGTH_AT = 16 };
    uint64_t configuration[3] = {0};
    ptrace((enum __ptrace_request)GET_RSEQ_CONFIGURATION, tracee->thread, sizeof configuration,
           configuration);
    uint64_t sequence = configuration[0] ? tracee_read(tracee, configuration[0] + SEQUENCE_AT) : 0;
    return sequence && registers_place(&tracee->own) - tracee_read(tracee, sequence + START_AT) <
                           (uint64_t)tracee_read(tracee, sequence + LENGTH_AT);
}

static enum hold prepare(struct tracee *tracee, struct tracee_state *state)
{
    /* A blocked signal that the thread itself causes would cost it its handler. */
    const uint64_t HELD_BACK = ~(UINT64_C(1) << (SIGSYS - 1));
    long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL;
    if (!(tracee->call_instruction = find_call_instruction(tracee)))
        return HOLD_OTHER_ARCHITECTURE;
    return !is_in_restartable_sequence(tracee) && vectors_read(tracee->thread, &state->vectors) &&
                   ptrace(PTRACE_GETSIGMASK, tracee->thread, sizeof state->signal_mask,
                          &state->signal_mask) == 0 &&
                   ptrace(PTRACE_SETOPTIONS, tracee->thread, 0, options) == 0 &&
                   ptrace(PTRACE_SETSIGMASK, tracee->thread, sizeof HELD_BACK, &HELD_BACK) == 0
               ? HOLD_MADE
               : HOLD_NOT_NOW;
}

static long call_once(struct tracee *tracee, struct system_call call)
{
    Registers registers = tracee->own;
    registers_aim(&registers, tracee->call_instruction, call);
    tracee->child = 0;
    if (!registers_write(tracee->thread, &registers))
        return -ESRCH;
    for (int edges = 0; edges < 2;) { /* into the call, and out of it */
        enum stop stop = run_to_next_stop(tracee, PTRACE_SYSCALL);
        unsigned long child = 0;
        if (stop == STOP_NONE || stop == STOP_SIGNAL)
            return -ESRCH;
        if (stop == STOP_CLONED && ptrace(PTRACE_GETEVENTMSG, tracee->thread, 0, &child) == 0)
            tracee->child = (pid_t)child;
        edges += stop == STOP_IN_CALL;
    }
    return registers_read(tracee->thread, &registers) ? registers_result(&registers) : -ESRCH;
}

/* Nothing shows that a running thread is within a long write, until the stop has cut that short. */
static void finish_transfer(struct tracee *tracee)
{
    struct system_call call = registers_ended_call(&tracee->own);
    for (long moved = registers_result(&tracee->own); moved > 0;) {
        struct remainder rest = remainder_of(tracee->thread, &call, moved);
        long more = rest.bytes ? call_once(tracee, rest.call) : 0;
        if (more <= 0)
            return;
        registers_set_result(&tracee->own, moved += more);
        if ((uint64_t)more < rest.bytes)
            return;
    }
}

enum hold tracee_hold(struct tracee *tracee, pid_t thread, struct tracee_state *state)
{
    int signal = 0;
    *tracee = (struct tracee){thread};
    if (vdso_of(thread) == NO_VDSO)
        return HOLD_OTHER_ARCHITECTURE;
    struct system_call waited_in = call_waited_in(thread);
    if (stop_would_cut_short(&waited_in))
        return HOLD_NOT_NOW;
    if (ptrace(PTRACE_SEIZE, thread, 0, 0) != 0)
        return errno == ESRCH ? HOLD_NOT_NOW : HOLD_FORBIDDEN;
    ptrace(PTRACE_INTERRUPT, thread, 0, 0);
    enum stop stop = await_stop(thread, PATIENCE_NS, &signal);
    enum hold hold = HOLD_NOT_NOW;
    if (stop != STOP_NONE && !registers_read(thread, &tracee->own)) {
        hold = HOLD_OTHER_ARCHITECTURE;
    } else if (stop == STOP_ASKED) {
        registers_restart_call(&tracee->own, &waited_in);
        registers_write(thread, &tracee->own);
        hold = prepare(tracee, state);
    }
    if (hold == HOLD_MADE)
        finish_transfer(tracee);
    else
        ptrace(PTRACE_DETACH, thread, 0, stop == STOP_SIGNAL ? signal : 0);
    return hold;
}

bool tracee_take_child(const struct tracee *parent, struct tracee *child)
{
    int signal;
    *child = (struct tracee){parent->child, parent->own, parent->call_instruction};
    return child->thread > 0 && await_stop(child->thread, UINT64_MAX, &signal) != STOP_NONE;
}

long tracee_call(struct tracee *tracee, struct system_call call)
{
    /* A stop by job control interrupts it, with one of the kernel's codes for a restart. */
    long result;
    do
        result = call_once(tracee, call);
    while (result < -EHWPOISON);
    return result;
}

bool tracee_write(const struct tracee *tracee, uint64_t address, const void *words, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(long)) {
        long word;
        memcpy(&word, (const char *)words + at, sizeof word);
        if (ptrace(PTRACE_POKEDATA, tracee->thread, address + at, word) != 0)
            return false;
    }
    return true;
}

long tracee_read(const struct tracee *tracee, uint64_t address)
{
    return ptrace(PTRACE_PEEKDATA, tracee->thread, address, 0);
}

void tracee_release(struct tracee *tracee, const struct tracee_state *state)
{
    /* Back to the kind of stop that it was first in, after which the kernel restarts a call. */
    ptrace(PTRACE_INTERRUPT, tracee->thread, 0, 0);
    run_to_next_stop(tracee, PTRACE_CONT);
    registers_write(tracee->thread, &tracee->own);
    vectors_write(tracee->thread, &state->vectors);
    ptrace(PTRACE_SETSIGMASK, tracee->thread, sizeof state->signal_mask, &state->signal_mask);
    ptrace(PTRACE_DETACH, tracee->thread, 0, 0);
}

void tracee_release_to(struct tracee *tracee, uint64_t place, uint64_t argument, uint64_t stack)
{
    registers_aim(&tracee->own, place, (struct system_call){SYS_exit, {argument}});
    registers_set_stack(&tracee->own, stack);
    /* It may have been stopped with the process's group, which it has left or soon will. */
    if (registers_write(tracee->thread, &tracee->own))
        kill(tracee->thread, SIGCONT);
    ptrace(PTRACE_DETACH, tracee->thread, 0, 0);
}

void tracee_end(struct tracee *tracee)
{
    tracee_release_to(tracee, tracee->call_instruction, 0, 0);
}
