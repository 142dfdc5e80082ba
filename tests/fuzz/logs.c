/* Any bytes, as a log of requests, under each way of settling what is ambiguous. */
#include "analysis/requests/logs.h"

#include "analysis/requests/joined.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_request(const struct request *request, G_GNUC_UNUSED void *context)
{
    g_assert(request->duration_ns >= 0 && duration_step(request->duration_ns) < DURATION_STEPS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct log_options ways[] = {{0},
                                       {.unit_ns = 1e6, .stamp = STAMP_END, .clock = "+02:00"},
                                       {.fields = "1,2", .unit_ns = 1, .stamp = STAMP_START},
                                       {.fields = "1,3,2", .unit_ns = 1e9, .stamp = STAMP_END}};
    int fd = memfd_create("input", 0);
    g_assert(write(fd, data, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    struct log_options options = ways[size % G_N_ELEMENTS(ways)];
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(int64_t));
    g_array_append_val(starts, (int64_t){1700000000000000000});
    struct log_summary summary;
    options.patterns[options.count++] = path;
    read_logs(
        &(struct log_reading){&options, 1.7e18, size % 7 ? 0 : 16, check_request, NULL, starts},
        &summary, NULL);
    close(fd);
    return 0;
}
