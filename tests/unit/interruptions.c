/* Entering stops a thread. Whatever call it is in must end as it would have. */
#include "target/helper/registers.h"
#include "tests/support/check.h"
#include "tests/support/hosts.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 20, LONG_S = 600 };
enum { HOSTS_END, TESTS_END };

static int ends[2], semaphore;
static char block[BLOCK_BYTES];
static bool (*call)(void);

static void connect_ends(int kind)
{
    CU_ASSERT(socketpair(AF_UNIX, kind, 0, ends) == 0);
}

static void close_ends(void)
{
    close(ends[HOSTS_END]);
    close(ends[TESTS_END]);
}

static bool in_read(void)
{
    return read(ends[HOSTS_END], block, 2) == 1;
}

static bool in_read_with_a_timeout(void)
{
    struct timeval timeout = {LONG_S};
    return setsockopt(ends[HOSTS_END], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 &&
           in_read();
}

static bool in_poll(void)
{
    return poll(&(struct pollfd){ends[HOSTS_END], POLLIN}, 1, LONG_S * 1000) == 1;
}

static bool in_pselect(void)
{
    fd_set set = {0};
    sigset_t during, after;
    sigfillset(&during);
    FD_SET(ends[HOSTS_END], &set);
    return pselect(FD_SETSIZE, &set, NULL, NULL, NULL, &during) == 1 &&
           sigprocmask(SIG_SETMASK, NULL, &after) == 0 && !sigismember(&after, SIGTERM);
}

static bool in_epoll(void)
{
    int poller = epoll_create1(0);
    struct epoll_event event = {EPOLLIN};
    sigset_t during;
    sigfillset(&during);
    return epoll_ctl(poller, EPOLL_CTL_ADD, ends[HOSTS_END], &event) == 0 &&
           epoll_pwait(poller, &event, 1, LONG_S * 1000, &during) == 1;
}

static bool in_sigtimedwait(void)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    return sigtimedwait(&wanted, NULL, &(struct timespec){LONG_S}) == SIGUSR1;
}

static void count_signal(G_GNUC_UNUSED int number)
{
    cues->count++;
}

static bool in_sigsuspend(void)
{
    sigset_t none;
    sigemptyset(&none);
    signal(SIGUSR1, count_signal);
    return sigsuspend(&none) < 0 && cues->count == 1;
}

static bool in_sleep(void)
{
    sigset_t none;
    sigemptyset(&none);
    signal(SIGUSR1, count_signal);
    sigprocmask(SIG_SETMASK, &none, NULL);
    return nanosleep(&(struct timespec){LONG_S}, NULL) < 0 && errno == EINTR && cues->count == 1;
}

static bool in_futex(void)
{
    return syscall(SYS_futex, &cues->finish, FUTEX_WAIT, 0, &(struct timespec){LONG_S}) == 0;
}

static bool in_semop(void)
{
    return semop(semaphore, &(struct sembuf){0, -1}, 1) == 0;
}

static bool in_flock(void)
{
    return flock(open(scratch_path("locked"), O_RDONLY), LOCK_EX) == 0;
}

static bool in_wait(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(!in_read());
    return ends_well(child);
}

static bool make_the_call(void)
{
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGUSR1);
    sigprocmask(SIG_SETMASK, &held, NULL);
    host_is_ready();
    return call();
}

static void a_call_that_waits_goes_on_waiting(void)
{
    bool (*const calls[])(void) = {in_read,       in_read_with_a_timeout,
                                   in_poll,       in_pselect,
                                   in_epoll,      in_sigtimedwait,
                                   in_sigsuspend, in_sleep,
                                   in_futex,      in_semop,
                                   in_flock,      in_wait};
    int lock = open(scratch_file("locked", ""), O_RDONLY);
    semaphore = semget(IPC_PRIVATE, 1, 0600);
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        connect_ends(SOCK_STREAM);
        CU_ASSERT(flock(lock, LOCK_EX) == 0 && semctl(semaphore, 0, SETVAL, 0) == 0);
        call = calls[i];
        pid_t host = host_start(make_the_call);
        for (int is_descendant = 0; is_descendant < 2; is_descendant++) {
            await_state(host, 'S');
            end_and_reap(host_enter(host, is_descendant));
        }
        await_state(host, 'S');
        /* One of these is what it waits for. */
        CU_ASSERT(write(ends[TESTS_END], "", 1) == 1 && kill(host, SIGUSR1) == 0 &&
                  flock(lock, LOCK_UN) == 0 && semctl(semaphore, 0, SETVAL, 1) == 0);
        syscall(SYS_futex, &cues->finish, FUTEX_WAKE, 1);
        CHECK_EQUAL(ends_well(host) ? i : SIZE_MAX, i);
        close_ends();
    }
    semctl(semaphore, 0, IPC_RMID);
    close(lock);
}

static void fill_block(void)
{
    for (size_t i = 0; i < BLOCK_BYTES; i++)
        block[i] = (char)(i % 251);
}

static bool by_write(void)
{
    return write(ends[HOSTS_END], block, BLOCK_BYTES) == BLOCK_BYTES;
}

static bool by_send(void)
{
    return send(ends[HOSTS_END], block, BLOCK_BYTES, MSG_NOSIGNAL) == BLOCK_BYTES;
}

static struct iovec parts[] = {{block, 1000},
                               {block, 0},
                               {block + 1000, BLOCK_BYTES / 2},
                               {block + 1000 + BLOCK_BYTES / 2, BLOCK_BYTES / 2 - 1000}};

static bool by_writev(void)
{
    return writev(ends[HOSTS_END], parts, G_N_ELEMENTS(parts)) == BLOCK_BYTES;
}

static bool by_sendmsg(void)
{
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts)};
    return sendmsg(ends[HOSTS_END], &message, 0) == BLOCK_BYTES;
}

static bool receive_block(int fd)
{
    static char received[BLOCK_BYTES];
    return recv(fd, received, BLOCK_BYTES, MSG_WAITALL) == BLOCK_BYTES &&
           memcmp(received, block, BLOCK_BYTES) == 0;
}

static bool by_recv(void)
{
    return receive_block(ends[HOSTS_END]);
}

static bool from_device(void)
{
    int zeros = open("/dev/zero", O_RDONLY);
    return read(zeros, block, BLOCK_BYTES) == BLOCK_BYTES && close(zeros) == 0;
}

static bool by_getrandom(void)
{
    return getrandom(block, BLOCK_BYTES, 0) == BLOCK_BYTES;
}

/* A short one is whole, and must not be joined to the next. */
static bool by_datagram(void)
{
    return send(ends[TESTS_END], block, 1, 0) == 1 && send(ends[TESTS_END], block, 2, 0) == 2 &&
           recv(ends[HOSTS_END], block, 8, MSG_WAITALL) == 1 &&
           read(ends[HOSTS_END], block, 8) == 2;
}

static void a_transfer_that_is_held_up_is_not_stopped(void)
{
    bool (*const calls[])(void) = {by_write, by_send, by_writev, by_sendmsg, by_recv};
    fill_block();
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        enum refusal refusal;
        connect_ends(SOCK_STREAM);
        call = calls[i];
        CU_ASSERT(write(ends[TESTS_END], block, 1) == 1);
        pid_t host = host_start(make_the_call);
        await_state(host, 'S');
        CU_ASSERT(!helper_start(host, sched_getcpu(), true, &refusal));
        CU_ASSERT(call == by_recv ? write(ends[TESTS_END], block + 1, BLOCK_BYTES - 1) > 0
                                  : receive_block(ends[TESTS_END]));
        CU_ASSERT(refusal == REFUSAL_NOT_NOW && ends_well(host));
        close_ends();
    }
}

static bool call_over_and_over(void)
{
    for (host_is_ready(); !cues->finish;)
        if (!call())
            return false;
    return true;
}

/* Until the host closes its end. */
G_NORETURN static void be_its_peer(void)
{
    char byte;
    close(ends[HOSTS_END]);
    while (call == by_recv && send(ends[TESTS_END], block, BLOCK_BYTES, MSG_NOSIGNAL) > 0)
        continue;
    while (call != by_recv && call != by_datagram && recv(ends[TESTS_END], &byte, 1, MSG_PEEK) > 0)
        if (!receive_block(ends[TESTS_END]))
            _exit(1);
    _exit(0);
}

static void a_transfer_that_is_running_is_finished(void)
{
    enum { ENTRIES = 12 };
    if (registers_ended_call(&(Registers){0}).number < 0) {
        printf("[skipped: this architecture keeps no arguments of a call that has ended] ");
        return;
    }
    bool (*const calls[])(void) = {by_write, by_send,     by_writev,    by_sendmsg,
                                   by_recv,  from_device, by_getrandom, by_datagram};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        call = calls[i];
        connect_ends(call == by_datagram ? SOCK_DGRAM : SOCK_STREAM);
        pid_t host = host_start(call_over_and_over), peer = fork();
        if (peer == 0)
            be_its_peer();
        close_ends();
        for (int entry = 0; entry < ENTRIES; entry++)
            end_and_reap(host_enter(host, entry % 2));
        CHECK_EQUAL(host_finish(host) && ends_well(peer) ? i : SIZE_MAX, i);
    }
}

CU_TestInfo TESTS[] = {TEST(a_call_that_waits_goes_on_waiting),
                       TEST(a_transfer_that_is_held_up_is_not_stopped),
                       TEST(a_transfer_that_is_running_is_finished), CU_TEST_INFO_NULL};
