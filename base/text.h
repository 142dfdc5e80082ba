/* Users' text and numbers as people read them. Returned strings are freed with g_free. */
#pragma once

#include "base/error.h"

/* Valid UTF-8, with U+FFFD for each bad byte. NULL gives "". */
char *text_valid(const char *text);

/* Valid UTF-8 on one line: control and direction characters are spelled out, as in \x1b. */
char *text_printable(const char *text);

/* Printable, and at most that many characters, with an ellipsis in the middle. */
char *text_shortened(const char *text, size_t characters);

/* Appends a space if needed, then the word quoted so that a shell reads it back byte for byte.
 * What it appends is printable. */
void text_append_shell_word(GString *line, const char *word);

/* Those words, as one line for a shell. */
char *text_command(char *const *words);

/* The clause with a capital and a full stop. A sentence stays as it is, and so does "". */
char *text_sentence(const char *clause);

/* ISO 8601, in UTC; NULL for 0. */
char *text_moment(uint64_t wall_clock_ns);

/* Short enough to return by value: printf("%s", text_bytes(n).text). NAN gives "-". */
struct short_text {
    char text[40];
};
struct short_text text_bytes(double bytes);  /* 1.5 MiB */
struct short_text text_duration(double ns);  /* 12.3 ms */
struct short_text text_span(double ns);      /* 45 s, or 3 min: how long someone will wait */
struct short_text text_share(double share);  /* 20%, or 0.03%: never 0% for some */
struct short_text text_number(double value); /* three significant digits */
