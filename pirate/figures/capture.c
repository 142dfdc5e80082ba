#include "pirate/figures/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

struct capture {
    int fd, onward_fd;
    off_t drained;
    GString *tail;
};

Capture *capture_open(int onward_fd, GError **error)
{
    Capture *capture = g_new(Capture, 1);
    *capture =
        (Capture){memfd_create("pirate-output", MFD_CLOEXEC), onward_fd, 0, g_string_new(NULL)};
    if (capture->fd >= 0 && fcntl(capture->fd, F_SETFL, O_APPEND) == 0)
        return capture;
    system_error(error, "cannot keep the command's output");
    capture_free(capture);
    return NULL;
}

void capture_free(Capture *capture)
{
    if (!capture)
        return;
    if (capture->fd >= 0)
        close(capture->fd);
    if (capture->onward_fd >= 0)
        close(capture->onward_fd);
    g_string_free(capture->tail, true);
    g_free(capture);
}

int capture_fd(const Capture *capture)
{
    return capture->fd;
}

static void pass_on(const Capture *capture, const char *text, ssize_t length)
{
    for (ssize_t written = 0; capture->onward_fd >= 0 && length > 0 && written >= 0;
         text += MAX(written, 0), length -= written)
        written = TEMP_FAILURE_RETRY(write(capture->onward_fd, text, length));
}

void capture_drain(Capture *capture)
{
    char text[16 << 10];
    off_t end = lseek(capture->fd, 0, SEEK_END);
    /* What was drained reads as zeros, unless the command opened /dev/stdout anew and so emptied
     * it. */
    if (capture->drained > 0 && (pread(capture->fd, text, 1, capture->drained - 1) != 1 || text[0]))
        capture->drained = 0;
    if (end == capture->drained)
        return;
    for (ssize_t got; capture->drained < end &&
                      (got = pread(capture->fd, text, sizeof text, capture->drained)) > 0;
         capture->drained += got) {
        pass_on(capture, text, got);
        g_string_append_len(capture->tail, text, got);
        if (capture->tail->len > CAPTURED_BYTES)
            g_string_erase(capture->tail, 0, (gssize)(capture->tail->len - CAPTURED_BYTES));
    }
    fallocate(capture->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, capture->drained);
}

char *capture_text(Capture *capture)
{
    capture_drain(capture);
    g_autofree char *valid = g_utf8_make_valid(capture->tail->str, (gssize)capture->tail->len);
    g_autoptr(GRegex) colours = g_regex_new("\\x1b\\[[0-9;?]*[A-Za-z]", 0, 0, NULL);
    return g_regex_replace_literal(colours, valid, -1, 0, "", 0, NULL);
}
