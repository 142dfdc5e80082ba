/* Preloaded into a program that is marked up for Coz, so that its points count as progress. */
#include "target/include/pirate.h"

enum { COZ_THROUGHPUT = 1, COZ_END = 3 };

void *coz_get_counter(int type, const char *name) __asm__("_coz_get_counter");

/* Coz wants two words and adds to the first, which is how a slot begins. A latency pair has no
 * clock here, so only its end counts. */
void *coz_get_counter(int type, const char *name)
{
    static uint64_t ignored[2];
    if (type != COZ_THROUGHPUT && type != COZ_END)
        return ignored;
    /* An unnamed point is FILE:LINE, which differs from the next one at its end. */
    size_t length = strlen(name), room = sizeof((struct pirate_slot *)0)->name - 1;
    struct pirate_slot *slot =
        pirate_find_slot_(PIRATE_KIND_PROGRESS, name + (length > room ? length - room : 0));
    return slot ? (void *)slot : ignored;
}
