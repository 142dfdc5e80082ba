#include "target/symbols/object_file.h"

#include "base/small_file.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>

struct object_file {
    const char *name;
    GStringChunk *texts;
    bool is_elf, was_kept, was_described;
    int fd;
    GArray *tables[SYMBOL_KINDS];
    DebugInfo *debug_info;
};

/* Through the process's own root, which differs from ours in a container. */
static char *path_of(const ObjectFile *file, pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/root%s", pid, file->name);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : g_strdup(file->name);
}

ObjectFile *object_file_new(const char *name, pid_t pid, GStringChunk *texts)
{
    ObjectFile *file = g_new(ObjectFile, 1);
    *file = (ObjectFile){name, texts, .fd = -1};
    g_autofree char *path = *name == '/' ? path_of(file, pid) : NULL;
    char magic[SELFMAG + 1];
    file->is_elf = path && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                   read_small_file(magic, sizeof magic, "%s", path) && strcmp(magic, ELFMAG) == 0;
    return file;
}

void object_file_free(void *file)
{
    ObjectFile *self = file;
    for (enum symbol_kind kind = 0; kind < SYMBOL_KINDS; kind++)
        g_clear_pointer(&self->tables[kind], g_array_unref);
    debug_info_free(self->debug_info);
    close_kept_file(&self->fd);
    g_free(self);
}

const char *object_file_name(const ObjectFile *file)
{
    return file->name;
}

bool object_file_is_elf(const ObjectFile *file)
{
    return file->is_elf;
}

const GArray *object_file_symbols(ObjectFile *file, pid_t pid, enum symbol_kind kind)
{
    if (file->tables[kind])
        return file->tables[kind];
    file->tables[kind] = g_array_new(false, false, sizeof(struct symbol));
    g_autofree char *path = file->is_elf ? path_of(file, pid) : NULL;
    if (path)
        read_elf_symbols(path, kind, file->texts, file->tables[kind]);
    return file->tables[kind];
}

bool object_file_keep(ObjectFile *file, pid_t pid)
{
    if (file->was_kept)
        return false;
    g_autofree char *path = path_of(file, pid);
    file->was_kept = true;
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return file->fd >= 0;
}

void object_file_describe(ObjectFile *file, uint64_t offset, GArray *frames)
{
    if (!file->was_described)
        file->debug_info = debug_info_open(file->name, &file->fd, file->texts);
    file->was_described = true;
    if (file->debug_info)
        debug_info_describe(file->debug_info, offset, frames);
}
