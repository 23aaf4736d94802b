/* course.h: a lesson as the learner reads it, in a terminal or on a page. Each function appends. */
#ifndef MQ_REPORTS_COURSE_H
#define MQ_REPORTS_COURSE_H

#include "broker/base/units.h"
#include "conformance/explain/story.h"
#include "scenarios/course/lesson.h"

/* All of a small run. Of a large one, its start, and then as conclusions what each client did in
 * all and what stood out. */
void mq_course_story(struct mq_story *story, const struct mq_result *result);

/* How to read a story, for the caller to free. */
char *mq_course_legend(const struct mq_result *result);

/* "0.500 s" */
struct mq_shown mq_course_show_time(const struct mq_story_event *event);

struct mq_screen {
    struct mq_buffer text;
    int width;
    bool coloured;
};

enum mq_tone { MQ_TONE_PLAIN, MQ_TONE_STRONG, MQ_TONE_FAINT, MQ_TONE_GOOD, MQ_TONE_WARM };

/* `lead` starts the first line, and the others hang under its end. The text is taken as it is. */
void mq_screen_put(struct mq_screen *screen, enum mq_tone tone, const char *lead,
                   const char *format, ...) MQ_PRINTF(4);

/* The same for a lesson's paragraphs, with their marks. */
void mq_screen_put_prose(struct mq_screen *screen, const char *lead, const char *prose);

/* On one line however long, so that it can be copied. */
void mq_screen_put_command(struct mq_screen *screen, const char *command);
void mq_screen_put_heading(struct mq_screen *screen, const char *heading);
void mq_screen_put_outline(struct mq_screen *screen, const struct mq_lesson *lesson);
void mq_screen_put_question(struct mq_screen *screen, const struct mq_lesson *lesson);

struct mq_learner {
    bool has_predicted;
    size_t prediction;
    bool experiments; /* with settings or a seed of their own */
};

/* What happened, and then why; or, if the lesson's claims did not hold, what differed. */
void mq_screen_put_outcome(struct mq_screen *screen, const struct mq_lesson *lesson,
                           const struct mq_result *result, struct mq_learner learner);

/* Ends every page of a course, so that it can be told from anybody else's file. */
#define MQ_COURSE_MARK "<!-- Written by mqlab learn. The next export replaces it. -->\n"

struct mq_course_entry {
    const char *title, *about, *file;
};

struct mq_course_site {
    MQ_ARRAY(struct mq_course_entry) entries;
    struct mq_buffer style, script;
};

bool mq_course_load_assets(struct mq_course_site *site, const char *assets_folder,
                           struct mq_error *error);
void mq_course_put_index(const struct mq_course_site *site, struct mq_buffer *page);

/* A part for mq_course_put_page, from a run that passed. */
void mq_course_put_outcome(const struct mq_lesson *lesson, const struct mq_result *result,
                           struct mq_buffer *part);

/* `parts` are of the lesson as it stands, and with its change. */
void mq_course_put_page(const struct mq_course_site *site, size_t index,
                        const struct mq_lesson *lesson, const struct mq_buffer parts[2],
                        const char *change_command, struct mq_buffer *page);

#endif
