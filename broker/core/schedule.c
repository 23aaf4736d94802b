#include "broker/core/schedule.h"

#include "broker/core/admission.h"
#include "broker/core/cron.h"
#include "broker/core/route.h"

#define PREFIX MQ_SCHEDULE_PREFIX

struct schedule {
    int64_t delay_ms, period_ms;
    int64_t repeats; /* after the first delivery; -1: without end */
    struct mq_slice cron;
};

/* Protocols without types give numbers as text. An absent property leaves `*number` as it is. */
static bool read_number(struct mq_slice properties, const char *name, int64_t least,
                        int64_t *number, struct mq_error *error)
{
    struct mq_value value = mq_properties_find(properties, mq_slice_of(name));
    int64_t parsed = 0;
    if (value.type == MQ_TYPE_STRING && mq_slice_to_integer(value.text, &parsed)) {
        value = mq_value_long(parsed);
    }
    if (value.type != MQ_TYPE_NULL && (!mq_value_is_whole(value) || value.integer < least)) {
        return MQ_FAIL(error, "%s must be a whole number, %d or more", name, (int)least);
    }
    *number = value.type == MQ_TYPE_NULL ? *number : MQ_MIN(value.integer, MQ_TIME_MS_MAX);
    return true;
}

static bool read_schedule(struct mq_slice properties, struct schedule *schedule,
                          struct mq_error *error)
{
    *schedule = (struct schedule){.cron = mq_properties_text(properties, PREFIX "CRON")};
    return read_number(properties, PREFIX "DELAY", 0, &schedule->delay_ms, error) &&
           read_number(properties, PREFIX "PERIOD", 0, &schedule->period_ms, error) &&
           read_number(properties, PREFIX "REPEAT", -1, &schedule->repeats, error);
}

static int64_t later_ns(const struct mq_core *core, int64_t wait_ms)
{
    return mq_env_wall_ns(core->env) + wait_ms * MQ_MS;
}

/* 0 if a cron line names no time. */
static int64_t first_due_ns(const struct mq_core *core, const struct schedule *schedule)
{
    if (schedule->cron.size) {
        return mq_cron_next(schedule->cron, mq_env_wall_ns(core->env) / MQ_SECOND) * MQ_SECOND;
    }
    return later_ns(core, schedule->delay_ms ? schedule->delay_ms : schedule->period_ms);
}

bool mq_schedule_read(const struct mq_core *core, struct mq_draft *draft, struct mq_error *error)
{
    struct schedule schedule;
    if (!read_schedule(draft->parts[MQ_PART_PROPERTIES], &schedule, error)) {
        return false;
    }
    if (schedule.repeats < 0 && !schedule.period_ms) {
        return MQ_FAIL(error, "a message that repeats without end needs " PREFIX "PERIOD");
    }
    if (!schedule.cron.size && !schedule.delay_ms && !schedule.period_ms && !schedule.repeats) {
        return true;
    }
    draft->head.deliver_at_ns = first_due_ns(core, &schedule);
    return draft->head.deliver_at_ns ||
           MQ_FAIL(error,
                   PREFIX "CRON '%.*s' names no time; it needs five fields, as in '0 6 * * 1-5'",
                   MQ_SHOW(schedule.cron));
}

/* The job's message as it is delivered, with `properties` holding the job's id, which is that of
 * the message that began it, and its own properties but for those that start with `dropped`. */
static struct mq_draft label(const struct mq_message *job, const char *dropped,
                             struct mq_buffer *properties)
{
    char room[MQ_ID_TEXT_BYTES];
    struct mq_draft draft = mq_message_draft(job);
    properties->size = 0;
    mq_properties_add_text(properties, MQ_JOB_ID, mq_message_id(job, room));
    struct mq_slice name;
    for (struct mq_value value;
         mq_properties_next(&draft.parts[MQ_PART_PROPERTIES], &name, &value);) {
        if (!mq_slice_equal(name, MQ_SLICE(MQ_JOB_ID)) &&
            !mq_slice_starts(name, mq_slice_of(dropped))) {
            mq_properties_add(properties, name, value);
        }
    }
    draft.parts[MQ_PART_PROPERTIES] = mq_buffer_slice(properties);
    draft.head.deliver_at_ns = 0;
    return draft;
}

static struct mq_message *make_job(struct mq_core *core, const struct mq_message *job,
                                   const struct schedule *schedule, int64_t due_ns,
                                   struct mq_buffer *properties)
{
    struct mq_draft draft = label(job, PREFIX, properties);
    mq_properties_add(properties, MQ_SLICE(PREFIX "DELAY"), mq_value_long(schedule->delay_ms));
    mq_properties_add(properties, MQ_SLICE(PREFIX "PERIOD"), mq_value_long(schedule->period_ms));
    mq_properties_add(
        properties, MQ_SLICE(PREFIX "REPEAT"),
        (struct mq_value){MQ_TYPE_INT, .integer = MQ_MIN(schedule->repeats, INT32_MAX)});
    mq_properties_add_text(properties, PREFIX "CRON", schedule->cron);
    draft.parts[MQ_PART_PROPERTIES] = mq_buffer_slice(properties);
    draft.head.deliver_at_ns = due_ns;
    return mq_message_new(&draft, &core->budget);
}

/* Each of several deliveries has an id of its own, or clients would drop them as duplicates. That
 * includes the last of a series, since a cron line starts the same series again. */
static struct mq_message *make_delivery(struct mq_core *core, const struct mq_message *job,
                                        bool is_last, struct mq_buffer *properties)
{
    struct mq_draft draft = label(job, PREFIX, properties);
    struct mq_message_head *head = &draft.head;
    int64_t now_ms = mq_env_wall_ns(core->env) / MQ_MS;
    if (head->expires_ms && now_ms > head->timestamp_ms) {
        /* As on ActiveMQ, its time to live starts now. */
        head->expires_ms = MQ_MIN(now_ms + (head->expires_ms - head->timestamp_ms), MQ_TIME_MS_MAX);
        head->timestamp_ms = now_ms;
    }
    char room[MQ_ID_TEXT_BYTES];
    struct mq_slice renewed_as =
        mq_properties_text(mq_message_part(job, MQ_PART_PROPERTIES), MQ_JOB_ID);
    if (is_last && !mq_slice_equal(renewed_as, mq_message_id(job, room))) {
        return mq_message_new(&draft, &core->budget);
    }
    draft.parts[MQ_PART_ID] = (struct mq_slice){0};
    return mq_core_make_message(core, &draft);
}

void mq_schedule_fire(struct mq_entry *job)
{
    struct mq_core *core = mq_entry_queue(job)->core;
    const struct mq_message *message = job->message;
    struct schedule schedule;
    struct mq_error error;
    if (!read_schedule(mq_message_part(message, MQ_PART_PROPERTIES), &schedule, &error)) {
        schedule = (struct schedule){0};
    }
    int64_t next_ns = schedule.cron.size ? first_due_ns(core, &schedule) : 0;
    bool is_last = !next_ns && !schedule.repeats;
    if (!is_last && (mq_admission_is_tight(core) || core->store->full)) {
        /* No sender could be told to wait, so the job does. */
        mq_entry_set_alarm(job, later_ns(core, 1000));
        return;
    }
    struct mq_buffer properties = {0};
    struct mq_message *made[2];
    size_t count = 0;
    if (next_ns) {
        made[count++] = make_job(core, message, &schedule, next_ns, &properties);
    }
    if (next_ns && (schedule.repeats || schedule.delay_ms)) {
        /* Each time that the cron line names starts a series. */
        schedule.cron = (struct mq_slice){0};
        made[count++] =
            make_job(core, message, &schedule, first_due_ns(core, &schedule), &properties);
    } else {
        made[count++] = make_delivery(core, message, is_last, &properties);
    }
    if (!next_ns && schedule.repeats) {
        schedule.repeats -= schedule.repeats > 0;
        made[count++] =
            make_job(core, message, &schedule, later_ns(core, schedule.period_ms), &properties);
    }
    mq_buffer_fini(&properties);
    mq_route_replace(job, made, count);
}

struct request {
    struct mq_core *core;
    struct mq_slice action, job_id;
    int64_t from_ms, until_ms;
    struct mq_address reply_to;
};

static void show_job(const struct request *request, const struct mq_message *job)
{
    struct mq_buffer properties = {0};
    struct mq_draft draft = label(job, MQ_JOB_ID, &properties);
    draft.parts[MQ_PART_ID] = (struct mq_slice){0};
    draft.head.expires_ms = draft.head.persistent = draft.head.retain = 0;
    mq_draft_set_address(&draft, MQ_PART_ORIGINAL_DESTINATION,
                         mq_message_address(job, MQ_PART_DESTINATION));
    mq_draft_set_address(&draft, MQ_PART_DESTINATION, request->reply_to);
    struct mq_message *copy = mq_core_make_message(request->core, &draft);
    mq_route(request->core, copy, &(struct mq_routing){0});
    mq_message_unref(copy, &request->core->budget);
    mq_buffer_fini(&properties);
}

static void manage_job(void *context, struct mq_entry *job)
{
    const struct request *request = context;
    char room[MQ_ID_TEXT_BYTES];
    int64_t due_ms = job->message->head.deliver_at_ns / MQ_MS;
    bool in_span = due_ms >= request->from_ms && due_ms <= request->until_ms;
    if (mq_slice_equal(request->action, MQ_SLICE("BROWSE"))) {
        if (in_span && request->reply_to.kind && !mq_admission_is_tight(request->core)) {
            show_job(request, job->message);
        }
    } else if (mq_slice_equal(request->action, MQ_SLICE("REMOVEALL"))
                   ? in_span
                   : mq_slice_equal(request->action, MQ_SLICE("REMOVE")) &&
                         mq_slice_equal(request->job_id, mq_message_id(job->message, room))) {
        mq_entry_consume(job);
    }
}

void mq_schedule_manage(struct mq_core *core, const struct mq_message *request)
{
    struct mq_slice properties = mq_message_part(request, MQ_PART_PROPERTIES);
    struct request asked = {
        .core = core,
        .action = mq_properties_text(properties, "AMQ_SCHEDULER_ACTION"),
        .job_id = mq_properties_text(properties, MQ_JOB_ID),
        .until_ms = INT64_MAX,
        .reply_to = mq_message_address(request, MQ_PART_REPLY_TO),
    };
    struct mq_error error;
    const char *fault = asked.reply_to.kind
                            ? mq_addresses_fault(mq_addresses_of(asked.reply_to, false), false)
                            : NULL;
    if ((!fault || MQ_FAIL(&error, "bad reply destination: %s", fault)) &&
        read_number(properties, "ACTION_START_TIME", 0, &asked.from_ms, &error) &&
        read_number(properties, "ACTION_END_TIME", 0, &asked.until_ms, &error)) {
        mq_backlog_each(&core->delayed->backlog, manage_job, &asked);
    } else {
        mq_env_log(core->env, "ignored a request to the scheduler: %s", error.message);
    }
}
