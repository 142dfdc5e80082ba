#include "proto/command_line.h"

#include "base/text.h"

static void append_words(GString *line, const ProtobufCBinaryData *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *word = g_strndup((const char *)words[i].data, words[i].len);
        text_append_shell_word(line, word ? word : "");
    }
}

char *repeat_command(const PerfHeader *header)
{
    GString *line = g_string_new("pirate");
    append_words(line, header->options, header->n_options);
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
