#include "proto/command_line.h"

#include "base/text.h"

#include <string.h>

static void add_words(GPtrArray *arguments, const ProtobufCBinaryData *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(arguments,
                        g_strndup(words[i].len ? (const char *)words[i].data : "", words[i].len));
}

static GStrv end_arguments(GPtrArray *arguments)
{
    g_ptr_array_add(arguments, NULL);
    return (GStrv)g_ptr_array_free(arguments, false);
}

GStrv arguments_of(const ProtobufCBinaryData *words, size_t count)
{
    GPtrArray *arguments = g_ptr_array_new();
    add_words(arguments, words, count);
    return end_arguments(arguments);
}

static bool is_replaced(ProtobufCBinaryData old, const char *const *new_options)
{
    for (; new_options && *new_options; new_options++) {
        size_t name_bytes = strcspn(*new_options, "=") + 1;
        if (old.len >= name_bytes && memcmp(old.data, *new_options, name_bytes) == 0)
            return true;
    }
    return false;
}

static char *path_beside(const char *path)
{
    return g_str_has_suffix(path, ".pb")
               ? g_strdup_printf("%.*s-again.pb", (int)(strlen(path) - strlen(".pb")), path)
               : g_strdup("again.pb");
}

GStrv repeat_command(const PerfHeader *header, const char *kept_path,
                     const char *const *new_options)
{
    GPtrArray *arguments = g_ptr_array_new();
    g_ptr_array_add(arguments, g_strdup("pirate"));
    for (size_t i = 0; i < header->n_options; i++) {
        ProtobufCBinaryData word = header->options[i];
        if (kept_path && word.len == strlen("-o") && memcmp(word.data, "-o", word.len) == 0)
            i++;
        else if (!is_replaced(word, new_options))
            add_words(arguments, &word, 1);
    }
    for (; new_options && *new_options; new_options++)
        g_ptr_array_add(arguments, g_strdup(*new_options));
    if (kept_path) {
        g_ptr_array_add(arguments, g_strdup("-o"));
        g_ptr_array_add(arguments, path_beside(kept_path));
    }
    if (header->t_setup->has_attached_pid)
        return end_arguments(arguments);
    g_ptr_array_add(arguments, g_strdup("--"));
    if (header_is_original(header)) {
        /* The original joined the words with spaces and quoted nothing. */
        g_auto(GStrv) words =
            g_strsplit(header->t_setup->command ? header->t_setup->command : "", " ", -1);
        for (char **word = words; *word; word++)
            g_ptr_array_add(arguments, g_strdup(*word));
    }
    add_words(arguments, header->t_setup->argv, header->t_setup->n_argv);
    return end_arguments(arguments);
}

char *command_as_typed(const PerfHeader *header)
{
    const PerfHeader__TargetSetup *target = header->t_setup;
    return target->n_argv == 3 && target->command && g_str_has_prefix(target->command, "sh -c ")
               ? text_from_bytes(target->argv[2])
               : text_valid(target->command);
}
