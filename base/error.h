/* A function that can fail returns false or NULL, and words the cause and the remedy in a GError.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* In a function like printf: declares its formatted text, which is freed on return. */
#define DECLARE_FORMATTED(text, format)                                                            \
    va_list text##_arguments;                                                                      \
    va_start(text##_arguments, format);                                                            \
    g_autofree char *(text) = g_strdup_vprintf(format, text##_arguments);                          \
    va_end(text##_arguments)

/* Sets *error to a message that names the cause and the remedy. Returns false. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets *error to the text, a colon and errno's meaning. Returns false, and keeps errno. */
bool system_error(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
