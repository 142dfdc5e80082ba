#include "analysis/requests/jmeter.h"

#include <string.h>

bool is_jmeter_transaction(const char *response_message)
{
    return g_str_has_prefix(response_message, "Number of samples in transaction : ");
}

struct parent {
    int64_t end_ns;
    bool has_children;
    GString *label;
};

static void free_parent(void *parent)
{
    g_string_free(((struct parent *)parent)->label, true);
    g_free(parent);
}

GHashTable *jmeter_threads_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_parent);
}

/* They follow their parent, with its label and -0, -1 and so on. */
static bool is_child(const struct parent *parent, const char *label, int64_t start_ns)
{
    if (start_ns > parent->end_ns || !g_str_has_prefix(label, parent->label->str))
        return false;
    const char *rest = label + parent->label->len;
    return parent->has_children ? *rest == '-' && g_ascii_isdigit(rest[1])
                                : strcmp(rest, "-0") == 0;
}

bool is_jmeter_sub_sample(GHashTable *threads, const char *thread, const char *label,
                          int64_t start_ns, int64_t end_ns)
{
    enum { MOST_THREADS = 100000 }; /* an open model starts a new one for each request */
    struct parent *parent = g_hash_table_lookup(threads, thread);
    if (parent && is_child(parent, label, start_ns)) {
        parent->has_children = true;
        return true;
    }
    if (!parent) {
        if (g_hash_table_size(threads) == MOST_THREADS)
            g_hash_table_remove_all(threads);
        parent = g_new(struct parent, 1);
        parent->label = g_string_new(NULL);
        g_hash_table_insert(threads, g_strdup(thread), parent);
    }
    *parent = (struct parent){end_ns, false, g_string_assign(parent->label, label)};
    return false;
}
