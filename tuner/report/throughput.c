/* Plots throughput against length, beside that of the limit. */
#include "report.h"
#include "summary.h"
#include "verdict.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 300, HEIGHT = 226, LEFT = 46, RIGHT = 286, TOP = 42, BOTTOM = 186 };
enum { MOST_SIZES = 65 };

enum { LIMIT, DEFAULT, TUNED, CURVE_COUNT };
static const struct {
    const char *name, *colour, *dashes, *marker_fill;
    int legend_x;
} curves[CURVE_COUNT] = {
    [LIMIT] = {NULL, "#666", "5 3", "#666", 210},
    [DEFAULT] = {"untuned", "#d55e00", "1.5 2.5", "#fff", 124},
    [TUNED] = {"tuned", "#0072b2", "none", "#0072b2", 52},
};

typedef struct {
    const char *limit; /* Its name, or NULL. */
    int count;
    int log_length[MOST_SIZES];
    double gbps[MOST_SIZES][CURVE_COUNT]; /* 0 where it was not measured. */
    int least, most;                      /* The range of the horizontal axis. */
    double step, ceiling;                 /* Of the vertical. */
} series;

static bool same_series(json_t *a, json_t *b) {
    static const char *const keys[] = {"operation", "layout", "src",     "acc",
                                       "dst",       "op",     "features"};
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++)
        if (!json_equal(json_object_get(a, keys[k]), json_object_get(b, keys[k]))) return false;
    return true;
}

static void add_size(series *plot, json_t *problem) {
    json_t *tuning = json_object_get(problem, "tuning");
    if (!verdict_winner(tuning) || plot->count == MOST_SIZES) return;
    const double seconds[CURVE_COUNT] = {[LIMIT] = limit_seconds(problem),
                                         [DEFAULT] = member_number(tuning, "default_seconds"),
                                         [TUNED] =
                                             member_number(verdict_winner(tuning), "seconds")};
    for (int curve = 0; curve < CURVE_COUNT; curve++)
        plot->gbps[plot->count][curve] =
            seconds[curve] > 0 ? member_number(tuning, "bytes") / seconds[curve] / 1e9 : 0;
    plot->log_length[plot->count++] = (int)member_number(problem, "length_class");
}

static void choose_axes(series *plot) {
    double highest = 1e-3;
    for (int k = 0; k < plot->count; k++)
        for (int curve = 0; curve < CURVE_COUNT; curve++)
            highest = fmax(highest, plot->gbps[k][curve]);
    double power = pow(10, floor(log10(highest / 5))), steps = highest / 5 / power;
    plot->step = power * (steps <= 1 ? 1 : steps <= 2 ? 2 : steps <= 5 ? 5 : 10);
    plot->ceiling = plot->step * ceil(highest / plot->step);
    plot->least = plot->log_length[0] - 1;
    plot->most = plot->log_length[plot->count - 1] + 1;
}

static double x_of(const series *plot, int log_length) {
    return LEFT + (RIGHT - LEFT) * (double)(log_length - plot->least) / (plot->most - plot->least);
}

static double y_of(const series *plot, double gbps) {
    return BOTTOM - (BOTTOM - TOP) * gbps / plot->ceiling;
}

static void draw_axes(FILE *stream, const series *plot) {
    for (int tick = 0; tick <= (int)lround(plot->ceiling / plot->step); tick++) {
        char label[32];
        double y = y_of(plot, tick * plot->step);
        snprintf(label, sizeof label, "%g", tick * plot->step);
        markup_print(stream,
                     "<path d=\"M%d %.1fH%d\" stroke=\"#e6e6e6\"/>"
                     "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
                     LEFT, y, RIGHT, LEFT - 5, y + 4, label);
    }
    int stride = plot->most - plot->least > 20 ? 4 : 2;
    for (int power = plot->least + 1; power < plot->most; power += stride)
        markup_print(stream,
                     "<path d=\"M%.1f %dv4\" stroke=\"#222\"/><text x=\"%.1f\" y=\"%d\">2"
                     "<tspan dy=\"-4\" font-size=\"8\">%d</tspan></text>\n",
                     x_of(plot, power), BOTTOM, x_of(plot, power), BOTTOM + 18, power);
    markup_print(stream,
                 "<path d=\"M%d %dV%dH%d\" fill=\"none\" stroke=\"#222\"/>"
                 "<text x=\"%d\" y=\"%d\">elements</text>"
                 "<text transform=\"translate(11 %d) rotate(-90)\">GB/s</text>\n",
                 LEFT, TOP, BOTTOM, RIGHT, (LEFT + RIGHT) / 2, HEIGHT - 6, (TOP + BOTTOM) / 2);
}

static void draw_curve(FILE *stream, const series *plot, int curve) {
    int legend = curves[curve].legend_x;
    markup_print(stream,
                 "<text x=\"%d\" y=\"32\" text-anchor=\"start\">%s</text>"
                 "<g stroke=\"%s\" stroke-width=\"1.5\" fill=\"%s\">"
                 "<path fill=\"none\" stroke-dasharray=\"%s\" d=\"M%d 28h24",
                 legend + 28, curve == LIMIT ? plot->limit : curves[curve].name,
                 curves[curve].colour, curves[curve].marker_fill, curves[curve].dashes, legend);
    for (int k = 0, drawn = 0; k < plot->count; k++)
        if (plot->gbps[k][curve] > 0)
            markup_print(stream, "%s%.1f %.1f", drawn++ ? "L" : "M",
                         x_of(plot, plot->log_length[k]), y_of(plot, plot->gbps[k][curve]));
    const char *radius = curve == DEFAULT ? "3.5" : curve == TUNED ? "2.2" : "1.2";
    markup_print(stream, "\"/><circle cx=\"%d\" cy=\"28\" r=\"%s\"/>", legend + 12, radius);
    for (int k = 0; k < plot->count; k++)
        if (plot->gbps[k][curve] > 0)
            markup_print(
                stream,
                "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%s\"><title>%.1f GB/s</title></circle>",
                x_of(plot, plot->log_length[k]), y_of(plot, plot->gbps[k][curve]), radius,
                plot->gbps[k][curve]);
    markup_print(stream, "</g>\n");
}

static void draw_panel(FILE *stream, series *plot, json_t *problem) {
    const char *src = member_text(problem, "src"), *dst = member_text(problem, "dst");
    bool converts = *dst && strcmp(src, dst) != 0;
    choose_axes(plot);
    markup_print(stream, FIGURE_OPENING, WIDTH, HEIGHT, WIDTH, HEIGHT);
    markup_print(stream, "<text x=\"%d\" y=\"13\" font-weight=\"bold\">%s %s%s%s %s %s</text>\n",
                 (LEFT + RIGHT) / 2, member_text(problem, "operation"), src, converts ? " to " : "",
                 converts ? dst : "", member_text(problem, "op"), member_text(problem, "features"));
    draw_axes(stream, plot);
    for (int curve = 0; curve < CURVE_COUNT; curve++)
        if (curve != LIMIT || plot->limit) draw_curve(stream, plot, curve);
    markup_print(stream, "</svg>\n");
}

/* An export lists the problems of a series together, in order of size. */
int figure_throughput(FILE *stream, json_t *problems) {
    int panels = 0;
    for (size_t k = 0; k < json_array_size(problems);) {
        json_t *first = json_array_get(problems, k);
        series plot = {.limit = limit_name(limit_kind_of(member_text(first, "operation")))};
        do add_size(&plot, json_array_get(problems, k++));
        while (same_series(first, json_array_get(problems, k)));
        if (!plot.count || strcmp(member_text(first, "layout"), "whole") != 0) continue;
        if (stream) draw_panel(stream, &plot, first);
        panels++;
    }
    return panels;
}
