/* Decodes the usual frame in one pass. The library makes three over each message, which was most
 * of the time that a report took. */
#pragma once

#include "proto/stream.h"

/* The same message as the library's, where its fields are all known, in order, and numbers or such
 * messages. NULL for any other, and where the allocator, which is never asked to free, has no
 * more. */
void *decode_plain(const ProtobufCMessageDescriptor *type, ProtobufCAllocator *allocator,
                   const uint8_t *data, size_t length);
