#include "target/helper/transfers.h"

#include <glib.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

bool stop_would_cut_short(const struct system_call *waited_in)
{
    const uint64_t *arguments = waited_in->arguments;
    switch (waited_in->number) {
    case SYS_write:
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
    case SYS_splice:
        return true;
    case SYS_recvfrom:
        return arguments[3] & MSG_WAITALL;
    case SYS_recvmsg:
        return arguments[2] & MSG_WAITALL;
    case SYS_recvmmsg:
        return !(arguments[3] & MSG_WAITFORONE);
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        return arguments[1] > 1; /* the fewest events to wait for */
    case SYS_io_uring_enter:
        return (uint32_t)arguments[1] > 0 || (uint32_t)arguments[2] > 1; /* to submit; to await */
    default:
        return false;
    }
}

struct link {
    char path[64];
};

static struct link link_to(pid_t thread, uint64_t fd)
{
    struct link link;
    snprintf(link.path, sizeof link.path, "/proc/%d/fd/%d", thread, (int)fd);
    return link;
}

/* Such as /dev/zero and /dev/urandom. */
static bool is_endless(pid_t thread, uint64_t fd)
{
    struct stat status;
    return stat(link_to(thread, fd).path, &status) == 0 && S_ISCHR(status.st_mode) &&
           major(status.st_rdev) == MEM_MAJOR;
}

static bool is_stream(pid_t thread, uint64_t fd)
{
    char protocol[32] = "";
    getxattr(link_to(thread, fd).path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return g_str_has_prefix(protocol, "TCP") || g_str_equal(protocol, "UNIX-STREAM");
}

static bool sends_plainly(uint64_t flags)
{
    return !((uint32_t)flags & ~(MSG_NOSIGNAL | MSG_MORE));
}

/* With a buffer, that is the argument before the count. */
static struct remainder advanced(struct system_call call, size_t count_at, bool has_buffer,
                                 uint64_t moved_bytes)
{
    if (moved_bytes >= call.arguments[count_at])
        return (struct remainder){0};
    call.arguments[count_at] -= moved_bytes;
    call.arguments[count_at - 1] += has_buffer ? moved_bytes : 0;
    return (struct remainder){call, call.arguments[count_at]};
}

static uint64_t word_at(pid_t thread, uint64_t address)
{
    return ptrace(PTRACE_PEEKDATA, thread, address, 0);
}

/* The first buffer that has not gone whole, for a call that takes only one. */
static struct remainder next_buffer(pid_t thread, struct system_call call, uint64_t buffers,
                                    uint64_t count, uint64_t moved_bytes)
{
    for (; count > 0; count--, buffers += sizeof(struct iovec)) {
        call.arguments[1] = word_at(thread, buffers + offsetof(struct iovec, iov_base));
        call.arguments[2] = word_at(thread, buffers + offsetof(struct iovec, iov_len));
        if (moved_bytes < call.arguments[2])
            return advanced(call, 2, true, moved_bytes);
        moved_bytes -= call.arguments[2];
    }
    return (struct remainder){0};
}

struct remainder remainder_of(pid_t thread, const struct system_call *call, uint64_t moved_bytes)
{
    const uint64_t *arguments = call->arguments, fd = arguments[0];
    long number = call->number;
    if (number == SYS_write || (number == SYS_sendto && sends_plainly(arguments[3])) ||
        (number == SYS_read && is_endless(thread, fd)) ||
        (number == SYS_recvfrom && (uint32_t)arguments[3] == MSG_WAITALL && is_stream(thread, fd)))
        return advanced(*call, 2, true, moved_bytes);
    if (number == SYS_getrandom)
        return advanced(*call, 1, true, moved_bytes);
    if (number == SYS_sendfile)
        return advanced(*call, 3, false, moved_bytes);
    if (number == SYS_copy_file_range)
        return advanced(*call, 4, false, moved_bytes);
    if (number == SYS_writev)
        return next_buffer(thread, (struct system_call){SYS_write, {fd}}, arguments[1],
                           arguments[2], moved_bytes);
    if (number == SYS_sendmsg && sends_plainly(arguments[2]))
        return next_buffer(thread, (struct system_call){SYS_sendto, {fd, 0, 0, arguments[2]}},
                           word_at(thread, arguments[1] + offsetof(struct msghdr, msg_iov)),
                           word_at(thread, arguments[1] + offsetof(struct msghdr, msg_iovlen)),
                           moved_bytes);
    return (struct remainder){0};
}
