#include "target/helper/timing_code.h"

#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

#define NUMBER(call) G_STRINGIFY(SYS_##call)
#define LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"

G_STATIC_ASSERT(sizeof(struct timed_line) == 16 && REQUESTS_FD == 0 && ANSWERS_FD == 3);
G_STATIC_ASSERT(WATCHED_FD == 1 && POLLIN == 1 && offsetof(struct pollfd, revents) == 6);
G_STATIC_ASSERT(offsetof(siginfo_t, si_code) == 8);

/* It refers to nothing outside itself, so it runs at any address. The handler does nothing about a
 * signal that was only sent. */
/* clang-format off */
#if defined(__x86_64__)
G_STATIC_ASSERT(offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]) == 168);
__asm__(".pushsection .text\n.balign 64\n"
        LABEL(timing_code)
        LABEL(time_lines)
        "0: mov %rdi, %r8\n"
        "   lea (%rdi,%rsi), %r9\n"
        "1: mov 8(%r8), %rax\n"
        "   not %rax\n"
        "   clflush (%rax)\n"
        "   mov (%r8), %rdi\n"
        "   not %rdi\n"
        "   mfence\n"
        "   lfence\n"
        "   rdtsc\n"
        "   lfence\n"
        "   mov %eax, %ecx\n"
        "   movzbl (%rdi), %eax\n"
        "   lfence\n"
        "   rdtsc\n"
        "   sub %ecx, %eax\n"
        "   clflush (%rdi)\n"
        "   testb $1, 8(%r8)\n"
        "   jnz 2f\n"
        "   mov %rdi, %rsi\n"
        "   xor $64, %rsi\n"
        "   clflush (%rsi)\n"
        "   add $64, %rdi\n"
        "   test $4095, %edi\n"
        "   jz 2f\n"
        "   clflush (%rdi)\n"
        "2: mov %eax, 8(%r8)\n"
        "   mov %ecx, 12(%r8)\n"
        "   add $16, %r8\n"
        "   cmp %r9, %r8\n"
        "   jb 1b\n"
        "   ret\n"
        "5: mov $-1, %eax\n"
        "   jmp 2b\n"
        LABEL(skip_faulting_line)
        "   cmpl $0, 8(%rsi)\n"
        "   jle 6f\n"
        "   lea 5b(%rip), %rax\n"
        "   mov %rax, 168(%rdx)\n"
        "6: ret\n"
        LABEL(end_handler)
        "   mov $" NUMBER(rt_sigreturn) ", %eax\n"
        "   syscall\n"
        LABEL(serve_requests)
        "   mov %rdi, %rbx\n"
        "   movabs $0x100000001, %rax\n" /* two of struct pollfd */
        "   push %rax\n"
        "   dec %rax\n"
        "   push %rax\n"
        "3: mov $" NUMBER(ppoll) ", %eax\n"
        "   mov %rsp, %rdi\n"
        "   mov $2, %esi\n"
        "   mov $0, %edx\n"
        "   mov $0, %r10d\n"
        "   syscall\n"
        "   cmpw $0, 14(%rsp)\n"
        "   jne 4f\n"
        "   mov $" NUMBER(read) ", %eax\n"
        "   mov $0, %edi\n"
        "   mov %rbx, %rsi\n"
        "   mov $4096, %edx\n"
        "   syscall\n"
        "   cmp $16, %rax\n"
        "   jl 4f\n"
        "   mov %rax, %rbp\n"
        "   mov %rbx, %rdi\n"
        "   mov %rax, %rsi\n"
        "   call 0b\n"
        "   mov $" NUMBER(write) ", %eax\n"
        "   mov $3, %edi\n"
        "   mov %rbx, %rsi\n"
        "   mov %rbp, %rdx\n"
        "   syscall\n"
        "   jmp 3b\n"
        "4: mov $" NUMBER(exit) ", %eax\n"
        "   mov $0, %edi\n"
        "   syscall\n"
        ".balign 8\n"
        LABEL(timing_code_end)
        ".popsection\n");
#elif defined(__aarch64__)
G_STATIC_ASSERT(offsetof(ucontext_t, uc_mcontext.pc) == 440);
__asm__(".pushsection .text\n.balign 64\n"
        LABEL(timing_code)
        LABEL(time_lines)
        "0: mov x9, x0\n"
        "   add x10, x0, x1\n"
        "1: ldp x3, x4, [x9]\n"
        "   mvn x3, x3\n"
        "   mvn x7, x4\n"
        "   dc civac, x7\n"
        "   dsb ish\n"
        "   isb\n"
        "   mrs x5, cntvct_el0\n"
        "   isb\n"
        "   ldrb w4, [x3]\n"
        "   dsb ld\n"
        "   isb\n"
        "   mrs x6, cntvct_el0\n"
        "   sub w6, w6, w5\n"
        "   dc civac, x3\n"
        "   tbz x7, 0, 2f\n"
        "   eor x4, x3, 64\n"
        "   dc civac, x4\n"
        "   add x3, x3, 64\n"
        "   tst x3, 4095\n"
        "   b.eq 2f\n"
        "   dc civac, x3\n"
        "2: stp w6, w5, [x9, 8]\n"
        "   add x9, x9, 16\n"
        "   cmp x9, x10\n"
        "   b.lo 1b\n"
        "   ret\n"
        "5: mov w6, -1\n"
        "   b 2b\n"
        LABEL(skip_faulting_line)
        "   ldr w0, [x1, 8]\n"
        "   cmp w0, 0\n"
        "   b.le 6f\n"
        "   adr x0, 5b\n"
        "   str x0, [x2, 440]\n"
        "6: ret\n"
        LABEL(end_handler)
        "   mov x8, " NUMBER(rt_sigreturn) "\n"
        "   svc 0\n"
        LABEL(serve_requests)
        "   mov x19, x0\n"
        "   mov x0, 0x100000000\n" /* two of struct pollfd */
        "   add x1, x0, 1\n"
        "   stp x0, x1, [sp, -16]!\n"
        "3: mov x8, " NUMBER(ppoll) "\n"
        "   mov x0, sp\n"
        "   mov x1, 2\n"
        "   mov x2, 0\n"
        "   mov x3, 0\n"
        "   svc 0\n"
        "   ldrh w0, [sp, 14]\n"
        "   cbnz w0, 4f\n"
        "   mov x8, " NUMBER(read) "\n"
        "   mov x0, 0\n"
        "   mov x1, x19\n"
        "   mov x2, 4096\n"
        "   svc 0\n"
        "   cmp x0, 16\n"
        "   b.lt 4f\n"
        "   mov x20, x0\n"
        "   mov x0, x19\n"
        "   mov x1, x20\n"
        "   bl 0b\n"
        "   mov x8, " NUMBER(write) "\n"
        "   mov x0, 3\n"
        "   mov x1, x19\n"
        "   mov x2, x20\n"
        "   svc 0\n"
        "   b 3b\n"
        "4: mov x8, " NUMBER(exit) "\n"
        "   mov x0, 0\n"
        "   svc 0\n"
        ".balign 8\n"
        LABEL(timing_code_end)
        ".popsection\n");
#endif
/* clang-format on */
