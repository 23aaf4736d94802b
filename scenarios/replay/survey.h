/* survey.h: settles a cell that can be read in two ways by the other cells of its column. */
#ifndef MQ_REPLAY_SURVEY_H
#define MQ_REPLAY_SURVEY_H

#include "scenarios/replay/layout.h"

/* Each reads the table again, and returns "unknown" if the doubt remains and matters. */
enum mq_decimal_mark mq_survey_decimal_mark(const struct mq_table *table,
                                            const struct mq_layout *layout, enum mq_log_column role,
                                            char doubtful_mark);
enum mq_date_order mq_survey_date_order(const struct mq_table *table,
                                        const struct mq_layout *layout);

#endif
