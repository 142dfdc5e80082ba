#include "target/process/mappings.h"

#include "target/process/procfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A line is: start-end permissions offset major:minor inode name */
static void add_mapping(GArray *mappings, GStringChunk *texts, char *line)
{
    struct mapping mapping = {.start = strtoull(line, &line, 16)};
    if (*line != '-')
        return;
    mapping.end = strtoull(line + 1, &line, 16);
    if (strlen(line) < sizeof " r-xp")
        return;
    mapping.readable = line[1] == 'r';
    mapping.executable = line[3] == 'x';
    mapping.offset = strtoull(line + strlen(" r-xp"), &line, 16);
    mapping.device = strtoull(line, &line, 16) << 32;
    mapping.device |= strtoull(line + (*line == ':'), &line, 16);
    mapping.inode = strtoull(line, &line, 10);
    mapping.name = g_string_chunk_insert_const(texts, g_strstrip(line));
    g_array_append_val(mappings, mapping);
}

/* In smaps, each mapping's line is followed by others, of which this is the last. */
static bool rules_out_userfaults(const char *line)
{
    return g_str_has_prefix(line, "VmFlags:") && !strstr(line, " um ") && !strstr(line, " uw ") &&
           !strstr(line, " ui ");
}

static GArray *read_list(pid_t pid, const char *list, GStringChunk *texts)
{
    GArray *mappings = g_array_new(false, false, sizeof(struct mapping));
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", living_thread(pid), list), *line = NULL;
    size_t room = 0;
    FILE *file = fopen(path, "re");
    while (file && getline(&line, &room, file) > 0)
        if (mappings->len && rules_out_userfaults(line))
            g_array_set_size(mappings, mappings->len - 1);
        else
            add_mapping(mappings, texts, line);
    if (file)
        fclose(file);
    return mappings;
}

GArray *read_mappings(pid_t pid, GStringChunk *texts)
{
    return read_list(pid, "maps", texts);
}

GArray *read_userfault_mappings(pid_t pid, GStringChunk *texts)
{
    return read_list(pid, "smaps", texts);
}
