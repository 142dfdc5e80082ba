/* The registers of a stopped thread: all that tracing needs to know of the architecture. */
#pragma once

#include <linux/audit.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

enum { CALL_ARGUMENTS = 6 };

struct system_call {
    long number;
    uint64_t arguments[CALL_ARGUMENTS];
};

typedef struct user_regs_struct Registers;

#if defined(__x86_64__)
#define SYSTEM_CALL_INSTRUCTION "\x0f\x05"
#define SYSTEM_CALL_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define SYSTEM_CALL_INSTRUCTION "\x01\x00\x00\xd4"
#define SYSTEM_CALL_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

/* What else a system call would destroy: on Arm, the scalable vectors. */
struct vector_registers {
    size_t bytes;
    _Alignas(16) char contents[10 << 10];
};

/* False also for a thread of another architecture. */
bool registers_read(pid_t thread, Registers *registers);
bool registers_write(pid_t thread, const Registers *registers);

/* False while they are in a state that cannot be put back. */
bool vectors_read(pid_t thread, struct vector_registers *vectors);
void vectors_write(pid_t thread, const struct vector_registers *vectors);

uint64_t registers_place(const Registers *registers);
long registers_result(const Registers *registers);
void registers_set_result(Registers *registers, long result);

/* The call that it was stopped on its way out of. Its number is -1 for none, and always on Arm,
 * where the result has replaced the first argument. */
struct system_call registers_ended_call(const Registers *registers);

/* To go on at that place, with the call's number and arguments in place. */
void registers_aim(Registers *registers, uint64_t place, struct system_call call);
void registers_set_stack(Registers *registers, uint64_t top);

/* A few calls, such as epoll_wait, fail with EINTR when their thread is merely stopped. This has
 * them made again. `waited_in` is the call that the thread was seen in just before. */
void registers_restart_call(Registers *registers, const struct system_call *waited_in);
