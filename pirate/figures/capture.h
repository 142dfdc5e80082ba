/* Keeps the end of what a command writes to one stream, and passes all of it on. */
#pragma once

#include "base/error.h"

enum { CAPTURED_BYTES = 64 << 10 };

typedef struct capture Capture;

/* Takes over onward_fd, which is -1 to drop the output. */
Capture *capture_open(int onward_fd, GError **error);
void capture_free(Capture *capture);

/* For the command. It is a file in memory, so that no write has to wait for a reader. */
int capture_fd(const Capture *capture);

/* Takes in what was written since, and frees its memory. */
void capture_drain(Capture *capture);

/* The last CAPTURED_BYTES, as valid UTF-8 without colours; to be freed. */
char *capture_text(Capture *capture);
