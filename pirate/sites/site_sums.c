#include "pirate/sites/site_sums.h"

#include <math.h>
#include <string.h>

enum sum { LIVE, RESIDENT, HELD, FETCHED, UNSAMPLED, SUMS };

struct rows {
    size_t count;
    uint32_t ids[MAX_DATA_NAMES];
    double by_id[MAX_DATA_NAMES][SUMS];
    uint64_t stored[SUMS][MAX_DATA_NAMES];
    SiteProbes__Rows message;
};

struct site_sums {
    uint32_t rounds;
    uint64_t exposure_ns;
    struct rows by_site, by_data;
    SiteProbes message;
};

SiteSums *site_sums_new(void)
{
    return g_new0(SiteSums, 1);
}

static void clear_rows(struct rows *rows)
{
    while (rows->count > 0)
        memset(rows->by_id[rows->ids[--rows->count]], 0, sizeof *rows->by_id);
}

void site_sums_clear(SiteSums *sums)
{
    sums->rounds = sums->exposure_ns = 0;
    clear_rows(&sums->by_site);
    clear_rows(&sums->by_data);
}

static void add_line(struct rows *rows, uint32_t id, const struct site_line *line, double bytes)
{
    double *sums = rows->by_id[id];
    if (sums[LIVE] == 0)
        rows->ids[rows->count++] = id;
    sums[LIVE] += bytes;
    sums[RESIDENT] += bytes * line->is_resident;
    sums[HELD] += bytes * line->was_held;
    sums[FETCHED] += bytes * line->was_fetched;
    sums[UNSAMPLED] += bytes * line->unsampled_bytes;
}

void site_sums_add(SiteSums *sums, const struct site_line *lines, size_t count, size_t processes,
                   uint64_t exposure_ns)
{
    sums->rounds++;
    sums->exposure_ns += exposure_ns;
    for (const struct site_line *line = lines; line < lines + count; line++) {
        add_line(&sums->by_site, line->site, line, line->bytes * (double)processes);
        if (line->is_resident)
            add_line(&sums->by_data, line->data_id, line, line->bytes * (double)processes);
    }
}

static SiteProbes__Rows *store_rows(struct rows *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        const double *sums = rows->by_id[rows->ids[i]];
        for (enum sum sum = 0; sum < SUMS; sum++)
            rows->stored[sum][i] =
                (uint64_t)fmin(round(sums[sum] / (sum == UNSAMPLED ? sums[LIVE] : 1)), 0x1p63);
    }
    SiteProbes__Rows *message = &rows->message;
    site_probes__rows__init(message);
    message->n_ids = message->n_live_bytes = message->n_resident_bytes = message->n_held_bytes =
        message->n_fetched_bytes = message->n_unsampled_bytes = rows->count;
    message->ids = rows->ids;
    message->live_bytes = rows->stored[LIVE];
    message->resident_bytes = rows->stored[RESIDENT];
    message->held_bytes = rows->stored[HELD];
    message->fetched_bytes = rows->stored[FETCHED];
    message->unsampled_bytes = rows->stored[UNSAMPLED];
    return message;
}

SiteProbes *site_sums_store(SiteSums *sums)
{
    SiteProbes *message = &sums->message;
    site_probes__init(message);
    FIELD_SET(message, rounds, sums->rounds);
    FIELD_SET(message, exposure_ns, sums->exposure_ns);
    message->by_site = store_rows(&sums->by_site);
    message->by_data = store_rows(&sums->by_data);
    return sums->rounds ? message : NULL;
}
