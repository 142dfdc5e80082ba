#include "pirate/counters/calls.h"

#include "pirate/counters/events.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <unistd.h>

/* Once the function is found somewhere, mappings are read again only this often. */
enum { FOLLOWS_PER_SEARCH = 16 };

struct breakpoint {
    uint64_t address;
    unsigned since; /* the search that set it, in this process or in an ancestor */
};

struct calls {
    const char *symbol;
    Symbols *symbols;
    GArray *fds;
    GHashTable *by_process; /* struct breakpoint */
    unsigned follows;
};

static int open_breakpoint(uint64_t address, pid_t thread)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT, .size = sizeof attr};
    attr.bp_type = HW_BREAKPOINT_X;
    attr.bp_addr = address;
#ifdef __x86_64__
    attr.bp_len = sizeof(long);
#else
    attr.bp_len = HW_BREAKPOINT_LEN_4;
#endif
    attr.inherit = 1;
    attr.exclude_kernel = 1;
    attr.exclude_hv = 1;
    return event_open(&attr, thread, -1, -1);
}

static bool refuse(GError **error)
{
    g_autofree char *why = explain_perf_error(errno);
    return fail(error, "--work=function cannot set a breakpoint: %s; or use another --work", why);
}

bool calls_check(GError **error)
{
    int fd = open_breakpoint((uintptr_t)calls_check, 0);
    return fd >= 0 ? close(fd) == 0 : refuse(error);
}

Calls *calls_new(const char *symbol, Symbols *symbols)
{
    Calls *calls = g_new(Calls, 1);
    *calls = (Calls){symbol, symbols, g_array_new(false, false, sizeof(int)),
                     g_hash_table_new_full(NULL, NULL, NULL, g_free), 0};
    return calls;
}

void calls_free(Calls *calls)
{
    if (!calls)
        return;
    for (size_t i = 0; i < calls->fds->len; i++)
        close(g_array_index(calls->fds, int, i));
    g_array_unref(calls->fds);
    g_hash_table_unref(calls->by_process);
    g_free(calls);
}

static bool arm(Calls *calls, const Tree *tree, const struct member *member, uint64_t address,
                GError **error)
{
    for (size_t i = 0; i < member->threads; i++) {
        int fd = open_breakpoint(address, pid_at(tree->threads, member->first_thread + i));
        if (fd >= 0)
            g_array_append_val(calls->fds, fd);
        else if (errno != ESRCH)
            return refuse(error);
    }
    return true;
}

static bool follow_member(Calls *calls, const Tree *tree, const struct member *member,
                          GError **error)
{
    void *key = GINT_TO_POINTER(member->pid);
    const struct breakpoint *own = g_hash_table_lookup(calls->by_process, key);
    const struct breakpoint *parents =
        g_hash_table_lookup(calls->by_process, GINT_TO_POINTER(member->status.parent));
    symbols_forget_process(calls->symbols, member->pid);
    struct breakpoint found = {symbols_address(calls->symbols, member->pid, calls->symbol),
                               calls->follows};
    if (!found.address || (own && own->address == found.address))
        return true;
    /* A child that was forked after its parent was armed is counted already. */
    if (parents && parents->address == found.address && parents->since < calls->follows)
        found = *parents;
    else if (!arm(calls, tree, member, found.address, error))
        return false;
    g_hash_table_insert(calls->by_process, key, g_memdup2(&found, sizeof found));
    return true;
}

static gboolean has_left(void *pid, G_GNUC_UNUSED void *breakpoint, void *members)
{
    return !g_hash_table_contains(members, pid);
}

bool calls_follow(Calls *calls, const Tree *tree, GError **error)
{
    g_hash_table_foreach_remove(calls->by_process, has_left, tree->known);
    if (calls->follows++ % FOLLOWS_PER_SEARCH && g_hash_table_size(calls->by_process))
        return true;
    for (size_t i = 0; i < tree->members->len; i++)
        if (!follow_member(calls, tree, tree_member(tree, i), error))
            return false;
    return true;
}

bool calls_found(const Calls *calls)
{
    return calls->fds->len > 0;
}

uint64_t calls_read(const Calls *calls)
{
    uint64_t sum = 0, count;
    for (size_t i = 0; i < calls->fds->len; i++)
        if (read(g_array_index(calls->fds, int, i), &count, sizeof count) == sizeof count)
            sum += count;
    return sum;
}
