/* Has a process make a helper: another process that shares only its memory. */
#pragma once

#include "target/helper/refusal.h"

#include <stdint.h>

/* The helper's code, and then its buffer and its stack. Only three pages of it are ever used. */
enum { HELPER_CODE_BYTES = 64 << 10, HELPER_AREA_BYTES = 192 << 10 };

struct entry {
    /* Given. */
    pid_t thread;
    int cpu; /* for the helper */
    bool is_descendant;
    bool ends_with_process; /* by itself, and so sooner than the recorder could see to it */

    enum refusal refusal;
    pid_t helper;
    uint64_t area, cookie;       /* where its code is, and the word that follows that */
    int requests_fd, answers_fd; /* our ends of its pipes */
};

/* Whatever it comes to, the thread goes on as it was. */
void enter(struct entry *entry);

/* Takes the helper's area out of the process, and ends the helper. */
void withdraw(const struct entry *entry);

uint64_t cookie_address(const struct entry *entry);
