#include "pirate/counters/calls.h"

#include "pirate/counters/events.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <string.h>
#include <unistd.h>

/* Once the function is found somewhere, mappings are read again only this often. */
enum { FOLLOWS_PER_SEARCH = 16 };

/* Where the function is in one process. */
struct site {
    uint64_t pid, address;
};

struct calls {
    const char *symbol;
    Symbols *symbols;
    GArray *sites, *fds;
    uint64_t earlier_calls; /* of breakpoints that are closed */
    unsigned follows;
    bool found;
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

static GArray *sites_new(void)
{
    return g_array_new(false, false, sizeof(struct site));
}

Calls *calls_new(const char *symbol, Symbols *symbols)
{
    Calls *calls = g_new(Calls, 1);
    *calls = (Calls){symbol, symbols, sites_new(), g_array_new(false, false, sizeof(int))};
    return calls;
}

/* Closing a breakpoint also takes it from every thread and child that inherited it. */
static void disarm(Calls *calls)
{
    calls->earlier_calls = calls_read(calls);
    for (size_t i = 0; i < calls->fds->len; i++)
        close(g_array_index(calls->fds, int, i));
    g_array_set_size(calls->fds, 0);
}

void calls_free(Calls *calls)
{
    if (!calls)
        return;
    disarm(calls);
    g_array_unref(calls->fds);
    g_array_unref(calls->sites);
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

static bool has_a_live_site(const Calls *calls, const Tree *tree)
{
    for (size_t i = 0; i < calls->sites->len; i++) {
        struct site site = g_array_index(calls->sites, struct site, i);
        if (site.address && g_hash_table_contains(tree->known, GINT_TO_POINTER(site.pid)))
            return true;
    }
    return false;
}

/* One for each member, at address 0 where it has no such function. */
static GArray *find_sites(Calls *calls, const Tree *tree)
{
    GArray *sites = sites_new();
    for (size_t i = 0; i < tree->members->len; i++) {
        pid_t pid = tree_member(tree, i)->pid;
        symbols_forget_process(calls->symbols, pid);
        struct site site = {pid, symbols_address(calls->symbols, pid, calls->symbol)};
        g_array_append_val(sites, site);
    }
    return sites;
}

/* Nothing tells which processes inherited a breakpoint, so any change sets them all anew. */
bool calls_follow(Calls *calls, const Tree *tree, GError **error)
{
    if (calls->follows++ % FOLLOWS_PER_SEARCH && has_a_live_site(calls, tree))
        return true;
    g_autoptr(GArray) earlier = calls->sites;
    const GArray *sites = calls->sites = find_sites(calls, tree);
    if (sites->len == earlier->len && sites->len &&
        !memcmp(sites->data, earlier->data, sites->len * sizeof(struct site)))
        return true;
    disarm(calls);
    for (size_t i = 0; i < sites->len; i++) {
        uint64_t address = g_array_index(sites, struct site, i).address;
        if (address && !arm(calls, tree, tree_member(tree, i), address, error))
            return false;
    }
    calls->found |= calls->fds->len > 0;
    return true;
}

bool calls_found(const Calls *calls)
{
    return calls->found;
}

uint64_t calls_read(const Calls *calls)
{
    uint64_t sum = calls->earlier_calls, count;
    for (size_t i = 0; i < calls->fds->len; i++)
        if (read(g_array_index(calls->fds, int, i), &count, sizeof count) == sizeof count)
            sum += count;
    return sum;
}
