#include "proto/plain_decoder.h"

/* Every function here goes by the schema, in which no message holds itself. */
/* NOLINTBEGIN(misc-no-recursion) */

struct input {
    const uint8_t *at, *end;
};

static inline bool read_varint(struct input *input, uint64_t *value)
{
    const uint8_t *at = input->at;
    uint64_t sum = 0;
#pragma GCC unroll 10
    for (int shift = 0; shift < 64; shift += 7) {
        if (at == input->end)
            return false;
        sum |= (uint64_t)(*at & 0x7f) << shift;
        if (*at++ < 0x80) {
            input->at = at;
            *value = sum;
            return true;
        }
    }
    return false;
}

/* The library refuses a tag or a length of more bytes. */
static inline bool read_short_varint(struct input *input, uint64_t *value)
{
    const uint8_t *from = input->at;
    return read_varint(input, value) && input->at - from < 5;
}

static inline bool read_part(struct input *input, struct input *part)
{
    uint64_t length;
    if (!read_short_varint(input, &length) || length > (size_t)(input->end - input->at))
        return false;
    *part = (struct input){input->at, input->at + length};
    input->at = part->end;
    return true;
}

static inline bool read_value(struct input *input, const ProtobufCFieldDescriptor *field,
                              ProtobufCAllocator *allocator, void *values, size_t index)
{
    struct input part;
    uint64_t number;
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        return read_part(input, &part) &&
               (((void **)values)[index] =
                    decode_plain(field->descriptor, allocator, part.at, part.end - part.at));
    if (!read_varint(input, &number))
        return false;
    if (field->type == PROTOBUF_C_TYPE_UINT64)
        ((uint64_t *)values)[index] = number;
    else
        ((uint32_t *)values)[index] = (uint32_t)number;
    return field->type == PROTOBUF_C_TYPE_UINT64 || field->type == PROTOBUF_C_TYPE_UINT32 ||
           field->type == PROTOBUF_C_TYPE_ENUM ||
           (field->type == PROTOBUF_C_TYPE_BOOL && number <= 1);
}

/* Passes over the tag only where it is the one wanted. */
static bool tag_follows(struct input *input, uint64_t wanted)
{
    struct input ahead = *input;
    uint64_t tag;
    bool follows = read_short_varint(&ahead, &tag) && tag == wanted;
    *input = follows ? ahead : *input;
    return follows;
}

/* Packed, or each with the same tag. A value takes a byte at least, which bounds their number. */
static inline bool read_list(struct input *input, const ProtobufCFieldDescriptor *field,
                             uint64_t tag, bool packed, ProtobufCAllocator *allocator,
                             char *message)
{
    struct input part;
    if (packed && !read_part(input, &part))
        return false;
    input = packed ? &part : input;
    size_t count = 0, most = input->end - input->at;
    void *values = allocator->alloc(allocator->allocator_data, most * sizeof(uint64_t));
    do {
        if (!values || count == most || !read_value(input, field, allocator, values, count++))
            return false;
    } while (packed ? input->at < input->end : tag_follows(input, tag));
    G_STRUCT_MEMBER(void *, message, field->offset) = values;
    G_STRUCT_MEMBER(size_t, message, field->quantifier_offset) = count;
    return true;
}

void *decode_plain(const ProtobufCMessageDescriptor *type, ProtobufCAllocator *allocator,
                   const uint8_t *data, size_t length)
{
    struct input input = {data, data + length};
    const ProtobufCFieldDescriptor *field = type->fields, *last = field + type->n_fields;
    char *message = allocator->alloc(allocator->allocator_data, type->sizeof_message);
    if (!message)
        return NULL;
    type->message_init((ProtobufCMessage *)message);
    for (uint64_t tag; input.at < input.end; field++) {
        if (!read_short_varint(&input, &tag))
            return NULL;
        while (field < last && field->id < tag >> 3)
            field++;
        if (field == last || field->id != tag >> 3)
            return NULL;
        bool is_message = field->type == PROTOBUF_C_TYPE_MESSAGE,
             is_list = field->label == PROTOBUF_C_LABEL_REPEATED,
             has_length = (tag & 7) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
        if (has_length ? !is_message && !is_list : is_message || (tag & 7) != 0)
            return NULL;
        if (is_list ? !read_list(&input, field, tag, has_length && !is_message, allocator, message)
                    : !read_value(&input, field, allocator, message + field->offset, 0))
            return NULL;
        if (!is_list && !is_message)
            G_STRUCT_MEMBER(protobuf_c_boolean, message, field->quantifier_offset) = true;
    }
    return message;
}
/* NOLINTEND(misc-no-recursion) */
