/* Writes times in the database's one form, and reads them as other programs write them. */
#include "timestamp.h"

#include "failure.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

static void write_time(time_t seconds, int microseconds, char text[TIMESTAMP_SIZE]) {
    struct tm fields;
    size_t length = strftime(text, TIMESTAMP_SIZE, "%FT%T", gmtime_r(&seconds, &fields));
    snprintf(text + length, TIMESTAMP_SIZE - length, ".%06dZ", microseconds);
}

void timestamp_now(char text[TIMESTAMP_SIZE]) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    write_time(now.tv_sec, (int)(now.tv_nsec / 1000), text);
}

static bool read_time(const char *text, time_t *seconds, int *microseconds) {
    static const time_t year_10000 = 253402300800;
    struct tm fields = {0}, zone = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%T", &fields);
    if (!rest && !(rest = strptime(text, "%Y-%m-%d %T", &fields))) return false;
    *microseconds = 0;
    if (*rest == '.')
        for (int unit = 100000; isdigit((unsigned char)*++rest); unit /= 10)
            *microseconds += (*rest - '0') * unit;
    if (!(rest = strptime(rest, "%z", &zone)) || *rest) return false;
    int day = fields.tm_mday; /* timegm moves 31 February into March. */
    *seconds = timegm(&fields) - zone.tm_gmtoff;
    return fields.tm_mday == day && *seconds >= 0 && *seconds < year_10000;
}

bool timestamp_normalise(json_t *row, const char *key) {
    json_t *value = json_object_get(row, key);
    if (!value) return true;
    time_t seconds;
    int microseconds;
    if (!json_is_string(value) || !read_time(json_string_value(value), &seconds, &microseconds))
        return tunedb_fail("\"%s\" must be a date and time with its zone, such as "
                           "\"2030-01-31T12:00:00Z\" or \"2030-01-31T13:00:00.5+01:00\"",
                           key);
    char text[TIMESTAMP_SIZE];
    write_time(seconds, microseconds, text);
    return !json_string_set(value, text) || tunedb_fail("out of memory");
}
