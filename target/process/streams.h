/* The standard streams of a process that is about to be launched. */
#pragma once

#include "target/process/target.h"

/* For reading or for writing, as the stream needs. */
bool open_stream(struct launch *launch, int stream, const char *path, GError **error);

/* Output goes to NAME.out and errors to NAME.err, in a folder that is made if need be. With a NULL
 * folder, both are dropped. */
bool open_logs(struct launch *launch, const char *folder, const char *name, GError **error);

void close_streams(struct launch *launch);
