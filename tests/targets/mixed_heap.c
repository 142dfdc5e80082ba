/* mixed-heap NODE_BYTES HOT_BYTES COLD_EACH SECONDS: allocates hot nodes, with that many cold ones
 * of the same size after each, and then reads whole hot nodes in a random order. */
#include "target/include/pirate.h"

#include <stdlib.h>
#include <time.h>

static uint64_t *volatile latest;

__attribute__((noinline)) static uint64_t *filled(uint64_t *node, size_t bytes)
{
    if (!node)
        exit(1);
    return latest = memset(node, 1, bytes);
}

__attribute__((noinline)) static uint64_t *new_hot_node(size_t bytes)
{
    return filled(malloc(bytes), bytes);
}

__attribute__((noinline)) static void new_cold_nodes(size_t bytes, size_t count)
{
    while (count-- > 0)
        filled(malloc(bytes), bytes);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    size_t bytes = strtoul(argv[1], NULL, 10), count = strtoul(argv[2], NULL, 10) / bytes;
    uint64_t **hot = count ? calloc(count, sizeof(uint64_t *)) : NULL;
    if (!hot)
        return 1;
    /* Each new node takes a random place in the list. */
    for (size_t i = 0; i < count; i++) {
        size_t place = random() % (i + 1);
        hot[i] = hot[place];
        hot[place] = new_hot_node(bytes);
        new_cold_nodes(bytes, strtoul(argv[3], NULL, 10));
    }
    uint64_t sum = 0;
    for (time_t end = time(NULL) + strtol(argv[4], NULL, 10); time(NULL) < end;) {
        for (size_t i = 0; i < count; i++)
            for (size_t word = 0; word < bytes / sizeof sum; word++)
                sum += hot[i][word];
        PIRATE_PROGRESS();
    }
    free(hot);
    return sum == 1;
}
