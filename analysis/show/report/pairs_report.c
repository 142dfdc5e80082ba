#include "analysis/show/report/pairs_report.h"

#include "analysis/findings/wording.h"
#include "analysis/show/report/report.h"
#include "analysis/show/table.h"
#include "base/text.h"

#include <math.h>

static char letter(size_t program)
{
    return (char)('A' + program);
}

static void say_ranked(GString *text, const char *role, const size_t *programs, size_t count)
{
    g_string_append_printf(text, "The worst %s is %c", role, letter(programs[0]));
    for (size_t i = 1; i < count; i++)
        g_string_append_printf(text, ", then %c", letter(programs[i]));
    g_string_append(text, ". ");
}

static char *summarise(const struct pairs *pairs)
{
    GString *text = g_string_new(NULL);
    bool decided = true;
    for (size_t i = 0; i < pairs->count; i++)
        for (size_t beside = 0; beside < pairs->count; beside++) {
            const struct point *point = pair_point(pairs, i, beside);
            decided &=
                point && verdict_on(pairs->assessments->pdata[i],
                                    (struct points){point, point + 1}) != VERDICT_INCONCLUSIVE;
        }
    if (pairs->bully_count) {
        say_ranked(text, "bully", pairs->bullies, pairs->bully_count);
        say_ranked(text, "victim", pairs->victims, pairs->victim_count);
    } else {
        g_string_append(text, decided
                                  ? "None slows another by 5%. "
                                  : "None was shown to slow another, but some pairs are open. ");
    }
    if (isfinite(pairs->mean_slowdown)) {
        g_string_append(text, "The pairing that loses least is");
        for (size_t i = 0; i < pairs->count; i++)
            if (pairs->partner[i] == ALONE)
                g_string_append_printf(text, " %c alone,", letter(i));
            else if (pairs->partner[i] > i)
                g_string_append_printf(text, " %c with %c,", letter(i), letter(pairs->partner[i]));
        g_string_append_printf(text, " at a mean slowdown of %.2f.", pairs->mean_slowdown);
    } else if (pairs->count > 1) {
        g_string_append(text, "Too few figures are trusted to suggest a pairing.");
    }
    return g_strchomp(g_string_free(text, false));
}

static void add_cell(Table *table, const struct pairs *pairs, size_t target, size_t neighbour)
{
    const struct point *point = pair_point(pairs, target, neighbour);
    g_autofree char *heading = g_strdup_printf("beside %c", letter(neighbour));
    if (point && point_counts(point))
        table_cell(table, heading, ALIGN_RIGHT, "%.2f ±%.2f", point->slowdown.value,
                   (point->slowdown_high - point->slowdown_low) / 2);
    else
        table_cell(table, heading, ALIGN_RIGHT, "%s",
                   point && !point_is_trusted(point) ? trust_text(point) : "-");
}

static void print_doubt(const Assessment *assessment, size_t program, FILE *out, enum style style)
{
    const Finding *doubt = first_doubt(assessment);
    g_autofree char *clause = doubt ? finding_clause(doubt) : NULL;
    g_autofree char *text =
        !assessment->usable ? g_strdup_printf("%c: %s", letter(program), assessment->sentence)
        : doubt
            ? g_strdup_printf("%c may be slowed more than it shows: %s.", letter(program), clause)
            : NULL;
    if (text)
        print_styled(out, style, TONE_DOUBT, "warning: ", text);
}

void pairs_print(const struct pairs *pairs, FILE *out, enum style style)
{
    g_autofree char *summary = summarise(pairs);
    g_autoptr(Table) table = table_new();
    for (size_t target = 0; target < pairs->count; target++) {
        g_autofree char *command = paired_command(pairs, target);
        print_styled(out, style, TONE_PLAIN, (char[]){letter(target), ':', ' ', '\0'}, command);
        table_row(table, TONE_PLAIN);
        table_cell(table, "slowdown of", ALIGN_LEFT, "%c", letter(target));
        for (size_t neighbour = 0; neighbour < pairs->count; neighbour++)
            add_cell(table, pairs, target, neighbour);
        table_cell(table, "recording", ALIGN_LEFT, "%s",
                   curve_in(pairs->assessments, target)->name);
    }
    fputc('\n', out);
    print_styled(out, style, TONE_STRONG, "", summary);
    fputc('\n', out);
    table_print(table, out, style);
    fputc('\n', out);
    for (size_t i = 0; i < pairs->count; i++)
        print_doubt(pairs->assessments->pdata[i], i, out, style);
}

static json_t *command_json(const struct pairs *pairs, size_t program)
{
    g_autofree char *command = paired_command(pairs, program);
    return json_string(command);
}

static json_t *commands_json(const struct pairs *pairs, const size_t *programs, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, command_json(pairs, programs[i]));
    return list;
}

static json_t *pair_json(const struct pairs *pairs, size_t target, size_t neighbour)
{
    const Assessment *assessment = pairs->assessments->pdata[target];
    const struct point *point = pair_point(pairs, target, neighbour);
    json_t *json =
        json_pack("{so so ss sn sb so}", "target", command_json(pairs, target), "neighbour",
                  command_json(pairs, neighbour), "file", assessment->curve->name, "slowdown",
                  "trusted", false, "doubts", doubts_json(assessment));
    if (point)
        json_object_update_new(json, other_point_json(assessment, point));
    json_object_del(json, "command");
    return json;
}

json_t *pairs_json(const struct pairs *pairs)
{
    g_autofree char *summary = summarise(pairs);
    json_t *list = json_array(),
           *pairing = isnan(pairs->mean_slowdown) ? json_null() : json_array();
    for (size_t target = 0; target < pairs->count; target++) {
        size_t partner = pairs->partner[target];
        for (size_t neighbour = 0; neighbour < pairs->count; neighbour++)
            json_array_append_new(list, pair_json(pairs, target, neighbour));
        if (json_is_array(pairing) && partner > target)
            json_array_append_new(pairing, commands_json(pairs, (size_t[]){target, partner},
                                                         partner == ALONE ? 1 : 2));
    }
    return json_pack("{si so so so so so ss}", "schema", REPORT_SCHEMA, "pairs", list, "bullies",
                     commands_json(pairs, pairs->bullies, pairs->bully_count), "victims",
                     commands_json(pairs, pairs->victims, pairs->victim_count), "pairing", pairing,
                     "pairing_slowdown", json_measure(pairs->mean_slowdown), "summary", summary);
}
