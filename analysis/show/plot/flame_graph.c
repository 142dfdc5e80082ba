#include "analysis/show/plot/flame_graph.h"

#include "base/code_name.h"
#include "base/printing.h"
#include "base/text.h"

#include <string.h>

/* Of the whole width. A narrower box is a line of a pixel or two. */
static const double NARROWEST_SHARE = 0.004;
enum { CHARACTERS_ACROSS = 120, FEWEST_CHARACTERS = 4 };

const char FLAME_GRAPH_STYLE[] =
    "<style>"
    ".flames{font:12px/22px ui-monospace,monospace}.callees{display:flex}"
    ".callees>div{flex:none;min-width:0}.flames span{display:block;height:22px;"
    "overflow:hidden;text-overflow:ellipsis;white-space:nowrap;text-indent:4px;"
    "box-shadow:inset -1px -1px #fff}.flames span:hover{filter:brightness(.88)}"
    "figcaption{font-size:.93em;color:#666;margin-top:.4em}</style>\n";

struct box {
    const struct profile_frame *frame;
    double value;
};

static gboolean free_box(GNode *node, G_GNUC_UNUSED void *context)
{
    g_free(node->data);
    return false;
}

static struct box *box_of(const GNode *node)
{
    return node->data;
}

/* A profile interns its texts. Two lines of one function get a box each. */
static GNode *callee(GNode *caller, const struct profile_frame *frame)
{
    for (GNode *child = caller->children; child; child = child->next)
        if (box_of(child)->frame->name == frame->name && box_of(child)->frame->line == frame->line)
            return child;
    return g_node_prepend_data(caller, g_memdup2(&(struct box){frame}, sizeof(struct box)));
}

static GNode *grow_tree(const Profile *profile)
{
    GNode *root = g_node_new(g_new0(struct box, 1));
    for (size_t i = 0; i < profile->rows->len; i++) {
        const struct profile_row *row = profile_row(profile, i);
        double value = (double)profile_count(row->values[profile->chosen]);
        GNode *node = root;
        box_of(root)->value += MAX(value, 0);
        for (size_t depth = row->frames->len; value > 0 && depth-- > 0;) {
            node = callee(node, &g_array_index(row->frames, struct profile_frame, depth));
            box_of(node)->value += value;
        }
    }
    return root;
}

static void print_box(const struct box *box, double whole, const char *unit, FILE *out)
{
    const struct profile_frame *frame = box->frame;
    double share = box->value / whole;
    struct short_text (*show)(double) = strcmp(unit, "bytes") == 0   ? text_bytes
                                        : strcmp(unit, "count") == 0 ? text_number
                                                                     : text_duration;
    g_autofree char *place =
        frame->file ? g_strdup_printf(" (%s:%u)", frame->file, frame->line) : g_strdup("");
    g_autofree char *tip =
        g_strdup_printf("%s%s: %s, %.0f%%", frame->name, place, show(box->value).text, 100 * share);
    size_t room = (size_t)(share * CHARACTERS_ACROSS);
    g_autofree char *label =
        code_name_shortened(room < FEWEST_CHARACTERS ? "" : frame->name, room - 1);
    fprintf(out, "<span style=\"background:hsl(%u,85%%,76%%)\" title=\"",
            12 + g_str_hash(frame->name) % 40);
    print_markup(out, tip);
    fputs("\">", out);
    print_markup(out, label);
    fputs("</span>", out);
}

static int by_value(const void *left, const void *right)
{
    double a = box_of(*(GNode *const *)left)->value, b = box_of(*(GNode *const *)right)->value;
    return (a < b) - (a > b);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a stack, which the analysis bounds */
static void print_callees(const GNode *caller, double whole, const char *unit, FILE *out)
{
    g_autoptr(GPtrArray) callees = g_ptr_array_new();
    for (GNode *child = caller->children; child; child = child->next)
        if (box_of(child)->value >= NARROWEST_SHARE * whole)
            g_ptr_array_add(callees, child);
    g_ptr_array_sort(callees, by_value);
    fputs("<div class=\"callees\">", out);
    for (size_t i = 0; i < callees->len; i++) {
        const struct box *box = box_of(callees->pdata[i]);
        fprintf(out, "<div style=\"width:%.2f%%\">", 100 * box->value / box_of(caller)->value);
        print_box(box, whole, unit, out);
        print_callees(callees->pdata[i], whole, unit, out);
        fputs("</div>\n", out);
    }
    fputs("</div>", out);
}

void print_flame_graph(const Profile *profile, FILE *out)
{
    if (!profile_knows(profile, profile->chosen))
        return;
    const struct profile_figure *figure = &profile->figures[profile->chosen];
    GNode *root = grow_tree(profile);
    if (root->children) {
        fputs("<figure><div class=\"flames\">", out);
        print_callees(root, box_of(root)->value, figure->unit, out);
        fprintf(out,
                "</div><figcaption>Width is %s. Each box is a part of the one above it; point at "
                "one for its figure.</figcaption></figure>\n",
                figure->meaning);
    }
    g_node_traverse(root, G_POST_ORDER, G_TRAVERSE_ALL, -1, free_box, NULL);
    g_node_destroy(root);
}
