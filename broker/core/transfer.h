/* transfer.h: takes a message out of its queue at an administrator's word, and puts it into
 * another, or back where it became a dead letter, as one change to the store. */
#ifndef MQ_CORE_TRANSFER_H
#define MQ_CORE_TRANSFER_H

#include "broker/core/admission.h"

#define MQ_DEAD_LETTER_CAUSE "dlqDeliveryFailureCause"
#define MQ_ORIGINAL_EXPIRATION "originalExpiration"

/* Appends the properties that the entry's message gets as a dead letter. */
void mq_transfer_put_marks(struct mq_buffer *properties, const struct mq_entry *entry,
                           struct mq_slice cause);

/* Where a retry would send it. Of no kind unless it is a dead letter. */
struct mq_address mq_transfer_way_back(const struct mq_message *message);

/* Nobody may hold the entry. Unless the result is MQ_ADMITTED, it stays. */
enum mq_admission mq_transfer_move(struct mq_entry *entry, struct mq_slice queue_name,
                                   struct mq_error *error);
enum mq_admission mq_transfer_retry(struct mq_entry *entry, const struct mq_user *user,
                                    struct mq_error *error);

#endif
