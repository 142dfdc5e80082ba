#include "proto/stream.h"

#include <stdarg.h>
#include <string.h>

bool fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    GError *made = g_error_new_valist(g_quark_from_static_string("pirate"), 0, format, arguments);
    va_end(arguments);
    g_propagate_error(error, made);
    return false;
}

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
