#include "pirate/run/progress_bar.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

static bool shown;

void progress_bar_show(unsigned run, double done_share, double left_ns)
{
    enum { CELLS = 24 };
    if (!isatty(STDERR_FILENO))
        return;
    shown = true;
    g_autoptr(GString) bar = g_string_new(NULL);
    for (int cell = 0; cell < CELLS; cell++)
        g_string_append(bar, cell < lround(done_share * CELLS) ? "█" : "░");
    fprintf(stderr, "\033[K%s run %u, about %.0f s left at most\r", bar->str, run,
            ceil(left_ns / 1e9));
}

void progress_bar_clear(void)
{
    if (shown)
        fputs("\033[K", stderr);
    shown = false;
}
