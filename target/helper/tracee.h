/* A thread that is held with ptrace, and made to make system calls. Nothing here allocates or takes
 * a lock, since the recorder's other threads may be killed meanwhile. */
#pragma once

#include "target/helper/registers.h"

struct tracee {
    pid_t thread;
    Registers own;             /* as it was stopped */
    uint64_t call_instruction; /* where it has one */
    pid_t child;               /* that its latest call made, and that is held too; else 0 */
};

/* What a held thread is given back. */
struct tracee_state {
    uint64_t signal_mask;
    struct vector_registers vectors;
};

enum hold { HOLD_MADE, HOLD_NOT_NOW, HOLD_FORBIDDEN, HOLD_OTHER_ARCHITECTURE };

/* Runs the function where it can trace, and where a SIGKILL of the recorder cannot leave it half
 * done: in a process of its own, which shares the recorder's memory and files. Under Yama only an
 * ancestor may trace, so for the recorder's own descendants it runs in a thread; they end with the
 * recorder anyway. It must let go of all that it holds. */
void run_as_tracer(int (*function)(void *argument), void *argument, bool of_descendant);

/* Stops it, and holds back its signals. Should the tracer itself be killed, the kernel kills the
 * thread and its held children, rather than let them run on with the wrong registers. */
enum hold tracee_hold(struct tracee *tracee, pid_t thread, struct tracee_state *state);

/* The child of its latest call. False when that has gone. */
bool tracee_take_child(const struct tracee *parent, struct tracee *child);

/* The call's result, or a negative errno. */
long tracee_call(struct tracee *tracee, struct system_call call);
#define TRACEE_CALL(tracee, name, ...)                                                             \
    tracee_call(tracee, (struct system_call){SYS_##name, {__VA_ARGS__}})

/* Whole words, even where it could not write them itself. */
bool tracee_write(const struct tracee *tracee, uint64_t address, const void *words, size_t bytes);
long tracee_read(const struct tracee *tracee, uint64_t address);

/* It goes on where it was. */
void tracee_release(struct tracee *tracee, const struct tracee_state *state);

/* It goes on elsewhere, with one argument. */
void tracee_release_to(struct tracee *tracee, uint64_t place, uint64_t argument, uint64_t stack);

/* It ends with status 0. */
void tracee_end(struct tracee *tracee);
