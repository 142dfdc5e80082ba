/* Lines of text on their way to a terminal, to Markdown or to HTML. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum tone { TONE_PLAIN, TONE_STRONG, TONE_DOUBT, TONE_BAD };

enum style { STYLE_PLAIN, STYLE_COLOUR, STYLE_MARKDOWN };

/* In a terminal's cells. The text is valid UTF-8. */
int display_width(const char *text);

/* A terminal that understands escape codes. */
bool is_smart_terminal(FILE *stream);

/* Where the user's locale is not of UTF-8, what is not ASCII gets a stand-in. */
void print_for_locale(FILE *out, const char *text);

/* Prints a printable line without its trailing spaces, and empties it. */
void print_line(FILE *out, bool colour, enum tone tone, GString *line);

/* 80 for what is no terminal. */
int terminal_width(FILE *out);

/* The same, within what reads well. */
int terminal_columns(FILE *out);

/* Prints a paragraph folded to the width of a terminal, after a lead such as "warning: ". */
void print_paragraph(FILE *out, bool colour, enum tone tone, const char *lead, const char *text);

/* A paragraph in any style. In Markdown, one with a lead is an item of a list. */
void print_styled(FILE *out, enum style style, enum tone tone, const char *lead, const char *text);

/* Print any text so that it stays text. */
void print_markdown(FILE *out, const char *text);
void print_markup(FILE *out, const char *text);
