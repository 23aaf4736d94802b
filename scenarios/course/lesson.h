/* lesson.h: the `lesson` section of a scenario. docs/learn.md describes it. */
#ifndef MQ_COURSE_LESSON_H
#define MQ_COURSE_LESSON_H

#include "conformance/result.h"
#include "scenarios/engine/scenario.h"

enum { MQ_CHOICES_MAX = 26 };

/* Its texts are printable, but for a line feed between paragraphs. The scenario owns them. */
struct mq_lesson {
    const struct mq_scenario *scenario;
    const char *title, *scene, *question;
    const char *outline; /* the scenario as YAML, without what would give the answer away */
    const char *choices[MQ_CHOICES_MAX];
    size_t choice_count, answer;
    const char *invitation, *setting; /* of the change: "Hire a third packer.", "workers=3" */
    const struct mq_node *setting_node;
    bool is_changed; /* the scenario was loaded with that setting, and has the change's claims */
    const char *because; /* for the claims that it has, with {names} where their figures go */
};

extern const struct mq_form mq_lesson_form;

bool mq_lesson_read(struct mq_lesson *lesson, struct mq_scenario *scenario, struct mq_error *error);

/* Takes "b", "B", "b)" or "2". */
bool mq_lesson_choose(const struct mq_lesson *lesson, struct mq_slice typed, size_t *choice,
                      struct mq_error *error);

/* `because` with the figures of a run that passed, for the caller to free. */
char *mq_lesson_conclude(const struct mq_lesson *lesson, const struct mq_result *result);

enum mq_span { MQ_SPAN_PLAIN, MQ_SPAN_TERM, MQ_SPAN_CODE };

/* Takes a *term*, some `code` or plain text off the front of a paragraph, without its marks. */
struct mq_slice mq_lesson_take_span(struct mq_slice *rest, enum mq_span *kind);

#endif
