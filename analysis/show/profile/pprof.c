#include "analysis/show/profile/pprof.h"

#include <string.h>
#include <zlib.h>

/* The numbers of its fields. */
enum {
    SAMPLE_TYPE = 1,
    SAMPLE,
    MAPPING,
    LOCATION,
    FUNCTION,
    STRING_TABLE,
    TIME_NANOS = 9,
    COMMENT = 13,
    DEFAULT_SAMPLE_TYPE
};
enum { ID = 1 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE };
enum {
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILES,
    MAPPING_HAS_LINES,
    MAPPING_HAS_INLINES
};
enum { LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

struct encoder {
    GString *whole;
    GHashTable *strings, *ids[FUNCTION + 1];
};

static void put_varint(GString *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(message, (char)(value | 0x80));
    g_string_append_c(message, (char)value);
}

static void put_number(GString *message, unsigned field, uint64_t value)
{
    put_varint(message, field << 3);
    put_varint(message, value);
}

static void put_bytes(GString *message, unsigned field, const char *bytes, size_t length)
{
    put_varint(message, field << 3 | 2);
    put_varint(message, length);
    g_string_append_len(message, bytes, (gssize)length);
}

static size_t string_index(struct encoder *encoder, const char *text)
{
    void *index;
    text = text ? text : "";
    if (g_hash_table_lookup_extended(encoder->strings, text, NULL, &index))
        return GPOINTER_TO_SIZE(index);
    size_t next = g_hash_table_size(encoder->strings);
    g_hash_table_insert(encoder->strings, g_strdup(text), GSIZE_TO_POINTER(next));
    put_bytes(encoder->whole, STRING_TABLE, text, strlen(text));
    return next;
}

static void free_key(void *key)
{
    g_bytes_unref(key);
}

/* The id of the mapping, location or function that has those fields; it is put on first sight. */
static size_t id_of(struct encoder *encoder, unsigned field, GString *message)
{
    g_autoptr(GBytes) key = g_bytes_new(message->str, message->len);
    size_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(encoder->ids[field], key));
    if (id)
        return id;
    id = g_hash_table_size(encoder->ids[field]) + 1;
    g_hash_table_insert(encoder->ids[field], g_steal_pointer(&key), GSIZE_TO_POINTER(id));
    put_number(message, ID, id);
    put_bytes(encoder->whole, field, message->str, message->len);
    return id;
}

static size_t location_of(struct encoder *encoder, const struct profile_frame *frame)
{
    g_autoptr(GString) mapping = g_string_new(NULL), function = g_string_new(NULL),
                       line = g_string_new(NULL), location = g_string_new(NULL);
    /* These tell pprof not to look for the program and its symbols. */
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
        put_number(mapping, field, true);
    put_number(mapping, MAPPING_FILE, string_index(encoder, frame->object));
    put_number(function, FUNCTION_NAME, string_index(encoder, frame->name));
    put_number(function, FUNCTION_FILE, string_index(encoder, frame->file));
    put_number(line, LINE_FUNCTION, id_of(encoder, FUNCTION, function));
    put_number(line, LINE_NUMBER, frame->line);
    put_number(location, LOCATION_MAPPING, id_of(encoder, MAPPING, mapping));
    put_bytes(location, LOCATION_LINE, line->str, line->len);
    return id_of(encoder, LOCATION, location);
}

static void put_figure(struct encoder *encoder, const struct profile_figure *figure)
{
    g_autoptr(GString) type = g_string_new(NULL);
    g_autofree char *comment = g_strdup_printf("%s: %s", figure->name, figure->meaning);
    put_number(type, TYPE_NAME, string_index(encoder, figure->name));
    put_number(type, TYPE_UNIT, string_index(encoder, figure->unit));
    put_bytes(encoder->whole, SAMPLE_TYPE, type->str, type->len);
    put_number(encoder->whole, COMMENT, string_index(encoder, comment));
}

static void put_row(struct encoder *encoder, const struct profile_row *row, const bool *known)
{
    g_autoptr(GString) sample = g_string_new(NULL);
    for (size_t i = 0; i < row->frames->len; i++)
        put_number(sample, SAMPLE_LOCATION,
                   location_of(encoder, &g_array_index(row->frames, struct profile_frame, i)));
    for (size_t figure = 0; figure < MAX_PROFILE_FIGURES; figure++)
        if (known[figure])
            put_number(sample, SAMPLE_VALUE, (uint64_t)profile_count(row->values[figure]));
    put_bytes(encoder->whole, SAMPLE, sample->str, sample->len);
}

static void print_compressed(const GString *bytes, FILE *out)
{
    enum { AS_GZIP = 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = (Bytef *)bytes->str, .avail_in = bytes->len};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + AS_GZIP, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory");
    g_autofree Bytef *compressed = g_malloc(stream.avail_out = deflateBound(&stream, bytes->len));
    stream.next_out = compressed;
    deflate(&stream, Z_FINISH);
    fwrite(compressed, 1, stream.total_out, out);
    deflateEnd(&stream);
}

void print_pprof(const Profile *profile, uint64_t wall_clock_ns, FILE *out)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct encoder encoder = {whole, strings};
    bool known[MAX_PROFILE_FIGURES] = {0};
    for (unsigned field = MAPPING; field <= FUNCTION; field++)
        encoder.ids[field] = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, free_key, NULL);
    string_index(&encoder, ""); /* it must be the first */
    for (size_t figure = 0; figure < profile->figure_count; figure++)
        if ((known[figure] = profile_knows(profile, figure)))
            put_figure(&encoder, &profile->figures[figure]);
    for (size_t i = 0; i < profile->rows->len; i++)
        put_row(&encoder, profile_row(profile, i), known);
    put_number(whole, TIME_NANOS, wall_clock_ns);
    put_number(whole, DEFAULT_SAMPLE_TYPE,
               string_index(&encoder, profile->figures[profile->chosen].name));
    print_compressed(whole, out);
    for (unsigned field = MAPPING; field <= FUNCTION; field++)
        g_hash_table_unref(encoder.ids[field]);
}
