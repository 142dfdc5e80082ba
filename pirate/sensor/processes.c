#include "pirate/sensor/processes.h"

#include "pirate/sensor/allowance.h"
#include "pirate/sensor/timers.h"
#include "target/helper/helper.h"
#include "target/helper/holdings.h"

#include <math.h>
#include <unistd.h>

enum { MOST_REACHED = 32, AMPLE_TRIES = 16 };

static const double BUSY_LOAD = 0.01, LOAD_MEMORY_NS = 20e6;

/* Entering stops a thread, so a stream of short processes is entered only now and then. */
static const double ENTERING_SHARE = 0.02;
static const uint64_t ENTERING_BURST_NS = 500000000;

struct process {
    pid_t pid;
    uint64_t start_ticks, cpu_ns, rss_bytes;
    double load; /* in CPUs */
    uint64_t first_seen_ns, retry_ns;
    unsigned failed_tries;
    enum refusal refusal;
    bool alive, is_our_child;

    Helper *helper;
    struct memory_files memory_files;
    bool in_survey; /* the one that is under way has the memory that it has now */
    struct surveyed_process surveyed;
};

struct processes {
    struct way_in way;
    Tree *tree;
    GHashTable *by_pid; /* struct process */
    size_t reached;
    struct allowance entering;
    uint64_t looked_ns, busy_ns, refused_ns;
    enum refusal refusal;
    struct seen_memory memory;
    double load;
    bool await_survey;
};

#define EACH_PROCESS(process, processes)                                                           \
    GHashTableIter iterator;                                                                       \
    g_hash_table_iter_init(&iterator, (processes)->by_pid);                                        \
    for (struct process * (process); g_hash_table_iter_next(&iterator, NULL, (void **)&(process));)

Processes *processes_new(struct way_in way)
{
    Processes *processes = g_new(Processes, 1);
    *processes = (Processes){way, tree_new(), g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             .entering = {ENTERING_BURST_NS}};
    return processes;
}

static bool is_reached(const struct process *process)
{
    return process->helper || process->memory_files.pid;
}

static void leave(Processes *processes, struct process *process)
{
    processes->reached -= is_reached(process);
    g_clear_pointer(&process->helper, helper_end);
    memory_files_close(&process->memory_files);
    process->in_survey = false;
    process->surveyed = (struct surveyed_process){0};
}

void processes_free(Processes *processes)
{
    if (!processes)
        return;
    EACH_PROCESS(process, processes)
    {
        helper_end_and_wait(process->helper);
        memory_files_close(&process->memory_files);
    }
    g_hash_table_unref(processes->by_pid);
    tree_free(processes->tree);
    g_free(processes);
}

void processes_add(Processes *processes, const GArray *pids)
{
    for (size_t i = 0; i < pids->len; i++)
        tree_add(processes->tree, pid_at(pids, i));
}

static struct process *process_of(const Processes *processes, pid_t pid)
{
    return g_hash_table_lookup(processes->by_pid, GINT_TO_POINTER(pid));
}

static void note_member(Processes *processes, const struct member *member, uint64_t now_ns)
{
    struct process *process = process_of(processes, member->pid);
    bool is_running = member->status.state == 'R';
    if (!process) {
        process = g_new(struct process, 1);
        *process = (struct process){member->pid, member->status.start_ticks, member->cpu_ns,
                                    .load = is_running, .first_seen_ns = now_ns};
        g_hash_table_insert(processes->by_pid, GINT_TO_POINTER(member->pid), process);
    }
    /* The clock of a process on another CPU moves only by the tick. */
    double since_ns = (double)(now_ns - processes->looked_ns),
           load = fmax((double)excess(member->cpu_ns, process->cpu_ns) / since_ns, is_running);
    process->load += (load - process->load) * fmin(since_ns / LOAD_MEMORY_NS, 1);
    process->cpu_ns = member->cpu_ns;
    process->rss_bytes = member->status.rss_bytes;
    process->is_our_child = member->status.parent == getpid();
    process->alive =
        process->start_ticks == member->status.start_ticks && !process_has_ended(&member->status);
}

/* After an exec, the way in leads to the old program's memory. */
static bool way_is_stale(const struct process *process)
{
    uint64_t entry;
    if (process->helper)
        return !helper_is_current(process->helper);
    return process->memory_files.pid && !memory_files_pages(&process->memory_files, 0, &entry, 1);
}

/* The recorder itself waits for the helpers before its next step. */
static bool holds_too_much(const Processes *processes, struct process *process)
{
    uint64_t began_ns = processes->way.cautious_since_ns;
    process->refusal = began_ns && !process->is_our_child
                           ? refusal_for_holdings(process->pid, began_ns)
                           : REFUSAL_NONE;
    return process->refusal;
}

static void reach(Processes *processes, struct process *process, uint64_t now_ns)
{
    const struct way_in *way = &processes->way;
    if (way->inside) {
        if (!holds_too_much(processes, process))
            process->helper =
                helper_start(process->pid, way->cpu, way->descendant, &process->refusal);
        /* What took longer was a wait for a CPU, which the target meanwhile had the use of. */
        const uint64_t LONGEST_NS = 1000000;
        allowance_spend(&processes->entering, (double)MIN(monotonic_ns() - now_ns, LONGEST_NS),
                        ENTERING_SHARE);
    } else {
        process->refusal = memory_files_open(&process->memory_files, process->pid)
                               ? REFUSAL_NONE
                               : REFUSAL_FORBIDDEN;
    }
    if (process->helper && way->entered)
        way->entered(way->context, processes->tree);
    processes->reached += is_reached(process);
    processes->await_survey |= is_reached(process);
    /* What it does at start-up may pass, so the tries come further and further apart. */
    const double FIRST_WAIT_NS = 0.5e6, GROWTH = 1.5, LONGEST_WAIT_NS = 1e9;
    process->failed_tries = is_reached(process) ? 0 : process->failed_tries + 1;
    process->retry_ns = now_ns + (uint64_t)fmin(FIRST_WAIT_NS * pow(GROWTH, process->failed_tries),
                                                LONGEST_WAIT_NS);
}

/* The busiest of those that wait, in place of the idlest if there is no room. A process is not
 * entered at first sight, when it is likely about to exec. */
static void reach_one(Processes *processes, uint64_t now_ns)
{
    struct process *busiest = NULL, *idlest = NULL;
    EACH_PROCESS(process, processes)
    if (is_reached(process))
        idlest = !idlest || process->load < idlest->load ? process : idlest;
    else if (process->first_seen_ns < now_ns && process->retry_ns <= now_ns &&
             process->load > (busiest ? busiest->load : BUSY_LOAD))
        busiest = process;
    if (!busiest || now_ns < processes->entering.due_ns)
        return;
    if (processes->reached == MOST_REACHED && idlest && idlest->load < BUSY_LOAD)
        leave(processes, idlest);
    if (processes->reached < MOST_REACHED)
        reach(processes, busiest, now_ns);
}

/* Unseen memory matters by its size, and also by how busy its process is. */
static void sum_up(Processes *processes)
{
    struct seen_memory sum = {0};
    double load = 0, unseen_load = 0;
    EACH_PROCESS(process, processes)
    {
        if (!is_reached(process) && process->load <= BUSY_LOAD)
            continue;
        double resident_bytes = (double)(process->rss_bytes + process->surveyed.hugetlb_bytes);
        sum.resident_bytes += resident_bytes;
        sum.unseen_bytes += fdim(resident_bytes, (double)process->surveyed.seen_bytes);
        load += process->load;
        unseen_load += process->surveyed.seen_bytes ? 0 : process->load;
    }
    sum.unseen_bytes = fmax(sum.unseen_bytes, sum.resident_bytes * unseen_load / load);
    processes->memory = sum;
    processes->load = load;
}

/* Times from inside and outside do not mix. So when much of the work is in processes that cannot be
 * entered, all are read from outside for the rest of the run. */
static void weigh_refusals(Processes *processes, uint64_t since_ns)
{
    const double MUCH = 0.1, LONG_ENOUGH_NS = 50e6;
    enum refusal refusal = REFUSAL_NONE;
    double refused_load = 0;
    EACH_PROCESS(process, processes)
    if ((process->refusal > REFUSAL_NOT_NOW || process->failed_tries >= AMPLE_TRIES) &&
        process->load > BUSY_LOAD) {
        refusal = process->refusal;
        refused_load += process->load;
    }
    processes->busy_ns += processes->load > BUSY_LOAD ? since_ns : 0;
    processes->refused_ns += refused_load > MUCH * processes->load ? since_ns : 0;
    if (!refusal ||
        (double)processes->refused_ns < fmax(LONG_ENOUGH_NS, MUCH * (double)processes->busy_ns))
        return;
    processes->refusal = refusal;
    processes->refused_ns = 0;
    if (!processes->way.inside)
        return;
    processes->way.inside = false;
    g_hash_table_iter_init(&iterator, processes->by_pid);
    for (struct process *process; g_hash_table_iter_next(&iterator, NULL, (void **)&process);) {
        leave(processes, process);
        process->refusal = REFUSAL_NONE;
        process->retry_ns = process->failed_tries = 0;
    }
}

static void forget_the_gone(Processes *processes, uint64_t now_ns)
{
    const uint64_t HOLDINGS_EVERY_NS = 50000000;
    bool checks_holdings = now_ns / HOLDINGS_EVERY_NS != processes->looked_ns / HOLDINGS_EVERY_NS;
    EACH_PROCESS(process, processes)
    {
        if (!process->alive || way_is_stale(process) ||
            (checks_holdings && process->helper && holds_too_much(processes, process)))
            leave(processes, process);
        if (process->alive)
            process->alive = false; /* until the next look finds it */
        else
            g_hash_table_iter_remove(&iterator);
    }
}

void processes_look(Processes *processes)
{
    uint64_t now_ns = monotonic_ns();
    tree_scan(processes->tree, false);
    tree_account(processes->tree);
    for (size_t i = 0; i < processes->tree->members->len; i++)
        note_member(processes, tree_member(processes->tree, i), now_ns);
    forget_the_gone(processes, now_ns);
    reach_one(processes, now_ns);
    weigh_refusals(processes, processes->looked_ns ? now_ns - processes->looked_ns : 0);
    sum_up(processes);
    processes->looked_ns = now_ns;
}

void processes_move(Processes *processes, int cpu)
{
    processes->way.cpu = cpu;
    EACH_PROCESS(process, processes)
    if (process->helper && !helper_move(process->helper, cpu))
        leave(processes, process);
}

bool processes_are_outside(const Processes *processes)
{
    return !processes->way.inside;
}

enum refusal processes_refusal(const Processes *processes)
{
    return processes->refusal;
}

bool processes_await_survey(const Processes *processes)
{
    return processes->await_survey;
}

GArray *processes_to_survey(Processes *processes)
{
    processes->await_survey = false;
    /* Parents first, so that a shared page is listed under the process that lives longest. */
    GArray *pids = pids_new();
    for (size_t i = 0; i < processes->tree->members->len; i++) {
        struct process *process = process_of(processes, tree_member(processes->tree, i)->pid);
        if (process && (process->in_survey = is_reached(process)))
            g_array_append_val(pids, process->pid);
    }
    return pids;
}

void processes_surveyed(Processes *processes, const Survey *survey)
{
    for (size_t i = 0; i < survey->processes->len; i++) {
        struct surveyed_process found =
            g_array_index(survey->processes, struct surveyed_process, i);
        struct process *process = process_of(processes, found.pid);
        if (process && process->in_survey)
            process->surveyed = found;
    }
    sum_up(processes);
}

struct seen_memory processes_memory(const Processes *processes)
{
    return processes->memory;
}

double processes_load(const Processes *processes)
{
    return processes->load;
}

bool processes_time(Processes *processes, pid_t pid, struct timed_line *lines, size_t count)
{
    struct process *process = process_of(processes, pid);
    if (pid == OWN_MEMORY)
        return processes->way.inside && time_own_lines(lines, count);
    /* After an exec, the lines are of another program. */
    if (!process || !process->surveyed.seen_bytes)
        return false;
    if (process->helper)
        return helper_time(process->helper, lines, count);
    time_from_outside(&process->memory_files, lines, count);
    return true;
}
