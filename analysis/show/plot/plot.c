#include "analysis/show/plot/plot.h"

#include "analysis/show/draw/canvas.h"
#include "analysis/show/plot/html.h"
#include "base/staged_file.h"

static bool is_page(const char *path)
{
    return has_extension(path, "html") || has_extension(path, "htm");
}

bool check_plot_path(const char *path, GError **error)
{
    return is_page(path) || has_extension(path, "svg") || has_extension(path, "png") ||
           has_extension(path, "pdf") ||
           fail(error,
                "cannot tell what kind of plot %s is; end its name in .svg, .png, .pdf or .html",
                path);
}

static bool print_plot(const GPtrArray *assessments, const struct chart_request *request,
                       const char *path, FILE *out, GError **error)
{
    if (is_page(path))
        return print_html_report(assessments, request, out, error);
    g_autoptr(Chart) chart = curve_chart(assessments, request, error);
    if (!chart)
        return false;
    if (!has_extension(path, "svg"))
        return chart_print_picture(chart, out,
                                   has_extension(path, "png") ? PICTURE_PNG : PICTURE_PDF, error);
    chart_print_svg(chart, out, PICTURE_WIDTH, false);
    return true;
}

bool write_plot(const GPtrArray *assessments, const struct chart_request *request, const char *path,
                GError **error)
{
    g_autoptr(StagedFile) file = check_plot_path(path, error) ? staged_open(path, error) : NULL;
    return file && print_plot(assessments, request, path, file->stream, error) &&
           staged_commit(file, error);
}
