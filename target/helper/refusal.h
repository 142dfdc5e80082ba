/* Why a process is not entered. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum refusal {
    REFUSAL_NONE,
    REFUSAL_NOT_NOW, /* another moment may do */
    REFUSAL_FORBIDDEN,
    REFUSAL_TRACED,
    REFUSAL_SANDBOXED,
    REFUSAL_OTHER_ARCHITECTURE,
    REFUSAL_ADOPTS_ORPHANS,
    REFUSAL_NEW_NAMESPACE,
    REFUSAL_NO_ROOM,
    REFUSAL_OLD_KERNEL,
    /* These two give way to --probe=inside. */
    REFUSAL_NEW_PROGRAM,
    REFUSAL_LOCKS_MAPPED_FILE,
};

/* As a clause, such as "it is being traced". */
const char *refusal_text(enum refusal refusal);

/* What /proc shows of a thread that rules entering out. It allocates nothing. */
enum refusal visible_refusal(pid_t thread, bool is_descendant);
