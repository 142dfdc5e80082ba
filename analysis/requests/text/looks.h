/* What a field may be, by its text alone. A text may have several looks. */
#pragma once

#include <stdbool.h>

enum look {
    LOOK_MSEC,       /* 1700000000.375 */
    LOOK_EPOCH,      /* 1700000000375, or in any other unit */
    LOOK_LOCAL_DATE, /* 14/Nov/2023:22:13:20 +0000 */
    LOOK_ISO_DATE,   /* 2023-11-14T22:13:20Z */
    LOOK_SECONDS,    /* 0.125, or a list of such */
    LOOK_WITH_UNIT,  /* 125ms */
    LOOK_TIMERS,     /* 0/0/1/124/125 */
    LOOK_STATUS,     /* a code of HTTP that is in common use */
    LOOK_INTEGER,
    LOOK_NUMBER, /* starts as one */
    LOOK_ANY,
};

bool has_look(const char *text, enum look look);

/* The first that it has. */
enum look look_of(const char *text);

static inline bool is_look_of_time(enum look look)
{
    return look <= LOOK_ISO_DATE;
}
