/* A file that some process has mapped, and what it says of itself. Each part is read once. */
#pragma once

#include "target/symbols/debug_info.h"
#include "target/symbols/elf_symbols.h"

#include <sys/types.h>

typedef struct object_file ObjectFile;

/* The name is a mapping's, and must outlive it. Here and below, the process is one that maps it. */
ObjectFile *object_file_new(const char *name, pid_t pid, GStringChunk *texts);
void object_file_free(void *file);

const char *object_file_name(const ObjectFile *file);
bool object_file_is_elf(const ObjectFile *file);

/* An array of struct symbol, by offset. */
const GArray *object_file_symbols(ObjectFile *file, pid_t pid, enum symbol_kind kind);

/* Holds it open, for when it or its container has gone. False unless that took a descriptor. */
bool object_file_keep(ObjectFile *file, pid_t pid);

/* As debug_info_describe. The first call may take long, and ask the user's debuginfod servers. */
void object_file_describe(ObjectFile *file, uint64_t offset, GArray *frames);
