#include "target/helper/refusal.h"

#include "base/small_file.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STATUS_BYTES = 8192 };

const char *refusal_text(enum refusal refusal)
{
    static const char *const texts[] = {
        [REFUSAL_NONE] = "it was not tried",
        [REFUSAL_NOT_NOW] = "none of its threads could be stopped safely",
        [REFUSAL_FORBIDDEN] = "that takes a debugger's permission",
        [REFUSAL_TRACED] = "it is being traced",
        [REFUSAL_SANDBOXED] = "it has a seccomp filter of its own",
        [REFUSAL_OTHER_ARCHITECTURE] = "it is built for another architecture",
        [REFUSAL_ADOPTS_ORPHANS] = "it adopts orphans, so it would take the helper for its child",
        [REFUSAL_NEW_NAMESPACE] = "its children are born in another PID namespace",
        [REFUSAL_NO_ROOM] = "its limits allow no helper on the pirate's CPU",
        [REFUSAL_OLD_KERNEL] = "that takes Linux 5.9 or later",
        [REFUSAL_NEW_PROGRAM] = "a helper could keep the command from rewriting its program",
        [REFUSAL_LOCKS_MAPPED_FILE] = "a helper would keep its lock on a mapped file past its end",
    };
    return texts[refusal];
}

/* 0 for one that does not exist yet. */
static ino_t namespace_of(pid_t thread, const char *kind)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/ns/%s", thread, kind);
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

static bool same_line(const char *status, const char *other, const char *key)
{
    const char *line = strstr(status, key), *other_line = strstr(other, key);
    return line && other_line && strncmp(line, other_line, strcspn(line + 1, "\n") + 2) == 0;
}

/* A filter cannot be read, so it is known to be ours only by its number and by where it is. */
static bool has_own_filter(pid_t thread, const char *status, bool is_descendant)
{
    char own[STATUS_BYTES];
    if (number_after(status, "\nSeccomp:") == 0)
        return false;
    read_small_file(own, sizeof own, "/proc/self/status");
    return !same_line(status, own, "\nSeccomp:") || !same_line(status, own, "\nSeccomp_filters:") ||
           (!is_descendant && (namespace_of(thread, "pid") != namespace_of(getpid(), "pid") ||
                               namespace_of(thread, "mnt") != namespace_of(getpid(), "mnt")));
}

static bool is_first_of_its_namespace(const char *status)
{
    const char *numbers = strstr(status, "\nNStgid:"),
               *end = numbers ? strchr(numbers + 1, '\n') : NULL;
    return end && end[-2] == '\t' && end[-1] == '1';
}

enum refusal visible_refusal(pid_t thread, bool is_descendant)
{
    char status[STATUS_BYTES];
    if (!read_small_file(status, sizeof status, "/proc/%d/status", thread) ||
        !strstr(status, "\nVmRSS:"))
        return REFUSAL_NOT_NOW; /* it is ending */
    if (!strstr(status, "\nCpus_allowed:"))
        return REFUSAL_NOT_NOW; /* its list of groups is so long that a filter would not show */
    uint64_t tracer = number_after(status, "\nTracerPid:");
    if (tracer && tracer != (uint64_t)gettid())
        return REFUSAL_TRACED;
    if (has_own_filter(thread, status, is_descendant))
        return REFUSAL_SANDBOXED;
    if (is_first_of_its_namespace(status))
        return REFUSAL_ADOPTS_ORPHANS;
    /* Our process would be that namespace's first, and would end it by ending. */
    return namespace_of(thread, "pid") == namespace_of(thread, "pid_for_children")
               ? REFUSAL_NONE
               : REFUSAL_NEW_NAMESPACE;
}
