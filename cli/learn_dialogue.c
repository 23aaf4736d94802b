#include "cli/learn_dialogue.h"
#include "cli/progress.h"

#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    WIDTH_MIN = 30,
    WIDTH_USUAL = 80,
    WIDTH_MAX = 100,
    PIPE_PATIENCE_MS = 250,
    LINE_BYTES = 4096
};

struct mq_screen mq_dialogue_screen(void)
{
    struct winsize window = {0};
    uint64_t width = 0;
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    if (!mq_slice_to_number(mq_slice_of(getenv("COLUMNS")), &width) || !width) {
        width = window.ws_col ? window.ws_col : WIDTH_USUAL;
    }
    return (struct mq_screen){.width = (int)MQ_MIN(MQ_MAX(width, WIDTH_MIN), WIDTH_MAX),
                              .coloured = mq_output_takes_colour()};
}

void mq_dialogue_show(struct mq_screen *screen)
{
    fputs(mq_buffer_text(&screen->text), stdout);
    fflush(stdout);
    mq_buffer_fini(&screen->text);
}

static bool is_interactive(void)
{
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

/* Absent at the end of input. It reads no further than the line, for whoever reads next. */
static struct mq_slice read_line(char line[LINE_BYTES], int patience_ms)
{
    size_t size = 0;
    for (; size < LINE_BYTES &&
           poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, patience_ms) > 0 &&
           read(STDIN_FILENO, &line[size], 1) == 1;
         size++) {
        if (line[size] == '\n') {
            return mq_slice_trim((struct mq_slice){line, size});
        }
    }
    return size ? mq_slice_trim((struct mq_slice){line, size}) : (struct mq_slice){0};
}

/* The cursor stays behind the last prompt on the screen. */
static struct mq_slice await_line(struct mq_screen *screen, char line[LINE_BYTES])
{
    screen->text.data[screen->text.size - 1] = ' ';
    mq_dialogue_show(screen);
    struct mq_slice typed = read_line(line, -1);
    mq_buffer_add_text(&screen->text, typed.data ? "" : "\n");
    return typed;
}

bool mq_dialogue_predict(struct mq_screen *screen, const struct mq_lesson *lesson, size_t *choice)
{
    char line[LINE_BYTES];
    struct mq_error error;
    int last = (int)('a' + lesson->choice_count - 1);
    if (!is_interactive()) {
        struct mq_slice piped =
            isatty(STDIN_FILENO) ? (struct mq_slice){0} : read_line(line, PIPE_PATIENCE_MS);
        bool has_chosen = piped.size && mq_lesson_choose(lesson, piped, choice, &error);
        if (has_chosen) {
            mq_screen_put(screen, MQ_TONE_PLAIN, "", "Your prediction: %c", (int)('a' + *choice));
        } else {
            mq_screen_put(screen, MQ_TONE_FAINT, "",
                          "Make your guess before you read on. To have it marked, add --answer and "
                          "a letter from a to %c.",
                          last);
        }
        return has_chosen;
    }
    for (const char *prompt = "Your prediction";;
         prompt = "That is not one of the choices. Try again") {
        mq_screen_put(screen, MQ_TONE_STRONG, "",
                      "%s (type a letter from a to %c, then Enter):", prompt, last);
        struct mq_slice typed = await_line(screen, line);
        if (!typed.size || mq_lesson_choose(lesson, typed, choice, &error)) {
            return typed.size;
        }
    }
}

bool mq_dialogue_offer(struct mq_screen *screen, const char *question)
{
    if (!is_interactive()) {
        return false;
    }
    char line[LINE_BYTES];
    mq_buffer_add_byte(&screen->text, '\n');
    mq_screen_put(screen, MQ_TONE_STRONG, "", "%s (Enter for yes, n for no):", question);
    struct mq_slice typed = await_line(screen, line);
    return typed.data && (!typed.size || typed.data[0] == 'y' || typed.data[0] == 'Y');
}
