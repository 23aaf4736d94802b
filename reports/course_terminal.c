/* A lesson in a terminal. */
#include <stdarg.h>
#include <stdio.h>
#include <unistr.h>
#include <uniwidth.h>

#include "reports/course.h"

static const char *colour(const struct mq_screen *screen, enum mq_tone tone)
{
    static const char *const codes[] = {"\033[0m", "\033[1m", "\033[2m", "\033[1;32m",
                                        "\033[1;33m"};
    return screen->coloured ? codes[tone] : "";
}

/* Passes over a character or a colour, and returns the columns that it takes. */
static int take_character(struct mq_slice *rest)
{
    const char *end = rest->data[0] == '\033' ? memchr(rest->data, 'm', rest->size) : NULL;
    ucs4_t character = 0;
    size_t size = end ? (size_t)(end - rest->data + 1)
                      : (size_t)u8_mbtouc(&character, (const uint8_t *)rest->data, rest->size);
    *rest = mq_slice_from(*rest, size);
    return end ? 0 : MQ_MAX(uc_width(character, "UTF-8"), 0);
}

static int columns_of(struct mq_slice text)
{
    int columns = 0;
    while (text.size) {
        columns += take_character(&text);
    }
    return columns;
}

/* A word that is longer than a line is cut. */
static void wrap(struct mq_screen *screen, const char *lead, int hang, struct mq_slice rest)
{
    int column = columns_of(mq_slice_of(lead));
    hang = MQ_MIN(hang, screen->width / 2);
    mq_buffer_add_text(&screen->text, lead);
    for (bool is_first = true; rest.data; is_first = false) {
        struct mq_slice word = mq_slice_split(&rest, ' ');
        if (!is_first && column + 1 + columns_of(word) > screen->width) {
            mq_buffer_printf(&screen->text, "\n%*s", hang, "");
            column = hang;
        } else if (!is_first) {
            mq_buffer_add_byte(&screen->text, ' ');
            column++;
        }
        while (word.size) {
            const char *start = word.data;
            int columns = take_character(&word);
            if (columns && column + columns > screen->width) {
                mq_buffer_printf(&screen->text, "\n%*s", hang, "");
                column = hang;
            }
            mq_buffer_add(&screen->text, start, (size_t)(word.data - start));
            column += columns;
        }
    }
    mq_buffer_add_byte(&screen->text, '\n');
}

void mq_screen_put(struct mq_screen *screen, enum mq_tone tone, const char *lead,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = mq_format_list(format, arguments);
    va_end(arguments);
    mq_text_make_printable(text);
    char *toned = mq_format("%s%s%s", tone ? colour(screen, tone) : "", text,
                            tone ? colour(screen, MQ_TONE_PLAIN) : "");
    wrap(screen, lead, columns_of(mq_slice_of(lead)), mq_slice_of(toned));
    free(toned);
    free(text);
}

void mq_screen_put_prose(struct mq_screen *screen, const char *lead, const char *prose)
{
    for (struct mq_slice rest = mq_slice_of(prose); rest.data;) {
        struct mq_buffer line = {0};
        for (struct mq_slice paragraph = mq_slice_split(&rest, '\n'); paragraph.size;) {
            enum mq_span kind;
            struct mq_slice span = mq_lesson_take_span(&paragraph, &kind);
            const char *mark = kind == MQ_SPAN_CODE ? "`" : "";
            mq_buffer_add_text(&line, kind == MQ_SPAN_TERM ? colour(screen, MQ_TONE_STRONG) : mark);
            mq_buffer_add_slice(&line, span);
            mq_buffer_add_text(&line, kind == MQ_SPAN_TERM ? colour(screen, MQ_TONE_PLAIN) : mark);
        }
        wrap(screen, lead, columns_of(mq_slice_of(lead)), mq_buffer_slice(&line));
        mq_buffer_add_text(&screen->text, rest.data ? "\n" : "");
        mq_buffer_fini(&line);
    }
}

void mq_screen_put_command(struct mq_screen *screen, const char *command)
{
    char *printable = mq_format("%s", command);
    mq_text_make_printable(printable);
    mq_buffer_printf(&screen->text, "    %s\n", printable);
    free(printable);
}

void mq_screen_put_heading(struct mq_screen *screen, const char *heading)
{
    mq_buffer_add_byte(&screen->text, '\n');
    mq_screen_put(screen, MQ_TONE_STRONG, "", "%s", heading);
    for (int i = MQ_MIN(columns_of(mq_slice_of(heading)), screen->width); i > 0; i--) {
        mq_buffer_add_byte(&screen->text, '-');
    }
    mq_buffer_add_byte(&screen->text, '\n');
}

void mq_screen_put_outline(struct mq_screen *screen, const struct mq_lesson *lesson)
{
    mq_buffer_add_byte(&screen->text, '\n');
    for (struct mq_slice rest = mq_slice_of(lesson->outline); rest.data;) {
        char *line = mq_slice_copy(mq_slice_split(&rest, '\n'));
        mq_text_make_printable(line);
        wrap(screen, "    ", (int)strspn(line, " ") + 8, mq_slice_of(line));
        free(line);
    }
}

static void put_choice(struct mq_screen *screen, const struct mq_lesson *lesson, size_t choice)
{
    char lead[] = "  a) ";
    lead[2] = (char)('a' + choice);
    mq_screen_put_prose(screen, lead, lesson->choices[choice]);
}

void mq_screen_put_question(struct mq_screen *screen, const struct mq_lesson *lesson)
{
    mq_screen_put_heading(screen, "Predict");
    mq_screen_put_prose(screen, "", lesson->question);
    mq_buffer_add_byte(&screen->text, '\n');
    for (size_t i = 0; i < lesson->choice_count; i++) {
        put_choice(screen, lesson, i);
    }
    mq_buffer_add_byte(&screen->text, '\n');
}

static void put_story(struct mq_screen *screen, const struct mq_result *result)
{
    struct mq_story story;
    mq_course_story(&story, result);
    mq_screen_put_heading(screen, "What happened");
    char *legend = mq_course_legend(result);
    mq_screen_put(screen, MQ_TONE_FAINT, "", "%s", legend);
    mq_buffer_add_byte(&screen->text, '\n');
    free(legend);
    MQ_EACH(event, story.events)
    {
        char *lead = mq_format("%s%9s%s  ", colour(screen, MQ_TONE_FAINT),
                               mq_course_show_time(event).text, colour(screen, MQ_TONE_PLAIN));
        mq_screen_put(screen, MQ_TONE_PLAIN, lead, "%s", event->text);
        free(lead);
    }
    if (story.left_out) {
        mq_screen_put(screen, MQ_TONE_FAINT, "      ...  ", "and %s more events",
                      mq_show_count(story.left_out).text);
    }
    mq_buffer_add_text(&screen->text, story.conclusions.count ? "\n" : "");
    MQ_EACH(conclusion, story.conclusions)
    {
        mq_screen_put(screen, MQ_TONE_PLAIN, "  - ", "%s", *conclusion);
    }
    mq_story_fini(&story);
}

static void put_difference(struct mq_screen *screen, const struct mq_result *result,
                           bool experiments)
{
    mq_screen_put(screen, MQ_TONE_WARM, "", "%s",
                  experiments
                      ? "Your settings changed the outcome, which is what experiments are for."
                      : "This run did not go as the lesson says it does.");
    mq_screen_put(screen, MQ_TONE_PLAIN, "",
                  "The lesson's conclusion does not describe this run, so here is what differed:");
    mq_buffer_add_byte(&screen->text, '\n');
    MQ_EACH(claim, result->expectations)
    {
        if (claim->verdict != MQ_PASS) {
            mq_screen_put(screen, MQ_TONE_PLAIN, "  - ", "The lesson expects: %s. This run: %s.",
                          claim->expected, claim->observed);
        }
    }
    for (int check = 0; check < MQ_CHECKS; check++) {
        const struct mq_finding *finding = &result->judgement.findings[check];
        if (finding->verdict == MQ_FAIL && !result->meant_to_fail[check]) {
            mq_screen_put(screen, MQ_TONE_PLAIN, "  - ", "The guarantee of %s broke: %s",
                          mq_check_names[check], finding->happened);
        }
    }
    if (result->trouble || result->broker_death) {
        mq_screen_put(screen, MQ_TONE_PLAIN, "  - ", "The run did not finish: %s",
                      result->trouble ? result->trouble : result->broker_death);
    }
}

static void put_answer(struct mq_screen *screen, const struct mq_lesson *lesson,
                       struct mq_learner learner)
{
    int answer = (int)('a' + lesson->answer);
    if (!learner.has_predicted) {
        mq_screen_put(screen, MQ_TONE_STRONG, "", "The answer is %c.", answer);
    } else if (learner.prediction == lesson->answer) {
        mq_screen_put(screen, MQ_TONE_GOOD, "", "You were right: the answer is %c.", answer);
    } else {
        mq_screen_put(screen, MQ_TONE_WARM, "",
                      "Not this time: you chose %c, and the answer is %c.",
                      (int)('a' + learner.prediction), answer);
    }
    put_choice(screen, lesson, lesson->answer);
    mq_buffer_add_byte(&screen->text, '\n');
}

void mq_screen_put_outcome(struct mq_screen *screen, const struct mq_lesson *lesson,
                           const struct mq_result *result, struct mq_learner learner)
{
    put_story(screen, result);
    mq_screen_put_heading(screen, "What it means");
    if (result->verdict != MQ_PASS) {
        put_difference(screen, result, learner.experiments);
        return;
    }
    if (learner.experiments) {
        mq_screen_put(screen, MQ_TONE_GOOD, "",
                      "All that the lesson claims holds with your settings too.");
        mq_buffer_add_byte(&screen->text, '\n');
    }
    if (!lesson->is_changed && (learner.has_predicted || !learner.experiments)) {
        put_answer(screen, lesson, learner);
    }
    char *conclusion = mq_lesson_conclude(lesson, result);
    mq_screen_put_prose(screen, "", conclusion);
    free(conclusion);
}
