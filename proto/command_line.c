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

char *repeat_command(const PerfHeader *header, const char *new_option)
{
    GString *line = g_string_new("pirate");
    size_t name_bytes = new_option ? strcspn(new_option, "=") + 1 : 0;
    for (size_t i = 0; i < header->n_options; i++)
        if (!new_option || header->options[i].len < name_bytes ||
            memcmp(header->options[i].data, new_option, name_bytes) != 0)
            append_words(line, &header->options[i], 1);
    if (new_option)
        text_append_shell_word(line, new_option);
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
