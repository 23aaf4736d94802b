/* message_name.h: finds the message that somebody means. */
#ifndef MQ_EXPLAIN_MESSAGE_NAME_H
#define MQ_EXPLAIN_MESSAGE_NAME_H

#include "broker/base/error.h"
#include "conformance/history/history.h"

/* Takes a label such as shop.2#417, or a send's id in a history file. Case, spaces, quotes and
 * thousands' commas do not matter; `:`, `/`, `-` or a space may stand for `#`; and the sender, or
 * its instance, may be left out if only one fits. 0 if there is none, or several. */
uint32_t mq_message_find(const struct mq_history *history, const char *typed,
                         struct mq_error *error);

/* The 417 of shop.2#417; 0 if there is none. */
uint64_t mq_message_number(const char *typed);

#endif
