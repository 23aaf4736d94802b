/* mqlab why */
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/run_record.h"
#include "cli/why_answer.h"
#include "conformance/explain/message_name.h"
#include "conformance/history/jsonl.h"

struct inquiry {
    struct mq_question question;
    bool wants_wire;
    struct mq_wire_trace trace;
    uint64_t trace_hash; /* that a replay must have */
    int status;
    struct mq_error error;
};

static void answer(struct inquiry *inquiry, const struct mq_result *result)
{
    inquiry->question.trace = inquiry->wants_wire ? &inquiry->trace : NULL;
    if (inquiry->trace.frames.count >= MQ_TRACE_FRAMES_MAX) {
        inquiry->question.trace_gap = "Later frames are left out. Name a message to see its own.";
    }
    inquiry->status = mq_why_answer(&inquiry->question, result, &inquiry->error)
                          ? MQ_EXIT_HELD
                          : MQ_EXIT_BAD_INPUT;
}

static void on_replayed(void *context, const struct mq_result *result)
{
    struct inquiry *inquiry = context;
    if (result->trace_hash == inquiry->trace_hash) {
        answer(inquiry, result);
    } else if (mq_interrupted) {
        mq_error_set(&inquiry->error, "interrupted while playing the run again");
    } else {
        mq_error_set(&inquiry->error,
                     "played again, the run in %s comes out differently, so mqlab or a file that "
                     "its scenario names has changed since; run the scenario again",
                     inquiry->question.subject);
    }
}

static void replay(struct inquiry *inquiry, struct mq_run_request *request)
{
    struct mq_scenario scenario;
    request->on_result = on_replayed;
    request->context = inquiry;
    request->tap = inquiry->wants_wire ? &inquiry->trace.tap : NULL;
    inquiry->status = MQ_EXIT_INCONCLUSIVE;
    if (mq_scenario_read(&scenario, request->source_path, request->source, request->settings.items,
                         request->settings.count, &request->error)) {
        mq_run_play(request, &scenario);
    }
    if (request->error.message[0]) {
        mq_error_set(&inquiry->error, "cannot play the run in %s again: %s",
                     inquiry->question.subject, request->error.message);
    }
    mq_scenario_fini(&scenario);
}

static void decode_traffic(struct inquiry *inquiry, const struct mq_run_record *record)
{
    struct mq_tap *tap = &inquiry->trace.tap;
    tap->history = &record->history;
    tap->run = record->traffic.tap.run;
    tap->take(tap, (struct mq_slice){record->traffic.entries.items, record->traffic.entries.count});
    if (record->traffic.tap.is_full) {
        inquiry->question.trace_gap = "Only the run's first 16 MiB of traffic were kept, so frames "
                                      "may be missing. `mqlab run --wire` keeps it all.";
    }
}

static void ask_record(struct inquiry *inquiry)
{
    struct mq_run_record record;
    if (mq_run_record_load(&record, inquiry->question.subject, &inquiry->error)) {
        inquiry->trace_hash = record.result.trace_hash;
        if (record.request.source.data && (inquiry->wants_wire || !record.has_history)) {
            replay(inquiry, &record.request);
        } else {
            if (inquiry->wants_wire) {
                decode_traffic(inquiry, &record);
            }
            answer(inquiry, &record.result);
        }
    }
    mq_run_record_fini(&record);
}

static void ask_history(struct inquiry *inquiry, const char *path)
{
    struct mq_history history;
    mq_history_init(&history);
    if (inquiry->wants_wire) {
        mq_error_set(&inquiry->error,
                     "a history has no frames; --wire needs the folder of a `mqlab run`");
    } else if (mq_history_load(&history, path, &inquiry->error)) {
        struct mq_result result;
        mq_result_of_history(&result, &history, path);
        answer(inquiry, &result);
        mq_result_fini(&result);
    }
    mq_history_fini(&history);
}

static bool holds(const char *folder, const char *name)
{
    char *path = mq_format("%s/%s", folder, name);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

static void ask(struct inquiry *inquiry)
{
    const char *subject = inquiry->question.subject;
    struct stat status;
    if (stat(subject, &status) != 0 || !S_ISDIR(status.st_mode)) {
        ask_history(inquiry, subject);
    } else if (holds(subject, "history.jsonl") && !holds(subject, "result.json")) {
        char *path = mq_format("%s/history.jsonl", subject);
        ask_history(inquiry, path);
        free(path);
    } else {
        ask_record(inquiry);
    }
}

int mq_command_why(int count, char **arguments)
{
    struct inquiry inquiry = {.status = MQ_EXIT_BAD_INPUT};
    for (int option;
         (option = mq_options_next(count, arguments, &mq_manual_why, &inquiry.error)) != -1;) {
        if (option == '?') {
            return mq_exit_with(MQ_EXIT_BAD_INPUT, &inquiry.error);
        }
        inquiry.question.wants_story |= option == 's';
        inquiry.question.as_json |= option == 'j';
        inquiry.wants_wire |= option == 'w';
    }
    if (optind == count) {
        return mq_options_misused(&mq_manual_why);
    }
    /* `shop 17` names a message too. */
    struct mq_buffer message = {0};
    for (int i = optind + 1; i < count; i++) {
        mq_buffer_printf(&message, "%s%s", i > optind + 1 ? " " : "", arguments[i]);
    }
    inquiry.question.subject = arguments[optind];
    inquiry.question.message = count > optind + 1 ? mq_buffer_text(&message) : NULL;
    mq_wire_trace_init(&inquiry.trace, inquiry.question.message,
                       mq_message_number(mq_buffer_text(&message)));
    ask(&inquiry);
    mq_wire_trace_fini(&inquiry.trace);
    mq_buffer_fini(&message);
    return inquiry.status == MQ_EXIT_HELD ? MQ_EXIT_HELD
                                          : mq_exit_with(inquiry.status, &inquiry.error);
}
