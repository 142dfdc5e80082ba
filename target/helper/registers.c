#include "target/helper/registers.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

bool registers_read(pid_t thread, Registers *registers)
{
    struct iovec place = {registers, sizeof *registers};
    return ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &place) == 0 &&
           place.iov_len == sizeof *registers;
}

bool registers_write(pid_t thread, const Registers *registers)
{
    struct iovec place = {(void *)registers, sizeof *registers};
    return ptrace(PTRACE_SETREGSET, thread, NT_PRSTATUS, &place) == 0;
}

#if defined(__x86_64__)

bool vectors_read(__attribute__((unused)) pid_t thread, struct vector_registers *vectors)
{
    vectors->bytes = 0;
    return true;
}

void vectors_write(__attribute__((unused)) pid_t thread,
                   __attribute__((unused)) const struct vector_registers *vectors)
{
}

uint64_t registers_place(const Registers *registers)
{
    return registers->rip;
}

long registers_result(const Registers *registers)
{
    return (long)registers->rax;
}

void registers_set_result(Registers *registers, long result)
{
    registers->rax = result;
}

struct system_call registers_ended_call(const Registers *registers)
{
    return (struct system_call){(long)registers->orig_rax,
                                {registers->rdi, registers->rsi, registers->rdx, registers->r10,
                                 registers->r8, registers->r9}};
}

void registers_aim(Registers *registers, uint64_t place, struct system_call call)
{
    registers->rip = place;
    registers->orig_rax = -1; /* or the kernel would restart the call that it was in */
    registers->rax = call.number;
    registers->rdi = call.arguments[0];
    registers->rsi = call.arguments[1];
    registers->rdx = call.arguments[2];
    registers->r10 = call.arguments[3];
    registers->r8 = call.arguments[4];
    registers->r9 = call.arguments[5];
}

void registers_set_stack(Registers *registers, uint64_t top)
{
    registers->rsp = top;
}

void registers_restart_call(Registers *registers,
                            __attribute__((unused)) const struct system_call *waited_in)
{
    /* The kernel's own code for a call that is made again, unless a signal's handler runs. */
    enum { ERESTARTNOHAND = 514 };
    long number = (long)registers->orig_rax;
    if (number >= 0 && number != SYS_close && registers_result(registers) == -EINTR)
        registers->rax = -ERESTARTNOHAND;
}

#elif defined(__aarch64__)

/* The start of the kernel's struct user_sve_header, and its number for streaming mode. */
struct vector_header {
    uint32_t bytes, most_bytes;
    uint16_t length, most_length, flags, reserved;
};
enum { VECTORS_ARE_LIVE = 1, STREAMING_VECTORS = 0x40b };

bool vectors_read(pid_t thread, struct vector_registers *vectors)
{
    struct vector_header header;
    struct iovec streaming = {&header, sizeof header},
                 place = {vectors->contents, sizeof vectors->contents};
    vectors->bytes = 0;
    if (ptrace(PTRACE_GETREGSET, thread, STREAMING_VECTORS, &streaming) == 0 &&
        header.flags & VECTORS_ARE_LIVE)
        return false;
    if (ptrace(PTRACE_GETREGSET, thread, NT_ARM_SVE, &place) != 0)
        return errno == EINVAL; /* the CPU has none */
    memcpy(&header, vectors->contents, sizeof header);
    vectors->bytes = header.flags & VECTORS_ARE_LIVE ? header.bytes : 0;
    return vectors->bytes <= sizeof vectors->contents;
}

void vectors_write(pid_t thread, const struct vector_registers *vectors)
{
    struct iovec place = {(void *)vectors->contents, vectors->bytes};
    if (vectors->bytes)
        ptrace(PTRACE_SETREGSET, thread, NT_ARM_SVE, &place);
}

uint64_t registers_place(const Registers *registers)
{
    return registers->pc;
}

long registers_result(const Registers *registers)
{
    return (long)registers->regs[0];
}

void registers_set_result(Registers *registers, long result)
{
    registers->regs[0] = result;
}

struct system_call registers_ended_call(__attribute__((unused)) const Registers *registers)
{
    return (struct system_call){-1};
}

void registers_aim(Registers *registers, uint64_t place, struct system_call call)
{
    registers->pc = place;
    registers->regs[8] = call.number;
    memcpy(registers->regs, call.arguments, sizeof call.arguments);
    /* No branch led here, so none is to be checked against a landing pad. */
    registers->pstate &= ~(UINT64_C(3) << 10);
}

void registers_set_stack(Registers *registers, uint64_t top)
{
    registers->sp = top;
}

/* The result has replaced the first argument, which only the earlier look at the call can give. */
void registers_restart_call(Registers *registers, const struct system_call *waited_in)
{
    if (waited_in->number < 0 || waited_in->number == SYS_close ||
        (long)registers->regs[8] != waited_in->number || registers_result(registers) != -EINTR ||
        memcmp(&registers->regs[1], &waited_in->arguments[1],
               sizeof waited_in->arguments - sizeof *waited_in->arguments) != 0)
        return;
    registers->regs[0] = waited_in->arguments[0];
    registers->pc -= sizeof SYSTEM_CALL_INSTRUCTION - 1;
}

#endif
