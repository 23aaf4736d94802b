/* chores.h: deletes, moves and retries messages, one or all. */
#ifndef MQ_ADMIN_CHORES_H
#define MQ_ADMIN_CHORES_H

#include "broker/admin/tour.h"

mq_admin_call mq_admin_delete_message, mq_admin_move_message, mq_admin_retry_message;
mq_admin_call mq_admin_purge, mq_admin_move_all, mq_admin_retry_all;

/* Purges the queue, which may be NULL, so that `finish` can delete it without a long pause. */
bool mq_chore_empty(struct mq_request *request, struct mq_queue *queue, struct mq_slice name,
                    bool (*finish)(struct mq_tour *tour));

/* For that `finish`: fails if a message had to be left. */
bool mq_chore_check_emptied(struct mq_tour *tour);

#endif
