/* A file that appears whole or not at all: written under a temporary name, then renamed. */
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef struct staged_file {
    FILE *stream;
    char *path, *temporary; /* the second is NULL for standard output, a device or a pipe */
} StagedFile;

/* NULL or "-" is standard output. It refuses to replace a recording or a database. */
StagedFile *staged_open(const char *path, GError **error);

bool staged_commit(StagedFile *file, GError **error);

/* Without a commit, nothing is left. */
void staged_free(StagedFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StagedFile, staged_free)

/* From now on, nothing is left by an interrupt either. */
void staged_remove_on_signals(void);

/* Whether the path ends in a dot and this, in any case. */
bool has_extension(const char *path, const char *extension);
