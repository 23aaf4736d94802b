/* describe.h: the programs' manuals, in the languages of man and of the shells. */
#ifndef MQ_PACKAGING_DESCRIBE_H
#define MQ_PACKAGING_DESCRIBE_H

#include "cli/manual.h"

/* Both programs and every command. */
typedef MQ_ARRAY(const struct mq_manual *) mq_manuals;

void mq_put_man_page(const struct mq_manual *manual, const mq_manuals *all, struct mq_buffer *page);

/* The shell function `_mqlab_takes COMMAND WHAT`, which prints alternatives with | between them.
 * WHAT is "operands", "options", or an option, for its value. Of a flag it prints nothing. */
void mq_put_completion_table(const mq_manuals *all, struct mq_buffer *script);

#endif
