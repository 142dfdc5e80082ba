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

void progress_bar_show(unsigned run, double done_share, double left_ns)
{
    enum { CELLS = 12 };
    if (!is_smart_terminal(stderr))
        return;
    shown = true;
    g_autoptr(GString) bar = g_string_new(NULL);
    for (int cell = 0; cell < CELLS; cell++)
        g_string_append(bar, cell < lround(done_share * CELLS) ? "█" : "░");
    g_string_append_printf(bar, " run %u, %s left at most", run, text_span(left_ns).text);
    fputs("\033[K", stderr);
    print_for_locale(stderr, bar->str);
    fputc('\r', stderr);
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
