/* Several launched commands at once, under one reaper and one restorer. */
#include "target/process/claim.h"
#include "target/process/target.h"
#include "tests/support/check.h"

#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static Target *launch(Restorer *restorer, const char *script, bool adopts)
{
    cpu_set_t cpus;
    sigset_t no_signals;
    sched_getaffinity(0, sizeof cpus, &cpus);
    sigemptyset(&no_signals);
    struct launch launch = {(char *[]){"sh", "-c", (char *)script, NULL},
                            environ,
                            {-1, -1, -1},
                            NULL,
                            &cpus,
                            &no_signals,
                            adopts};
    Target *target = target_launch(&launch, restorer, NULL);
    CHECK_EQUAL(target_release(target), 0);
    return target;
}

static void each_child_is_credited_to_its_own_tree(void)
{
    Restorer *restorer = restorer_start(2, NULL);
    Target *waiting = launch(restorer, "exec sleep 600", true);
    Target *busy =
        launch(restorer, "i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done; exit 7", false);
    while (!busy->outcome.ended) {
        target_update(waiting);
        CHECK_EQUAL(waiting->tree->members->len, 1);
        CU_ASSERT_FALSE(target_poll(waiting));
        g_usleep(1000);
    }
    CHECK_EQUAL(busy->outcome.status, 7);
    CU_ASSERT(busy->tree->usage.cpu_ns > waiting->tree->usage.cpu_ns);
    tree_signal(waiting->tree, SIGKILL);
    while (!target_poll(waiting))
        g_usleep(1000);
    CHECK_EQUAL(waiting->outcome.signal, SIGKILL);
    target_free(busy);
    target_free(waiting);
    restorer_stop(restorer);
}

static double children_kernel_ns(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return 1e9 * (double)usage.ru_stime.tv_sec + 1e3 * (double)usage.ru_stime.tv_usec;
}

static void a_grandchilds_time_in_the_kernel_counts_once(void)
{
    const double FEW_TICKS_NS = 50e6;
    Restorer *restorer = restorer_start(1, NULL);
    double before_ns = children_kernel_ns();
    Target *target = launch(
        restorer, "(dd if=/dev/urandom of=/dev/null bs=1M count=100 status=none; :); :", true);
    while (!target_poll(target)) {
        target_update(target);
        g_usleep(1000);
    }
    double spent_ns = children_kernel_ns() - before_ns;
    CHECK_BETWEEN((double)target->tree->usage.kernel_ns, spent_ns - FEW_TICKS_NS,
                  spent_ns + FEW_TICKS_NS);
    target_free(target);
    restorer_stop(restorer);
}

static void the_restorer_ends_them_all_when_the_recorder_dies(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (fork() == 0) {
        Restorer *restorer = restorer_start(2, NULL);
        launch(restorer, "exec sleep 600", true);
        kill(launch(restorer, "exec sleep 600", false)->pid, SIGSTOP);
        raise(SIGKILL);
    }
    int killed = 0, status;
    while (wait(&status) > 0)
        killed += WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    CHECK_EQUAL(killed, 3);
}

static atomic_bool has_claimed_enough;

static void *ask_about_relatives(void *tree)
{
    while (!has_claimed_enough)
        claimed_relative(tree);
    return NULL;
}

static void asking_about_a_claim_does_not_take_it(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(pause());
    g_autoptr(Tree) tree = tree_new();
    tree_add(tree, child);
    tree_scan(tree, true);
    int claim = claim_process(getpid()), refusals = 0;
    CHECK_EQUAL(claimed_relative(tree), getpid());
    GThread *asker = g_thread_new("asker", ask_about_relatives, tree);
    for (int i = 0; i < 2000; i++) {
        close(claim);
        refusals += (claim = claim_process(getpid())) < 0;
    }
    has_claimed_enough = true;
    g_thread_join(asker);
    close(claim);
    CHECK_EQUAL(refusals, 0);
    CHECK_EQUAL(claimed_relative(tree), 0);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

CU_TestInfo TESTS[] = {TEST(asking_about_a_claim_does_not_take_it),
                       TEST(each_child_is_credited_to_its_own_tree),
                       TEST(a_grandchilds_time_in_the_kernel_counts_once),
                       TEST(the_restorer_ends_them_all_when_the_recorder_dies), CU_TEST_INFO_NULL};
