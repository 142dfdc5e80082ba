#include "analysis/findings/notice.h"

#include "analysis/findings/wording.h"
#include "base/text.h"
#include "proto/command_line.h"

Notice *notice_of(const Finding *finding)
{
    enum { MOST_CHARACTERS = 8192 };
    size_t count = finding->command ? g_strv_length(finding->command) : 0;
    g_autofree char *text = finding_text(finding),
                    *advice = count ? g_strdup(finding->remedy) : finding_advice(finding);
    g_autofree char *short_text = text_shortened(text, MOST_CHARACTERS),
                    *short_advice = text_shortened(advice, MOST_CHARACTERS);
    g_autofree ProtobufCBinaryData *words = g_new(ProtobufCBinaryData, count);
    for (size_t i = 0; i < count; i++)
        words[i] = bytes_of(finding->command[i]);
    Notice notice = NOTICE__INIT;
    notice.code = finding->code;
    notice.text = short_text;
    notice.advice = short_advice;
    notice.command = words;
    notice.n_command = count;
    return message_copy(&notice.base);
}

Finding *finding_of_notice(const Notice *notice)
{
    Finding *finding = FINDING(NOTICE, notice->text ? notice->text : "");
    g_free(finding->code);
    finding->code = text_printable(notice->code);
    if (notice->advice && *notice->advice)
        finding_advise(finding, "%s", notice->advice);
    return finding_suggest(
        finding, notice->n_command ? arguments_of(notice->command, notice->n_command) : NULL);
}
