#include "proto/command_line.h"

#include "base/text.h"

#include <string.h>

static void append_words(GString *line, const ProtobufCBinaryData *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *word = g_strndup((const char *)words[i].data, words[i].len);
        text_append_shell_word(line, word ? word : "");
    }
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

char *repeat_command(const PerfHeader *header, const char *const *new_options)
{
    GString *line = g_string_new("pirate");
    for (size_t i = 0; i < header->n_options; i++)
        if (!is_replaced(header->options[i], new_options))
            append_words(line, &header->options[i], 1);
    for (; new_options && *new_options; new_options++)
        text_append_shell_word(line, *new_options);
    if (header->t_setup->has_attached_pid)
        return g_string_free(line, false);
    g_string_append(line, " --");
    if (header_is_original(header)) {
        /* The original joined the words with spaces and quoted nothing. */
        g_auto(GStrv) words =
            g_strsplit(header->t_setup->command ? header->t_setup->command : "", " ", -1);
        for (char **word = words; *word; word++)
            text_append_shell_word(line, *word);
    }
    append_words(line, header->t_setup->argv, header->t_setup->n_argv);
    return g_string_free(line, false);
}

char *command_as_typed(const PerfHeader *header)
{
    const PerfHeader__TargetSetup *target = header->t_setup;
    return target->n_argv == 3 && target->command && g_str_has_prefix(target->command, "sh -c ")
               ? text_from_bytes(target->argv[2])
               : text_valid(target->command);
}
