/* list-sites COMMAND...: starts a command that prints a pid and waits, and lists that process's
 * allocation sites and findings as the recorder would find them. No load is timed, so it gives the
 * same on any machine. */
#include "analysis/findings/notice.h"
#include "pirate/sites/sites.h"
#include "tests/support/simulation.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 4096, ROUND_NS = 250000 };

static void draw_rounds(Sites *sites, pid_t pid)
{
    sites_open_window(sites);
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        struct site_line lines[MOST_SITE_LINES];
        sites_count(sites, lines, sites_draw(sites, pid, round * ROUND_NS, lines), 1, 0);
    }
    sites_close_window(sites);
}

static void list(pid_t pid)
{
    g_autoptr(Curve) model = simulate_curve(&(struct simulation){0}, NULL);
    Recording *recording = recording_open("sites.pb", model->header, NULL);
    Symbols *symbols = symbols_new();
    Sites *sites = sites_new(symbols, recording);
    draw_rounds(sites, pid);
    const SiteProbes__Rows *rows = sites_report(sites)->by_site;
    sites_finish(sites);
    for (size_t i = 0; i < rows->n_ids; i++) {
        const struct site *site =
            &g_array_index(recording->tally->sites, struct site, rows->ids[i]);
        printf("%s\t%" PRIu64 "\t%s\n", site->name, rows->live_bytes[i] / ROUNDS,
               site->depth > 1 ? site->frames[1].function : "");
    }
    for (size_t i = 0; i < recording->tally->notices->len; i++)
        fprintf(stderr, "%s\n", ((const Notice *)recording->tally->notices->pdata[i])->text);
    sites_free(sites);
    symbols_free(symbols);
    recording_free(recording);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    int input, output, status;
    char line[32] = "";
    GPid child;
    if (!g_spawn_async_with_pipes(NULL, argv + 1, NULL,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                  &child, &input, &output, NULL, NULL) ||
        read(output, line, sizeof line - 1) <= 0)
        return 1;
    list((pid_t)strtol(line, NULL, 10));
    close(input);
    return waitpid(child, &status, 0) != child || status != 0;
}
