#include "target/process/tree.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A list of children can miss one that is changing, so no scan is trusted for long. */
enum { MOST_SKIPPED_SCANS = 32 };

enum { MEMBERS_WITH_FILES = 8 };

Tree *tree_new(void)
{
    Tree *tree = g_new0(Tree, 1);
    tree->members = g_array_new(false, false, sizeof(struct member));
    tree->helpers = g_array_new(false, false, sizeof(struct member));
    struct rlimit files;
    tree->keeps_files = getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur >= AMPLE_FILES;
    tree->newest_pid_fd = -1;
    tree->threads = pids_new();
    tree->known = g_hash_table_new(NULL, NULL);
    g_hash_table_add(tree->known, GINT_TO_POINTER(getpid()));
    return tree;
}

static void close_files(struct member *member)
{
    close_kept_file(&member->status_fd);
    close_kept_file(&member->io_fd);
}

void tree_free(Tree *tree)
{
    if (!tree)
        return;
    for (size_t i = 0; i < tree->members->len; i++)
        close_files(tree_member(tree, i));
    close_kept_file(&tree->newest_pid_fd);
    g_array_unref(tree->members);
    g_array_unref(tree->helpers);
    g_array_unref(tree->threads);
    g_hash_table_unref(tree->known);
    g_free(tree);
}

void tree_exclude(Tree *tree, pid_t pid)
{
    g_hash_table_add(tree->known, GINT_TO_POINTER(pid));
}

void tree_adopt_children(Tree *tree)
{
    g_autoptr(GArray) strangers = pids_new();
    thread_children(getpid(), getpid(), strangers);
    for (size_t i = 0; i < strangers->len; i++)
        tree_exclude(tree, pid_at(strangers, i));
    tree->adopts = true;
}

bool tree_add(Tree *tree, pid_t pid)
{
    struct member member = {.pid = pid,
                            .status_fd = -1,
                            .io_fd = -1,
                            .keeps_files =
                                tree->keeps_files && tree->members->len < MEMBERS_WITH_FILES};
    struct process_status status;
    if (g_hash_table_contains(tree->known, GINT_TO_POINTER(pid)) || !process_status(pid, &status) ||
        (status.is_helper && status.parent == getpid()) ||
        clock_getcpuclockid(pid, &member.clock) != 0)
        return false;
    member.status.start_ticks = status.start_ticks;
    member.status.parent = status.parent;
    g_hash_table_add(tree->known, GINT_TO_POINTER(pid));
    member.keeps_files &= !status.is_helper;
    g_array_append_val(status.is_helper ? tree->helpers : tree->members, member);
    return !status.is_helper;
}

static void add_children(Tree *tree, pid_t pid, pid_t thread, GArray *scratch)
{
    g_array_set_size(scratch, 0);
    thread_children(pid, thread, scratch);
    for (size_t i = 0; i < scratch->len; i++)
        tree_add(tree, pid_at(scratch, i));
}

static uint64_t newest_pid(Tree *tree)
{
    char text[128];
    reread_small_file(tree->keeps_files ? &tree->newest_pid_fd : NULL, text, sizeof text,
                      "/proc/loadavg");
    const char *last = strrchr(text, ' ');
    return last ? strtoull(last, NULL, 10) : 0;
}

static bool is_still(struct member *member, struct process_status *status)
{
    return reread_process_status(member->keeps_files ? &member->status_fd : NULL, member->pid,
                                 status) &&
           status->start_ticks == member->status.start_ticks;
}

bool tree_scan(Tree *tree, bool always)
{
    uint64_t newest = newest_pid(tree);
    if (!always && newest == tree->last_pid && tree->scans_skipped++ < MOST_SKIPPED_SCANS)
        return false;
    tree->last_pid = newest;
    tree->scans_skipped = 0;

    g_autoptr(GArray) scratch = pids_new();
    if (tree->adopts)
        add_children(tree, getpid(), getpid(), scratch);
    g_array_set_size(tree->threads, 0);
    for (size_t i = 0; i < tree->members->len; i++) {
        struct member *member = tree_member(tree, i);
        struct process_status status;
        pid_t pid = member->pid;
        size_t first = member->first_thread = tree->threads->len;
        if (is_still(member, &status))
            process_threads(pid, tree->threads);
        member->threads = tree->threads->len - first;
        for (size_t thread = first; thread < tree->threads->len; thread++)
            add_children(tree, pid, pid_at(tree->threads, thread), scratch);
    }
    return true;
}

static uint64_t advance(uint64_t *last, uint64_t now)
{
    uint64_t growth = now > *last ? now - *last : 0;
    *last += growth;
    return growth;
}

/* What is left of the growth once the debt is paid from it. */
static uint64_t repay(uint64_t *owed, uint64_t growth)
{
    uint64_t paid = MIN(*owed, growth);
    *owed -= paid;
    return growth - paid;
}

struct growth {
    uint64_t reaped_cpu_ns, reaped_kernel_ns, counts[USAGE_COUNTS];
};

static bool account_member(struct member *member, struct usage *usage, struct growth *growth)
{
    struct process_status now, *last = &member->status;
    static const char *const keys[] = {"rchar:", "wchar:", "syscr:", "syscw:"};
    char io[512];
    if (!is_still(member, &now))
        return false;
    usage->cpu_ns += advance(&member->cpu_ns, clock_ns(member->clock));
    if (reread_small_file(member->keeps_files ? &member->io_fd : NULL, io, sizeof io, "/proc/%d/io",
                          member->pid)) {
        usage->has_io = true;
        for (size_t kind = 0; kind < G_N_ELEMENTS(keys); kind++)
            growth->counts[kind] += advance(&member->counts[kind], number_after(io, keys[kind]));
    }
    growth->counts[PAGE_FAULTS] += advance(&member->counts[PAGE_FAULTS], now.page_faults);
    growth->reaped_cpu_ns += advance(&last->reaped_cpu_ns, now.reaped_cpu_ns);
    growth->reaped_kernel_ns += advance(&last->reaped_kernel_ns, now.reaped_kernel_ns);
    usage->kernel_ns += advance(&last->kernel_ns, now.kernel_ns);
    usage->rss_bytes += now.rss_bytes;
    *last = now;
    return true;
}

static void account_list(Tree *tree, GArray *members, struct usage *usage, struct growth *growth)
{
    size_t kept = 0;
    for (size_t i = 0; i < members->len; i++) {
        struct member *member = &g_array_index(members, struct member, i);
        if (account_member(member, usage, growth)) {
            g_array_index(members, struct member, kept++) = *member;
            continue;
        }
        /* The parent that reaped it now shows its whole life, most of which we have seen. */
        tree->owed_cpu_ns += member->cpu_ns + member->status.reaped_cpu_ns;
        tree->owed_kernel_ns += member->status.kernel_ns + member->status.reaped_kernel_ns;
        for (int kind = 0; kind < USAGE_COUNTS; kind++)
            tree->owed_counts[kind] += member->counts[kind];
        tree->usage.rough_steps++;
        close_files(member);
        g_hash_table_remove(tree->known, GINT_TO_POINTER(member->pid));
    }
    g_array_set_size(members, kept);
}

static void account(Tree *tree, struct growth growth)
{
    /* A child may have been reaped just after its parent was read, so that is read again. */
    for (size_t known = SIZE_MAX; known != tree->members->len + tree->helpers->len;) {
        known = tree->members->len + tree->helpers->len;
        tree->usage.rss_bytes = 0;
        account_list(tree, tree->members, &tree->usage, &growth);
        account_list(tree, tree->helpers, &(struct usage){0}, &(struct growth){0});
    }
    tree->usage.rough_steps += growth.reaped_cpu_ns > 0;
    tree->usage.cpu_ns += repay(&tree->owed_cpu_ns, growth.reaped_cpu_ns);
    tree->usage.kernel_ns += repay(&tree->owed_kernel_ns, growth.reaped_kernel_ns);
    for (int kind = 0; kind < USAGE_COUNTS; kind++)
        tree->usage.counts[kind] += repay(&tree->owed_counts[kind], growth.counts[kind]);
    /* A child that nobody waits for never shows again; only rounding is carried. */
    tree->owed_cpu_ns = MIN(tree->owed_cpu_ns, ticks_to_ns(2));
    tree->owed_kernel_ns = MIN(tree->owed_kernel_ns, ticks_to_ns(2));
    memset(tree->owed_counts, 0, sizeof tree->owed_counts);
}

void tree_account(Tree *tree)
{
    account(tree, (struct growth){0});
}

uint64_t tree_unshared_bytes(const Tree *tree)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < tree->members->len; i++) {
        const struct member *member = tree_member(tree, i);
        char text[2048];
        bool read = read_small_file(text, sizeof text, "/proc/%d/smaps_rollup", member->pid);
        bytes += read ? number_after(text, "\nPss:") * 1024 : member->status.rss_bytes;
    }
    return bytes;
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

bool tree_reaped(Tree *tree, pid_t pid, const struct rusage *usage)
{
    bool stranger = g_hash_table_remove(tree->known, GINT_TO_POINTER(pid)) || !tree->adopts;
    uint64_t seen_cpu_ns = 0, seen_kernel_ns = 0;
    for (size_t i = 0; i < tree->members->len; i++) {
        struct member *member = tree_member(tree, i);
        if (member->pid != pid)
            continue;
        stranger = false;
        seen_cpu_ns = member->cpu_ns + member->status.reaped_cpu_ns;
        seen_kernel_ns = member->status.kernel_ns + member->status.reaped_kernel_ns;
        close_files(member);
        g_array_remove_index(tree->members, i);
        break;
    }
    if (stranger)
        return false;
    uint64_t life_ns = timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime);
    account(tree, (struct growth){advance(&seen_cpu_ns, life_ns),
                                  advance(&seen_kernel_ns, timeval_ns(usage->ru_stime))});
    return true;
}

size_t tree_signal(Tree *tree, int signal)
{
    return tree_signal_outside(tree, signal, 0);
}

size_t tree_signal_outside(Tree *tree, int signal, pid_t group)
{
    size_t alive = 0;
    tree_scan(tree, true);
    for (size_t i = 0; i < tree->members->len; i++) {
        struct process_status status;
        struct member *member = tree_member(tree, i);
        if (is_still(member, &status) && !process_has_ended(&status) &&
            (!group || getpgid(member->pid) != group))
            alive += kill(member->pid, signal) == 0;
    }
    return alive;
}

bool tree_has_several_busy(const Tree *tree)
{
    enum { MOST_TO_ASK = 64 }; /* each costs the sampler some tens of microseconds */
    if (tree->threads->len < 2 || tree->threads->len > MOST_TO_ASK)
        return tree->threads->len > MOST_TO_ASK;
    size_t busy = 0;
    struct process_status status;
    for (size_t i = 0; i < tree->threads->len && busy < 2; i++)
        busy += process_status(pid_at(tree->threads, i), &status) && status.state == 'R';
    return busy > 1;
}

uint64_t tree_waits(const Tree *tree)
{
    enum { MOST_TO_ASK = 16 };
    uint64_t waits = 0;
    for (size_t i = 0; i < MIN(tree->threads->len, MOST_TO_ASK); i++) {
        char text[4096];
        read_small_file(text, sizeof text, "/proc/%d/status", pid_at(tree->threads, i));
        waits += number_after(text, "\nvoluntary_ctxt_switches:");
    }
    return waits;
}
