/* Lines of text on their way to a terminal, to Markdown or to HTML. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum tone { TONE_PLAIN, TONE_STRONG, TONE_DOUBT, TONE_BAD };

/* In a terminal's cells. The text is valid UTF-8. */
int display_width(const char *text);

/* Prints a printable line without its trailing spaces, and empties it. */
void print_line(FILE *out, bool colour, enum tone tone, GString *line);

/* Within what reads well; 80 for what is no terminal. */
int terminal_columns(FILE *out);

/* Prints a paragraph folded to the width of a terminal, after a lead such as "warning: ". */
void print_paragraph(FILE *out, bool colour, enum tone tone, const char *lead, const char *text);

/* Print any text so that it stays text. */
void print_markdown(FILE *out, const char *text);
void print_markup(FILE *out, const char *text);
