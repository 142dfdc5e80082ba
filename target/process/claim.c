#include "target/process/claim.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* An abstract socket's name is in no folder, and goes with the last process that has it open. */
static int socket_named_after(pid_t pid, bool binds)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    struct process_status status = {0};
    process_status(pid, &status);
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "pirate-target-%d-%llu", pid,
             (unsigned long long)status.start_ticks);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    const struct sockaddr *address = (struct sockaddr *)&name;
    if (fd < 0 || (binds ? bind(fd, address, sizeof name) : connect(fd, address, sizeof name)) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

int claim_process(pid_t pid)
{
    return socket_named_after(pid, true);
}

/* To claim it for a moment would turn away another recorder that asked just then. */
static bool is_claimed(pid_t pid)
{
    int fd = socket_named_after(pid, false);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

pid_t claimed_relative(const Tree *tree)
{
    struct process_status status = tree_member(tree, 0)->status;
    for (size_t i = 1; i < tree->members->len; i++)
        if (is_claimed(tree_member(tree, i)->pid))
            return tree_member(tree, i)->pid;
    for (pid_t pid = status.parent; pid > 0 && process_status(pid, &status); pid = status.parent)
        if (is_claimed(pid))
            return pid;
    return 0;
}
