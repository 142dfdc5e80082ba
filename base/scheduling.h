#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Pinned from birth, or it would first wait for its turn on our CPU. False sets errno. */
bool start_pinned_thread(pthread_t *thread, int cpu, void *(*main)(void *), void *argument);

/* Asks the scheduler to let this thread in as soon as it wakes, or stops asking. */
void wake_promptly(bool promptly);
