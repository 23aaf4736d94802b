/* schedule.h: delivery at a later time, once or again and again, as ActiveMQ's AMQ_SCHEDULED_
 * properties ask. A job is a message in the core's `delayed` queue. */
#ifndef MQ_CORE_SCHEDULE_H
#define MQ_CORE_SCHEDULE_H

#include "broker/core/queue.h"

#define MQ_SCHEDULE_PREFIX "AMQ_SCHEDULED_"
#define MQ_JOB_ID "scheduledJobId"
#define MQ_SCHEDULER_TOPIC "ActiveMQ.Scheduler.Management"

/* Sets the draft's `deliver_at_ns` if its properties give a schedule. */
bool mq_schedule_read(const struct mq_core *core, struct mq_draft *draft, struct mq_error *error);

/* The job has fallen due. */
void mq_schedule_fire(struct mq_entry *job);

/* Carries out a message to the scheduler's topic, which browses or removes jobs. */
void mq_schedule_manage(struct mq_core *core, const struct mq_message *request);

#endif
