/* learn_dialogue.h: talking to a learner, who may have no terminal. */
#ifndef MQ_CLI_LEARN_DIALOGUE_H
#define MQ_CLI_LEARN_DIALOGUE_H

#include "reports/course.h"

/* For standard output, by its terminal, COLUMNS and NO_COLOR. */
struct mq_screen mq_dialogue_screen(void);

/* Prints the screen's text, and releases it. */
void mq_dialogue_show(struct mq_screen *screen);

/* False if the learner made no prediction. Without a terminal it takes one that is piped in, but
 * waits only a moment. */
bool mq_dialogue_predict(struct mq_screen *screen, const struct mq_lesson *lesson, size_t *choice);

/* Enter is yes. Without a terminal it asks nothing, and is false. */
bool mq_dialogue_offer(struct mq_screen *screen, const char *question);

#endif
