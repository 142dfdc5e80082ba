#include "target/process/sockets.h"

#include "base/clock.h"
#include "base/small_file.h"

#include <dirent.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <linux/unix_diag.h>
#include <math.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The kernel's numbers for the states of a socket. */
enum { STATE_ESTABLISHED = 1, STATE_LISTEN = 10 };
/* Of more connections, so many stand for all: each costs the sampler some microseconds. */
enum { MOST_FOLLOWED = 64, MOST_FILES = 4096 };

struct query {
    struct nlmsghdr header;
    union {
        struct inet_diag_req_v2 inet;
        struct unix_diag_req local;
    };
};

struct sockets {
    int fd;
    GHashTable *inodes, *ports; /* that the tree holds, and listens on */
    bool listens, stale;
    uint64_t due_ns, allowed_ns;
    size_t connections, followed;
    struct query lookups[MOST_FOLLOWED];
    double bytes;
};

Sockets *sockets_new(void)
{
    Sockets *sockets = g_new0(Sockets, 1);
    sockets->fd = -1;
    sockets->inodes = g_hash_table_new(NULL, NULL);
    sockets->ports = g_hash_table_new(NULL, NULL);
    return sockets;
}

void sockets_free(Sockets *sockets)
{
    if (!sockets)
        return;
    close_kept_file(&sockets->fd);
    g_hash_table_unref(sockets->inodes);
    g_hash_table_unref(sockets->ports);
    g_free(sockets);
}

static void find_inodes(Sockets *sockets, const Tree *tree)
{
    size_t files = 0;
    g_hash_table_remove_all(sockets->inodes);
    for (size_t i = 0; i < tree->members->len && files < MOST_FILES; i++) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/fd", tree_member(tree, i)->pid);
        DIR *folder = opendir(path);
        for (const struct dirent *entry;
             folder && files++ < MOST_FILES && (entry = readdir(folder));) {
            char link[32] = "";
            if (strtol(entry->d_name, NULL, 10) > STDERR_FILENO &&
                readlinkat(dirfd(folder), entry->d_name, link, sizeof link - 1) > 0 &&
                g_str_has_prefix(link, "socket:["))
                g_hash_table_add(sockets->inodes, GUINT_TO_POINTER(number_after(link, "[")));
        }
        if (folder)
            closedir(folder);
    }
}

static struct query query_for(uint8_t family, unsigned state, uint16_t flags)
{
    struct query query = {{sizeof query, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | flags}};
    if (family == AF_UNIX)
        query.local = (struct unix_diag_req){family, .udiag_states = 1U << state};
    else
        query.inet = (struct inet_diag_req_v2){family, IPPROTO_TCP, .idiag_states = 1U << state};
    return query;
}

/* The kernel answers while it is asked, so nothing here waits. Returns how many sockets it gave. */
static size_t ask(Sockets *sockets, const struct query *queries, size_t count,
                  void (*take)(Sockets *sockets, const struct nlmsghdr *answer))
{
    static struct nlmsghdr answers[2048];
    size_t taken = 0;
    if (sockets->fd < 0)
        sockets->fd =
            socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    if (send(sockets->fd, queries, count * sizeof *queries, 0) < 0)
        return 0;
    for (ssize_t left; (left = recv(sockets->fd, answers, sizeof answers, 0)) > 0;)
        for (const struct nlmsghdr *answer = answers; NLMSG_OK(answer, (size_t)left);
             answer = NLMSG_NEXT(answer, left))
            if (answer->nlmsg_type == SOCK_DIAG_BY_FAMILY) {
                take(sockets, answer);
                taken++;
            }
    return taken;
}

static void list(Sockets *sockets, unsigned state,
                 void (*take)(Sockets *sockets, const struct nlmsghdr *answer))
{
    const uint8_t families[] = {AF_INET, AF_INET6, AF_UNIX};
    for (size_t i = 0; i < G_N_ELEMENTS(families) - (state != STATE_LISTEN); i++) {
        struct query query = query_for(families[i], state, NLM_F_DUMP);
        ask(sockets, &query, 1, take);
    }
}

static void take_listener(Sockets *sockets, const struct nlmsghdr *answer)
{
    const struct inet_diag_msg *inet = NLMSG_DATA(answer);
    const struct unix_diag_msg *local = NLMSG_DATA(answer);
    bool is_local = local->udiag_family == AF_UNIX;
    if (!g_hash_table_contains(sockets->inodes,
                               GUINT_TO_POINTER(is_local ? local->udiag_ino : inet->idiag_inode)))
        return;
    sockets->listens = true;
    if (!is_local)
        g_hash_table_add(sockets->ports, GUINT_TO_POINTER(inet->id.idiag_sport));
}

static void find_listeners(Sockets *sockets, const Tree *tree)
{
    find_inodes(sockets, tree);
    if (g_hash_table_size(sockets->inodes) > 0)
        list(sockets, STATE_LISTEN, take_listener);
}

struct socket_use socket_use_of(const Tree *tree)
{
    Sockets *sockets = sockets_new();
    find_listeners(sockets, tree);
    struct socket_use use = {g_hash_table_size(sockets->inodes) > 0, sockets->listens};
    sockets_free(sockets);
    return use;
}

static void take_connection(Sockets *sockets, const struct nlmsghdr *answer)
{
    const struct inet_diag_msg *found = NLMSG_DATA(answer);
    if (!g_hash_table_contains(sockets->ports, GUINT_TO_POINTER(found->id.idiag_sport)) ||
        !g_hash_table_contains(sockets->inodes, GUINT_TO_POINTER(found->idiag_inode)) ||
        sockets->connections++ >= MOST_FOLLOWED)
        return;
    struct query *lookup = &sockets->lookups[sockets->followed++];
    *lookup = query_for(found->idiag_family, STATE_ESTABLISHED, 0);
    lookup->inet.idiag_ext = 1 << (INET_DIAG_INFO - 1);
    lookup->inet.id = found->id;
}

/* Listing connections walks the kernel's whole table, so they are listed seldom, and looked up one
 * by one in between. */
void sockets_follow(Sockets *sockets, const Tree *tree)
{
    const uint64_t EVERY_NS = 1000000000, TIME_BETWEEN_LISTINGS = 50; /* times as long as one */
    uint64_t began_ns = monotonic_ns();
    bool waits_for_clients = g_hash_table_size(sockets->ports) > 0 && sockets->followed == 0;
    if (began_ns < sockets->allowed_ns ||
        (began_ns < sockets->due_ns && !sockets->stale && !waits_for_clients))
        return;
    find_listeners(sockets, tree);
    sockets->connections = sockets->followed = 0;
    sockets->stale = false;
    if (g_hash_table_size(sockets->ports) > 0)
        list(sockets, STATE_ESTABLISHED, take_connection);
    sockets->due_ns = began_ns + EVERY_NS;
    sockets->allowed_ns = began_ns + TIME_BETWEEN_LISTINGS * (monotonic_ns() - began_ns);
}

/* What has arrived, less what the server has not yet read. */
static void take_bytes(Sockets *sockets, const struct nlmsghdr *answer)
{
    const size_t AT = offsetof(struct tcp_info, tcpi_bytes_received);
    const struct inet_diag_msg *found = NLMSG_DATA(answer);
    size_t left = NLMSG_PAYLOAD(answer, sizeof *found);
    for (const struct rtattr *part = (const void *)(found + 1); RTA_OK(part, left);
         part = RTA_NEXT(part, left)) {
        uint64_t received;
        if (part->rta_type != INET_DIAG_INFO || RTA_PAYLOAD(part) < AT + sizeof received)
            continue;
        memcpy(&received, (const char *)RTA_DATA(part) + AT, sizeof received);
        sockets->bytes += (double)received - found->idiag_rqueue;
    }
    sockets->stale |= found->idiag_state != STATE_ESTABLISHED;
}

double sockets_received_bytes(Sockets *sockets)
{
    if (sockets->followed == 0 || sockets->stale)
        return NAN;
    sockets->bytes = 0;
    size_t found = ask(sockets, sockets->lookups, sockets->followed, take_bytes);
    sockets->stale |= found < sockets->followed;
    return sockets->stale
               ? NAN
               : sockets->bytes * (double)sockets->connections / (double)sockets->followed;
}
