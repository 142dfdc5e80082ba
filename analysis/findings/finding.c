#include "analysis/findings/finding.h"

#include "base/text.h"

#include <string.h>

const struct finding_row *finding_row(enum finding_kind kind)
{
    static const struct finding_row rows[] = {
#define ROW(name, code, withholds, cause, remedy)                                                  \
    {code, WITHHOLDS_##withholds, CAUSE_OF_##name, remedy},
#include "analysis/findings/table.def"
#undef ROW
    };
    return &rows[kind];
}

const char *withholds_name(enum withholds withholds)
{
    static const char *const names[] = {"nothing",   "sample", "point",      "figure",
                                        "all-clear", "pass",   "every-pass", "curve"};
    return names[withholds];
}

Finding *finding_new(enum finding_kind kind, const char *cause, ...)
{
    const struct finding_row *row = finding_row(kind);
    DECLARE_FORMATTED(text, cause);
    Finding *finding = g_new(Finding, 1);
    *finding = (Finding){kind, row->withholds, g_strdup(row->code), text_printable(text),
                         g_strdup(row->remedy)};
    return finding;
}

void finding_free(Finding *finding)
{
    if (!finding)
        return;
    g_free(finding->code);
    g_free(finding->cause);
    g_free(finding->remedy);
    g_free(finding->first_remedy);
    g_strfreev(finding->command);
    g_free(finding);
}

Finding *finding_advise(Finding *finding, const char *remedy, ...)
{
    DECLARE_FORMATTED(text, remedy);
    g_free(finding->remedy);
    finding->remedy = text_printable(text);
    return finding;
}

Finding *finding_offer(Finding *finding, const char *other_remedy)
{
    if (!finding->first_remedy)
        finding->first_remedy = g_strdup(finding->remedy);
    return finding_advise(finding, "%s, or %s", finding->remedy, other_remedy);
}

Finding *finding_suggest(Finding *finding, GStrv command)
{
    g_strfreev(finding->command);
    finding->command = command;
    return finding;
}

static void free_element(void *finding)
{
    finding_free(finding);
}

Findings *findings_new(void)
{
    return g_ptr_array_new_with_free_func(free_element);
}

Finding *findings_add(Findings *findings, Finding *finding)
{
    int place = 0;
    EACH_FINDING (other, findings)
        place += other->kind <= finding->kind;
    g_ptr_array_insert(findings, place, finding);
    return finding;
}

Finding *findings_with_code(const Findings *findings, const char *code)
{
    EACH_FINDING (finding, findings)
        if (strcmp(finding->code, code) == 0)
            return finding;
    return NULL;
}

const Finding *findings_gravest(const Findings *findings, enum withholds least, enum withholds most)
{
    const Finding *gravest = NULL;
    EACH_FINDING (finding, findings)
        if (finding->withholds >= least && finding->withholds <= most &&
            (!gravest || finding->withholds > gravest->withholds))
            gravest = finding;
    return gravest;
}
