/* What a server takes from its clients, by the kernel's socket statistics. They need no privilege,
 * and count bytes, which do not change with how the server batches its calls. */
#pragma once

#include "target/process/tree.h"

/* Of TCP and Unix sockets, in our own network namespace. */
struct socket_use {
    bool holds; /* some socket, beyond its standard streams */
    bool listens;
};

struct socket_use socket_use_of(const Tree *tree);

typedef struct sockets Sockets;

Sockets *sockets_new(void);
void sockets_free(Sockets *sockets);

/* Between windows: finds the connections to the tree's TCP ports, when that is due. */
void sockets_follow(Sockets *sockets, const Tree *tree);

/* A count that grows until the next sockets_follow. NAN with no connections, or once one has
 * closed, since its last bytes are then lost. */
double sockets_received_bytes(Sockets *sockets);
