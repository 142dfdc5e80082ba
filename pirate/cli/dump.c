#include "analysis/show/export/export.h"
#include "pirate/cli/command.h"

static int dump(const void *arguments, GError **error)
{
    const GPtrArray *files = ((const struct inputs *)arguments)->files;
    if (files->len > 1)
        return misuse(error, "dump takes one recording at a time");
    g_autoptr(Reader) reader = reader_open(files->pdata[0], error);
    if (!reader || !print_dump(reader, stdout, error))
        return EXIT_BAD_INPUT;
    warn_if_cut(reader_name(reader), reader_truncated(reader));
    return 0;
}

int dump_main(int argc, char **argv)
{
    static const struct argp_child children[] = {{.argp = &FILES_ARGP}, {0}};
    static const struct argp argp = {.args_doc = "FILE",
                                     .doc = "Print a recording's header and every frame.",
                                     .children = children};
    return run_on_files(&argp, argc, argv, &(struct inputs){0}, dump);
}
