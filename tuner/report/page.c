/* Lays out the report: for each device its figures, its winners and its failures. */
#include "report.h"
#include "summary.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

/* The one way by which text gets into a report. */

static void escape(FILE *stream, const char *text) {
    for (; *text; text++) {
        if (strchr("&<>\"'", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc(*text, stream);
    }
}

void markup_print(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%' || *++format == '%') {
            fputc(*format, stream);
        } else if (*format == 's') {
            escape(stream, va_arg(arguments, const char *));
        } else if (*format == 'd') {
            fprintf(stream, "%d", va_arg(arguments, int));
        } else {
            fprintf(stream, "%.*f", format[1] - '0', va_arg(arguments, double));
            format += 2;
        }
    }
    va_end(arguments);
}

static const char heading[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>akscan tuning report</title>\n<style>\n"
    "body { font: 15px/1.45 Georgia, 'Times New Roman', serif; color: #222; background: #fff;\n"
    "  max-width: 940px; margin: 2.5em auto; padding: 0 1em }\n"
    "h1, h2, table, summary { font-family: Helvetica, Arial, sans-serif }\n"
    "h1 { font-size: 24px } h2 { font-size: 18px; margin: 2.2em 0 0.2em; overflow-wrap: anywhere "
    "}\n"
    "h2 + p { margin-top: 0; color: #555 }\n"
    "figure { margin: 1.8em 0; overflow-x: auto }\n"
    "svg { max-width: 100%; height: auto; margin: 0 4px 10px; vertical-align: top;\n"
    "  break-inside: avoid }\n"
    "figcaption { font-size: 13.5px; margin: 0.4em 0 }\n"
    "table { border-collapse: collapse; font-size: 12px; width: 100%; border: solid #222;\n"
    "  border-width: 1.5px 0; font-variant-numeric: tabular-nums }\n"
    "th { border-bottom: 1px solid #222 }\n"
    "th, td { padding: 3px 8px; text-align: left; vertical-align: top }\n"
    "td:first-child, .number, .ratio { white-space: nowrap } .number { text-align: right }\n"
    ".bar { display: inline-block; width: 70px; margin-left: 6px; text-align: left }\n"
    ".bar i { display: inline-block; height: 9px; background: #0072b2; print-color-adjust: exact "
    "}\n"
    ".reason { white-space: pre-wrap; overflow-wrap: anywhere }\n"
    "summary { font-size: 13px; color: #555; cursor: pointer; margin-bottom: 1em }\n"
    "</style></head><body>\n<h1>akscan tuning report</h1>\n"
    "<p>Throughput counts the bytes read plus the bytes written. Every candidate was checked "
    "against a reference result before it was timed. A problem&#8217;s winner, its untuned default "
    "and "
    "the device&#8217;s fastest copy or read of as many bytes were timed in turns; the values are "
    "medians.</p>\n";

typedef struct {
    FILE *stream;
    int figures, tables;
} page_state;

static void write_throughput(page_state *page, json_t *problems) {
    if (!figure_throughput(NULL, problems)) return;
    markup_print(page->stream, "<figure>\n");
    figure_throughput(page->stream, problems);
    markup_print(
        page->stream,
        "<figcaption><b>Figure %d.</b> Throughput against the length of the array, rounded "
        "up to a power of two.</figcaption></figure>\n",
        ++page->figures);
}

/* ---- Winners ------------------------------------------------------------ */

static void write_ratio(FILE *stream, double ratio, const char *unit, double full_bar) {
    if (ratio > 0 && isfinite(ratio))
        markup_print(stream,
                     "<td class=\"ratio\">%.2f%s<span class=\"bar\"><i style=\"width:%.0f%%\"></i>"
                     "</span></td>",
                     ratio, unit, 100 * fmin(1, ratio / full_bar));
    else
        markup_print(stream, "<td></td>");
}

static void write_winners(page_state *page, json_t *problems) {
    json_auto_t *rows = json_array();
    double highest_gain = 1;
    FOR_EACH_ITEM(problem, problems) {
        json_t *row = summary_row("", problem);
        highest_gain = fmax(highest_gain, member_number(row, "gain"));
        if (row) json_array_append_new(rows, row);
    }
    if (!json_array_size(rows)) return;
    char gains[SUMMARY_GAINS_SIZE];
    markup_print(
        page->stream,
        "<figure><figcaption><b>Table %d.</b> The winners, their share of the speed of a copy or a "
        "read of as many bytes, and their gain over the untuned default. %s</figcaption>\n"
        "<table><tr><th>Problem</th><th class=\"number\">GB/s</th><th>Limit</th><th>Share of "
        "it</th>"
        "<th>Gain</th><th>Range</th><th>Winner</th></tr>\n",
        ++page->tables, summary_gains(rows, gains));
    FOR_EACH_ITEM(row, rows) {
        markup_print(page->stream, "<tr><td>%s</td><td class=\"number\">%.1f</td><td>%s</td>",
                     member_text(row, "problem"), member_number(row, "gbps"),
                     member_text(row, "limit"));
        write_ratio(page->stream, member_number(row, "of_limit"), "", 1);
        write_ratio(page->stream, member_number(row, "gain"), "\xC3\x97", highest_gain);
        markup_print(page->stream, "<td>");
        if (member_number(row, "gain_low") > 0)
            markup_print(page->stream, "%.2f to %.2f", member_number(row, "gain_low"),
                         member_number(row, "gain_high"));
        else
            markup_print(page->stream, "%s", member_text(row, "outcome"));
        markup_print(page->stream, "</td><td>%s</td></tr>\n", member_text(row, "algorithm"));
    }
    markup_print(page->stream, "</table></figure>\n");
}

/* ---- Heat maps ---------------------------------------------------------- */

/* How many measurements each variant has on each problem: {variant: [count, ...]}. */
static json_t *count_by_variant(json_t *problems) {
    json_t *counts = json_object();
    for (size_t k = 0; k < json_array_size(problems); k++) {
        FOR_EACH_ITEM(row, json_object_get(json_array_get(problems, k), "measurements")) {
            if (member_is(row, "stage", LIMIT_STAGE)) continue;
            const char *algorithm = member_text(row, "algorithm");
            char name[256];
            snprintf(name, sizeof name, "%.*s", (int)strcspn(algorithm, " "), algorithm);
            json_t *list = json_object_get(counts, name);
            if (!list) json_object_set_new_nocheck(counts, name, list = json_array());
            while (json_array_size(list) <= k) json_array_append_new(list, json_integer(0));
            json_t *count = json_array_get(list, k);
            json_integer_set(count, json_integer_value(count) + 1);
        }
    }
    return counts;
}

static json_int_t count_at(json_t *list, size_t problem) {
    return json_integer_value(json_array_get(list, problem));
}

static size_t most_measured(json_t *list) {
    size_t most = 0;
    for (size_t k = 0; k < json_array_size(list); k++)
        if (count_at(list, k) >= count_at(list, most)) most = k;
    return most;
}

static void write_heat_maps(page_state *page, json_t *problems) {
    enum { WORTH_A_MAP = 4 };
    json_auto_t *counts = count_by_variant(problems);
    if (!json_object_size(counts)) return;
    const char *variant;
    json_t *list;
    bool folded = false;
    markup_print(page->stream, "<figure>\n");
    json_object_foreach(counts, variant, list) {
        figure_heat_map(page->stream, json_array_get(problems, most_measured(list)), variant);
    }
    markup_print(
        page->stream,
        "<figcaption><b>Figure %d.</b> GB/s over the settings of each variant, on the "
        "problem where most were tried. A cell is the best over the other parameters; bold "
        "is the best of all, &#215; a failure, and blank untried or illegal.</figcaption>"
        "</figure>\n",
        ++page->figures);
    json_object_foreach(counts, variant, list) {
        for (size_t k = 0; k < json_array_size(list); k++) {
            if (count_at(list, k) < WORTH_A_MAP || k == most_measured(list)) continue;
            if (!folded)
                markup_print(page->stream, "<details><summary>The other problems</summary>\n");
            folded = true;
            figure_heat_map(page->stream, json_array_get(problems, k), variant);
        }
    }
    if (folded) markup_print(page->stream, "</details>\n");
}

/* ---- Failures ----------------------------------------------------------- */

static void write_failures(page_state *page, json_t *problems) {
    int failures = 0;
    FOR_EACH_ITEM(problem, problems) {
        FOR_EACH_ITEM(row, json_object_get(problem, "measurements")) {
            if (member_is(row, "status", "ok")) continue;
            if (!failures++)
                markup_print(
                    page->stream,
                    "<figure><figcaption><b>Table %d.</b> Candidates that failed."
                    "</figcaption>\n<table><tr><th>Problem</th><th>Candidate</th><th>Failure"
                    "</th><th>Reason</th></tr>\n",
                    ++page->tables);
            char label[256];
            markup_print(page->stream,
                         "<tr><td>%s</td><td>%s</td><td>%s</td><td class=\"reason\">%s</td></tr>\n",
                         summary_label(problem, label, sizeof label), member_text(row, "algorithm"),
                         member_text(row, "status"), member_text(row, "reason"));
        }
    }
    fputs(failures ? "</table></figure>\n" : "<p>No failure is on record.</p>\n", page->stream);
}

static void write_device(page_state *page, json_t *device) {
    json_t *problems = json_object_get(device, "problems"), *runs = json_object_get(device, "runs");
    json_t *last_run = json_array_get(runs, json_array_size(runs) - 1);
    char day[sizeof "2000-01-01"];
    snprintf(day, sizeof day, "%s", member_text(last_run, "started"));
    markup_print(page->stream,
                 "<h2>%s</h2>\n<p>Backend %s, %.0f compute units, driver %s. Last tuned on %s with "
                 "akscan %s.</p>\n",
                 member_text(device, "name"), member_text(device, "backend"),
                 member_number(device, "compute_units"), member_text(device, "driver"), day,
                 member_text(last_run, "version"));
    write_throughput(page, problems);
    write_winners(page, problems);
    write_heat_maps(page, problems);
    write_failures(page, problems);
}

void page_write(FILE *stream, json_t *export) {
    page_state page = {.stream = stream};
    bool any = false;
    fputs(heading, stream);
    FOR_EACH_ITEM(device, json_object_get(export, "devices")) {
        if (!json_array_size(json_object_get(device, "problems"))) continue;
        write_device(&page, device);
        any = true;
    }
    fputs(any ? "</body></html>\n" : "<p>Nothing is tuned yet.</p></body></html>\n", stream);
}
