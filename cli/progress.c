#include "cli/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

#include "broker/base/loop.h"

enum { BAR_WIDTH = 24 };

bool mq_progress_due(struct mq_progress *progress)
{
    int64_t now_ns = (int64_t)uv_hrtime();
    progress->first_ns = progress->first_ns ? progress->first_ns : now_ns;
    if (now_ns - progress->first_ns < 500 * MQ_MS || now_ns - progress->drawn_ns < 90 * MQ_MS) {
        return false;
    }
    progress->drawn_ns = now_ns;
    return isatty(STDERR_FILENO);
}

void mq_progress_draw(struct mq_progress *progress, double share, const char *format, ...)
{
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++) {
        bar[i] = i < (int)(share * BAR_WIDTH) ? '#' : '.';
    }
    char text[48];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\r[%s] %3d%%  %s\033[K", bar, (int)(share * 100), text);
    progress->visible = true;
}

void mq_progress_erase(struct mq_progress *progress)
{
    if (progress->visible) {
        fputs("\r\033[K", stderr);
    }
    progress->visible = false;
}

bool mq_output_takes_colour(void)
{
    const char *refusal = getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) && !(refusal && *refusal);
}
