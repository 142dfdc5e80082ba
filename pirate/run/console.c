#include "pirate/run/console.h"

#include "base/printing.h"
#include "base/text.h"

#include <glib.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

static bool shown;
static char answer_so_far[256];

void progress_answer(const char *text)
{
    g_strlcpy(answer_so_far, text ? text : "", sizeof answer_so_far);
}

/* A line that wrapped could not be taken back. */
static void show(GString *line)
{
    if (!is_smart_terminal(stderr))
        return;
    shown = true;
    if (*answer_so_far)
        g_string_append_printf(line, "; so far: %s", answer_so_far);
    long room = MAX(terminal_width(stderr) - 1, 0);
    if (g_utf8_strlen(line->str, -1) > room)
        g_string_truncate(line, g_utf8_offset_to_pointer(line->str, room) - line->str);
    fputs("\033[K", stderr);
    print_for_locale(stderr, line->str);
    fputc('\r', stderr);
}

void progress_bar_show(unsigned run, double done_share, double left_ns)
{
    enum { CELLS = 6 };
    g_autoptr(GString) line = g_string_new(NULL);
    for (int cell = 0; cell < CELLS; cell++)
        g_string_append(line, cell < lround(done_share * CELLS) ? "█" : "░");
    g_string_append_printf(line, " run %u, up to %s left", run, text_span(left_ns).text);
    show(line);
}

void progress_time_show(double elapsed_ns)
{
    g_autoptr(GString) line = g_string_new(text_span(elapsed_ns).text);
    show(line);
}

void progress_bar_clear(void)
{
    if (shown)
        fputs("\033[K", stderr);
    shown = false;
}

bool user_agrees(const char *question, struct signals *signals)
{
    enum { LOOK_MS = 100, LOOKS = 600 };
    char answer[64] = "";
    if (!isatty(STDERR_FILENO) || tcgetpgrp(STDIN_FILENO) != getpgrp())
        return false;
    tcflush(STDIN_FILENO, TCIFLUSH); /* what was typed ahead is no answer */
    print_paragraph(stderr, false, TONE_PLAIN, "pirate: ", question);
    fputs("[y/N] ", stderr);
    for (int look = 0; look < LOOKS && !signals_interrupted(signals); look++)
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, LOOK_MS) > 0)
            return read(STDIN_FILENO, answer, sizeof answer - 1) > 0 &&
                   g_ascii_tolower(*g_strchug(answer)) == 'y';
    fputc('\n', stderr);
    return false;
}
