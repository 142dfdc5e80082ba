#include "analysis/findings/wording.h"

#include "base/text.h"

bool finding_is_warning(const Finding *finding)
{
    return finding->withholds < WITHHOLDS_ALL_CLEAR || finding->withholds == WITHHOLDS_PASS;
}

char *finding_text(const Finding *finding)
{
    return finding->withholds == WITHHOLDS_PASS
               ? g_strconcat("The true slowdowns may be higher: ", finding->cause, ".", NULL)
               : text_sentence(finding->cause);
}

char *finding_advice(const Finding *finding)
{
    if (!finding->command)
        return text_sentence(finding->remedy ? finding->remedy : "");
    g_autofree char *command = text_command(finding->command);
    char *advice = g_strjoin(": ", finding->remedy ? finding->remedy : "try", command, NULL);
    advice[0] = g_ascii_toupper(advice[0]);
    return advice;
}

char *finding_paragraph(const Finding *finding)
{
    g_autofree char *text = finding_text(finding), *advice = finding_advice(finding);
    return g_strconcat(text, *advice ? " " : "", advice, NULL);
}

char *finding_clause(const Finding *finding)
{
    return g_strjoin("; ", finding->cause, finding->remedy, NULL);
}
