/* Driven by the schema's own descriptors, so that no field can be left out. */
#include "analysis/show/export/export.h"
#include "base/text.h"

#include <inttypes.h>

struct dump {
    Reader *reader;
    FILE *out;
    uint64_t frames;
};

static size_t element_bytes(ProtobufCType type)
{
    if (type == PROTOBUF_C_TYPE_BYTES)
        return sizeof(ProtobufCBinaryData);
    bool wide = type == PROTOBUF_C_TYPE_UINT64 || type == PROTOBUF_C_TYPE_DOUBLE;
    return type == PROTOBUF_C_TYPE_MESSAGE || type == PROTOBUF_C_TYPE_STRING ? sizeof(void *)
           : wide                                                            ? 8
                                                                             : 4;
}

static void print_scalar(FILE *out, const ProtobufCFieldDescriptor *field, const void *value)
{
    g_autofree char *valid =
        field->type == PROTOBUF_C_TYPE_BYTES ? text_from_bytes(*(const ProtobufCBinaryData *)value)
        : field->type == PROTOBUF_C_TYPE_STRING ? text_valid(*(char *const *)value)
                                                : NULL;
    g_autofree char *text = valid ? text_printable(valid) : NULL;
    const ProtobufCEnumValue *named =
        field->type == PROTOBUF_C_TYPE_ENUM
            ? protobuf_c_enum_descriptor_get_value(field->descriptor, *(const int *)value)
            : NULL;
    if (text)
        fprintf(out, " \"%s\"", text);
    else if (named)
        fprintf(out, " %s", named->name);
    else if (field->type == PROTOBUF_C_TYPE_BOOL)
        fputs(*(const protobuf_c_boolean *)value ? " true" : " false", out);
    else if (field->type == PROTOBUF_C_TYPE_DOUBLE)
        fprintf(out, " %g", *(const double *)value);
    else if (field->type == PROTOBUF_C_TYPE_UINT64)
        fprintf(out, " %" PRIu64, *(const uint64_t *)value);
    else if (field->type == PROTOBUF_C_TYPE_UINT32)
        fprintf(out, " %" PRIu32, *(const uint32_t *)value);
    else
        fprintf(out, " %" PRId32, *(const int32_t *)value);
}

/* How many values the field has, and where they begin. */
static size_t values_of(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                        const char **values)
{
    *values = (const char *)message + field->offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        *values = *(const char *const *)*values;
        return G_STRUCT_MEMBER(size_t, message, field->quantifier_offset);
    }
    if (field->type == PROTOBUF_C_TYPE_MESSAGE || field->type == PROTOBUF_C_TYPE_STRING)
        return *(const void *const *)*values != NULL;
    return G_STRUCT_MEMBER(protobuf_c_boolean, message, field->quantifier_offset) != 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the schema, which has no cycle */
static void print_message(FILE *out, const ProtobufCMessage *message, int indent)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    for (const ProtobufCFieldDescriptor *field = type->fields;
         field < type->fields + type->n_fields; field++) {
        const char *values;
        size_t count = values_of(message, field, &values);
        bool nested = field->type == PROTOBUF_C_TYPE_MESSAGE;
        for (size_t i = 0; i < count; i++, values += element_bytes(field->type)) {
            if (nested || i == 0)
                fprintf(out, "%*s%s:%s", indent, "", field->name, nested ? "\n" : "");
            if (nested)
                print_message(out, *(ProtobufCMessage *const *)values, indent + 2);
            else
                print_scalar(out, field, values);
        }
        fputs(count && !nested ? "\n" : "", out);
    }
    for (unsigned i = 0; i < message->n_unknown_fields; i++)
        fprintf(out, "%*sfield %u: unknown to this version\n", indent, "",
                message->unknown_fields[i].tag);
}

static bool print_frame(const PerfCtrDump *frame, void *context, G_GNUC_UNUSED GError **error)
{
    struct dump *dump = context;
    fprintf(dump->out, "frame %" PRIu64 " at byte %" PRIu64 ":\n", ++dump->frames,
            reader_offset(dump->reader));
    print_message(dump->out, &frame->base, 2);
    return true;
}

bool print_dump(Reader *reader, FILE *out, GError **error)
{
    fputs("header:\n", out);
    print_message(out, &reader_header(reader)->base, 2);
    return reader_each(reader, print_frame, &(struct dump){reader, out, 0}, error);
}
