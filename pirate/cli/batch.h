/* Several shell commands, measured on one rig and each kept in a recording of its own. */
#pragma once

#include "pirate/run/driver.h"

struct batch_item {
    /* It is recorded in NAME.pb; with -o a folder, inside it; with -o x.pb, in x-NAME.pb. */
    const char *name;
    const char *command;
    GStrv parameters; /* KEY=VALUE: its labels, and what {KEY} stands for in it and in the hooks */
};

struct batch {
    const struct batch_item *items;
    size_t count;
    bool one_by_one; /* and not in turns, which is for commands that are set against each other */
    struct question question;
};

/* Returns the recordings' paths. It completes the settings for commands that are run many times. */
GStrv record_batch(const struct batch *batch, struct settings *settings, GError **error);
