#include "base/code_name.h"

#include "base/text.h"

#include <string.h>

/* As in operator<<, operator->, and a Rust function type's arrow. */
static bool is_operator(const char *name, const char *at)
{
    const char *start = at;
    while (start > name && strchr("<>=-", start[-1]))
        start--;
    size_t length = strlen("operator");
    return (*at == '>' && at > name && at[-1] == '-') ||
           ((size_t)(start - name) >= length && strncmp(start - length, "operator", length) == 0);
}

/* What lies in brackets inside `kept` others becomes an ellipsis. */
static char *without_nested(const char *name, const char brackets[2], int kept)
{
    GString *shorter = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name; *at; at++) {
        bool counts = *brackets != '<' || !strchr(brackets, *at) || !is_operator(name, at);
        depth -= counts && *at == brackets[1] && depth > 0;
        if (depth <= kept)
            g_string_append_c(shorter, *at);
        if (counts && *at == brackets[0] && depth++ == kept && at[1] != brackets[1])
            g_string_append(shorter, "…");
    }
    return g_string_free(shorter, false);
}

static char *without_arguments(const char *name)
{
    return without_nested(name, "()", 0);
}

static char *without_inner_parameters(const char *name)
{
    return without_nested(name, "<>", 1);
}

static char *without_parameters(const char *name)
{
    return without_nested(name, "<>", 0);
}

/* Node and Python put a source file's path after the function. */
static char *without_folders(const char *name)
{
    const char *first = strchr(name, '/'), *last = strrchr(name, '/');
    if (!first || first == name || !strchr(" :", first[-1]))
        return g_strdup(name);
    return g_strdup_printf("%.*s%s", (int)(first - name), name, last + 1);
}

/* From the start of a word, if one is near. */
static char *end_of(const char *name, size_t characters)
{
    const char *end =
        g_utf8_offset_to_pointer(name, g_utf8_strlen(name, -1) - (glong)characters + 1);
    const char *word = end + strcspn(end, ".:/ ");
    word += strspn(word, ".:/ ");
    bool is_near = !strchr(".:/ ", end[-1]) && strlen(word) > strlen(end) / 2;
    return g_strconcat("…", is_near ? word : end, NULL);
}

char *code_name_bare(const char *name)
{
    g_autofree char *plain = without_parameters(name), *bare = without_arguments(plain);
    /* A template's name has its result in front, and a method's may have "const" behind. */
    char *arguments = g_strrstr(bare, "(…)");
    arguments = arguments ? arguments : g_strrstr(bare, "()");
    if (arguments && arguments != bare && !strchr(arguments, ':'))
        *arguments = '\0';
    const char *start = bare, *keyword = strstr(bare, "operator");
    for (const char *at = bare; *at && at != keyword && *bare != '['; at++)
        start = *at == ' ' && at[1] != '[' ? at + 1 : start;
    return g_strdup(start);
}

char *code_name_shortened(const char *name, size_t characters)
{
    static char *(*const steps[])(const char *) = {without_folders, without_arguments,
                                                   without_inner_parameters, without_parameters};
    char *shown = text_printable(name);
    for (size_t step = 0; characters > 1 && (size_t)g_utf8_strlen(shown, -1) > characters; step++) {
        g_autofree char *longer = shown;
        shown = step < G_N_ELEMENTS(steps) ? steps[step](longer) : end_of(longer, characters);
    }
    return shown;
}
