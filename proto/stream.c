#include "proto/stream.h"

#include <string.h>

ProtobufCBinaryData bytes_of(const char *text)
{
    return (ProtobufCBinaryData){.len = strlen(text), .data = (uint8_t *)text};
}

void *message_copy(const ProtobufCMessage *message)
{
    g_autofree uint8_t *packed = g_malloc(protobuf_c_message_get_packed_size(message) + 1);
    size_t length = protobuf_c_message_pack(message, packed);
    return protobuf_c_message_unpack(message->descriptor, NULL, length, packed);
}

void message_free(void *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}

GPtrArray *message_array_new(void)
{
    return g_ptr_array_new_with_free_func(message_free);
}

char *text_from_bytes(ProtobufCBinaryData bytes)
{
    return g_utf8_make_valid(bytes.len ? (const char *)bytes.data : "", (gssize)bytes.len);
}
