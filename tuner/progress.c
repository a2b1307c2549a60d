/* Draws the progress bar. */
#include "cli/console.h"
#include "session.h"

#include <math.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 16 };
static const char *const ERASE_LINE = "\r\033[K";

static int terminal_width(void) {
    struct winsize size;
    return !ioctl(STDERR_FILENO, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : 80;
}

void progress_draw(progress_bar *bar, double elapsed, double budget) {
    if ((bar->drawn && elapsed - bar->drawn_at < 0.2) || !console_is_terminal(stderr)) return;
    double fraction = isfinite(budget) ? fmin(1, elapsed / budget) : bar->fraction;
    double left = isfinite(budget) ? budget - elapsed : elapsed / fraction - elapsed;
    char time_left[32] = "?:??", line[2048];
    if (left < 1e7) {
        int seconds = (int)ceil(fmax(left, 0));
        snprintf(time_left, sizeof time_left, "%d:%02d", seconds / 60, seconds % 60);
    }
    int filled = (int)(fraction * BAR_WIDTH);
    snprintf(line, sizeof line, "[%.*s%*s] %s left  %s  %s", filled, "################",
             BAR_WIDTH - filled, "", time_left, bar->subject, bar->best);
    fprintf(stderr, "%s%.*s", ERASE_LINE, terminal_width() - 1, line);
    bar->drawn = true;
    bar->drawn_at = elapsed;
}

void progress_clear(progress_bar *bar) {
    if (bar->drawn) fputs(ERASE_LINE, stderr);
    bar->drawn = false;
}

void progress_say(progress_bar *bar, const char *format, ...) {
    progress_clear(bar);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}
