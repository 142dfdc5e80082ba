/* Children of a test that are to be entered. The test adopts their helpers, and so sees those end.
 */
#pragma once

#include "target/helper/helper.h"

#include <stdatomic.h>

/* What a test and its hosts tell each other. Starting a host clears it. */
struct cues {
    atomic_int ready, finish;
    atomic_long count;
};
extern struct cues *cues;

/* Returns once the function has called host_is_ready. It gives whether all went well for it. */
pid_t host_start(bool (*function)(void));
void host_is_ready(void);

/* For a host: sleeps until the test tells it to finish. */
bool host_idles(void);

/* Tells it to finish, and gives what its function did. */
bool host_finish(pid_t host);

/* Tries again while the refusal is only for now. */
enum refusal host_try(pid_t host, bool is_descendant, Helper **helper);
Helper *host_enter(pid_t host, bool is_descendant);

/* Ends it, and checks that its status is 0. */
void end_and_reap(Helper *helper);

bool ends_well(pid_t child);
void await_state(pid_t pid, char state);
uint32_t answer_to(Helper *helper, struct timed_line request);
uint32_t ticks_of(Helper *helper, const void *line);
