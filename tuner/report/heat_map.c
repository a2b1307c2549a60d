/* Plots a variant's throughput over block_size and items_per_thread or, if it lacks those, over
 * its first parameters. A cell shows the best over all other settings. */
#include "report.h"
#include "search/space.h"
#include "summary.h"

#include <math.h>
#include <string.h>

enum { CELL_WIDTH = 44, CELL_HEIGHT = 22, LEFT = 66, TOP = 38, BELOW = 40, NAME_SIZE = 128 };
enum { MOST_VALUES = 64 };

typedef struct {
    char name[NAME_SIZE]; /* Empty if the variant has too few parameters. */
    json_t *values;
} map_axis;

enum { COLUMNS, ROWS };
static const double FAILED = -1;

typedef struct {
    map_axis axes[2];
    double gbps[MOST_VALUES][MOST_VALUES]; /* By column and row; 0 if it was not tried. */
    double highest;
} heat_map;

static void choose_parameters(heat_map *map, const char *algorithm) {
    static const char *const usual[] = {[COLUMNS] = "items_per_thread", [ROWS] = "block_size"};
    for (int k = 0; k < 2; k++) {
        json_auto_t *value = space_setting(algorithm, usual[k]);
        if (value) snprintf(map->axes[k].name, NAME_SIZE, "%s", usual[k]);
    }
    for (const char *gap = strchr(algorithm, ' '); gap; gap = strchr(gap + 1, ' ')) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(gap + 1, "= "), gap + 1);
        if (!strcmp(name, usual[COLUMNS]) || !strcmp(name, usual[ROWS])) continue;
        map_axis *axis = &map->axes[map->axes[COLUMNS].name[0] ? ROWS : COLUMNS];
        if (!axis->name[0]) memcpy(axis->name, name, sizeof name);
    }
}

/* Where the algorithm lies on the axis, which gains its value if that is new. */
static int place_on(map_axis *axis, const char *algorithm) {
    json_auto_t *value = space_setting(algorithm, axis->name);
    if (!value) value = json_string("");
    space_add_value(axis->values, value);
    return space_index(axis->values, value);
}

static void scale_rates(json_t *rates, double factor) {
    const char *algorithm;
    json_t *rate;
    json_object_foreach(rates, algorithm, rate) {
        if (json_real_value(rate) > 0) json_real_set(rate, factor * json_real_value(rate));
    }
}

/* The latest GB/s of each algorithm. A search knows only ratios well, so each final, which begins
 * with the leader, sets the scale for what came before it. */
static json_t *latest_rates(json_t *problem) {
    json_t *rates = json_object();
    bool in_final = false;
    FOR_EACH_ITEM(row, json_object_get(problem, "measurements")) {
        if (member_is(row, "stage", LIMIT_STAGE)) continue;
        const char *algorithm = member_text(row, "algorithm");
        double seconds = member_number(row, "seconds"), before = member_number(rates, algorithm);
        double gbps = seconds > 0 ? member_number(row, "bytes") / seconds / 1e9 : FAILED;
        bool final = member_is(row, "stage", "final");
        if (final && !in_final && before > 0 && gbps > 0) scale_rates(rates, gbps / before);
        in_final = final;
        json_object_set_new(rates, algorithm, json_real(gbps));
    }
    return rates;
}

/* Takes two passes, because a new value moves the places of those after it. */
static void fill(heat_map *map, json_t *rates, const char *variant) {
    const char *algorithm;
    json_t *rate;
    for (int pass = 0; pass < 2; pass++) {
        json_object_foreach(rates, algorithm, rate) {
            if (!space_is_named(algorithm, variant)) continue;
            if (!map->axes[COLUMNS].name[0]) choose_parameters(map, algorithm);
            int x = place_on(&map->axes[COLUMNS], algorithm);
            int y = place_on(&map->axes[ROWS], algorithm);
            if (!pass || x >= MOST_VALUES || y >= MOST_VALUES) continue;
            double gbps = json_real_value(rate), *cell = &map->gbps[x][y];
            *cell = *cell == 0 ? gbps : fmax(*cell, gbps);
            map->highest = fmax(map->highest, gbps);
        }
    }
}

/* From pale to dark blue: it keeps its order in grey print and for colour-blind readers. */
static void print_shade(FILE *stream, double fraction) {
    static const double stops[][3] = {
        {247, 251, 255}, {208, 226, 242}, {137, 190, 220}, {52, 132, 191}, {8, 56, 120}};
    int stop = (int)fmin(fraction * 4, 3);
    for (int k = 0; k < 3; k++)
        markup_print(stream, "%s%.0f", k ? "," : "rgb(",
                     stops[stop][k] +
                         (stops[stop + 1][k] - stops[stop][k]) * (fraction * 4 - stop));
    markup_print(stream, ")");
}

static void draw_cell(FILE *stream, int x, int y, double gbps, double highest) {
    markup_print(stream,
                 "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" stroke=\"#ddd\" fill=\"", x, y,
                 CELL_WIDTH, CELL_HEIGHT);
    if (gbps > 0)
        print_shade(stream, gbps / highest);
    else
        markup_print(stream, "#fff");
    markup_print(stream, "\"/>");
    if (gbps == 0) return;
    char text[32] = "\xC3\x97"; /* The multiplication sign. */
    if (gbps > 0) snprintf(text, sizeof text, "%.*f", gbps < 1 ? 2 : gbps < 100 ? 1 : 0, gbps);
    const char *colour = gbps < 0 ? "#d55e00" : gbps > 0.68 * highest ? "#fff" : "#222";
    markup_print(stream, "<text x=\"%d\" y=\"%d\" fill=\"%s\" font-weight=\"%s\">%s</text>\n",
                 x + CELL_WIDTH / 2, y + 15, colour, gbps == highest ? "bold" : "normal", text);
}

static void draw_value(FILE *stream, int x, int y, const char *anchor, json_t *value) {
    long long number = json_integer_value(value);
    char digits[32];
    snprintf(digits, sizeof digits, "%lld", number);
    markup_print(stream, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\" font-size=\"10\">", x, y,
                 anchor);
    if (number >= 4096 && !(number & (number - 1)))
        markup_print(stream, "2<tspan dy=\"-4\" font-size=\"8\">%d</tspan>",
                     __builtin_ctzll((unsigned long long)number));
    else
        markup_print(stream, "%s", json_is_integer(value) ? digits : json_string_value(value));
    markup_print(stream, "</text>\n");
}

static void draw(FILE *stream, const heat_map *map, const char *variant, const char *label) {
    int columns = (int)fmin(MOST_VALUES, (double)json_array_size(map->axes[COLUMNS].values));
    int rows = (int)fmin(MOST_VALUES, (double)json_array_size(map->axes[ROWS].values));
    int bottom = TOP + rows * CELL_HEIGHT, middle = LEFT + columns * CELL_WIDTH / 2;
    int width = LEFT + (int)fmax(columns * CELL_WIDTH, 6 * (double)strlen(label)) + 16;
    markup_print(stream, FIGURE_OPENING, width, bottom + BELOW, width, bottom + BELOW);
    markup_print(stream,
                 "<g text-anchor=\"start\"><text x=\"%d\" y=\"14\" font-weight=\"bold\">%s</text>"
                 "<text x=\"%d\" y=\"29\">%s</text></g><text x=\"%d\" y=\"%d\">%s</text>"
                 "<text transform=\"translate(16 %d) rotate(-90)\">%s</text>\n",
                 LEFT, variant, LEFT, label, middle, bottom + 30, map->axes[COLUMNS].name,
                 (TOP + bottom) / 2, map->axes[ROWS].name);
    for (int column = 0; column < columns; column++)
        draw_value(stream, LEFT + column * CELL_WIDTH + CELL_WIDTH / 2, bottom + 14, "middle",
                   json_array_get(map->axes[COLUMNS].values, (size_t)column));
    for (int row = 0; row < rows; row++) {
        int y = bottom - (row + 1) * CELL_HEIGHT;
        draw_value(stream, LEFT - 5, y + 15, "end",
                   json_array_get(map->axes[ROWS].values, (size_t)row));
        for (int column = 0; column < columns; column++)
            draw_cell(stream, LEFT + column * CELL_WIDTH, y, map->gbps[column][row], map->highest);
    }
    markup_print(stream, "</svg>\n");
}

void figure_heat_map(FILE *stream, json_t *problem, const char *variant) {
    json_auto_t *columns = json_array(), *rows = json_array(), *rates = latest_rates(problem);
    heat_map map = {.axes = {[COLUMNS].values = columns, [ROWS].values = rows}};
    fill(&map, rates, variant);
    char label[256];
    draw(stream, &map, variant, summary_label(problem, label, sizeof label));
}
