#include "cli/why_answer.h"

#include <stdio.h>

#include "cli/options.h"
#include "conformance/explain/diagnosis.h"
#include "conformance/explain/message_name.h"
#include "conformance/explain/story.h"
#include "conformance/explain/words.h"
#include "reports/json_text.h"

enum { RUN_EVENTS_MAX = 1000 };

static const char *const directions[] = {"connects", "->", "<-", "closes"};
static const char *const events[] = {"opened", "sent", "received", "closed"};

/* Each part is added to both forms, of which one is printed. */
struct answer {
    const struct mq_question *question;
    const struct mq_result *result;
    struct mq_buffer text;
    json_t *json;
};

void mq_why_put_command(struct mq_buffer *output, const char *subject, const char *message)
{
    const char *words[] = {subject, message};
    bool looks_like_option = subject[0] == '-' || (message && message[0] == '-');
    mq_buffer_add_text(output, looks_like_option ? "mqlab why --" : "mqlab why");
    for (size_t i = 0; i < MQ_COUNT(words) && words[i]; i++) {
        char *word = mq_say("%s", words[i]);
        mq_put_shell_word(output, word);
        free(word);
    }
}

/* Takes over the text. */
static json_t *json_of(char *text)
{
    json_t *json = json_string(text);
    free(text);
    return json;
}

static json_t *label_json(const struct answer *answer, uint32_t message)
{
    return message ? json_of(mq_say("%s", mq_message_label(answer->result->history, message).text))
                   : json_null();
}

static void add_symptom(struct answer *answer, const struct mq_symptom *symptom, size_t number,
                        json_t *symptoms)
{
    struct mq_buffer *text = &answer->text;
    json_t *example = label_json(answer, symptom->example);
    if (symptom->severity == MQ_REMARK) {
        mq_buffer_printf(text, "\n - %s\n   %s\n", symptom->headline, symptom->evidence);
    } else {
        mq_buffer_printf(text, "\n%zu. %s\n   %s\n", number, symptom->headline, symptom->evidence);
    }
    if (symptom->more) {
        mq_buffer_printf(text, "   The like happened in %s.\n",
                         mq_phrase_count(symptom->more, "more place").text);
    }
    if (symptom->example) {
        mq_buffer_add_text(text, "   Example: ");
        mq_why_put_command(text, answer->question->subject, json_string_value(example));
        mq_buffer_add_byte(text, '\n');
    }
    mq_buffer_printf(text, "   %s: %s\n",
                     symptom->severity == MQ_REMARK ? "If it matters" : "Usual cure",
                     symptom->cure);
    json_array_append_new(symptoms,
                          json_pack("{ss,ss,ss,ss,sI,so,ss,sI}", "kind", symptom->kind, "severity",
                                    mq_severity_names[symptom->severity], "headline",
                                    symptom->headline, "evidence", symptom->evidence, "messages",
                                    (json_int_t)symptom->count, "example", example, "cure",
                                    symptom->cure, "more", (json_int_t)symptom->more));
}

static void add_diagnosis(struct answer *answer)
{
    struct mq_diagnosis diagnosis;
    mq_diagnose(&diagnosis, answer->result);
    json_t *symptoms = json_array();
    mq_buffer_add_text(&answer->text, diagnosis.is_healthy
                                          ? "\nThe run was healthy: nothing went wrong.\n"
                                          : "\nWhat went wrong, worst first:\n");
    MQ_EACH(symptom, diagnosis.symptoms)
    {
        size_t at = (size_t)(symptom - diagnosis.symptoms.items);
        if (symptom->severity == MQ_REMARK && (!at || symptom[-1].severity != MQ_REMARK)) {
            mq_buffer_add_text(&answer->text, "\nAlso worth knowing:\n");
        }
        add_symptom(answer, symptom, at + 1, symptoms);
    }
    json_object_set_new(answer->json, "healthy", json_boolean(diagnosis.is_healthy));
    json_object_set_new(answer->json, "findings", symptoms);
    mq_diagnosis_fini(&diagnosis);
}

/* Takes over the story. */
static void add_story(struct answer *answer, struct mq_story *story)
{
    json_t *told = json_array();
    mq_story_put(story, "  ", &answer->text);
    MQ_EACH(event, story->events)
    {
        json_array_append_new(told, json_pack("{sf,ss}", "time_s", (double)event->time_ns / 1e9,
                                              "text", event->text));
    }
    json_object_set_new(answer->json, "events", told);
    json_object_set_new(answer->json, "events_left_out", json_integer((json_int_t)story->left_out));
    mq_story_fini(story);
}

static void add_life(struct answer *answer, uint32_t message)
{
    struct mq_story story;
    mq_story_of_message(&story, answer->result, message);
    json_t *label = label_json(answer, message);
    json_t *conclusions = json_array();
    MQ_EACH(conclusion, story.conclusions)
    {
        json_array_append_new(conclusions, json_string(*conclusion));
    }
    mq_buffer_printf(&answer->text, "\nThe life of %s:\n\n", json_string_value(label));
    json_object_update_new(answer->json, json_pack("{so,ss,so}", "message", label, "fate",
                                                   story.fate, "conclusions", conclusions));
    add_story(answer, &story);
}

static void add_trace(struct answer *answer, uint32_t message)
{
    const struct mq_history *history = answer->result->history;
    const char *gap = answer->question->trace_gap;
    json_t *frames = json_array();
    mq_buffer_add_text(&answer->text, "\nOn the wire (-> to the broker, <- from it):\n\n");
    MQ_EACH(frame, answer->question->trace->frames)
    {
        if (frame->message != message) {
            continue;
        }
        char *client = mq_say("%s", history->clients.items[frame->client].name);
        double time_s = (double)(frame->time_ns - history->zero_ns) / 1e9;
        if (answer->question->as_json) {
            json_array_append_new(frames, json_pack("{sf,ss,ss,ss,ss}", "time_s", time_s, "client",
                                                    client, "protocol", frame->protocol, "event",
                                                    events[frame->event], "frame", frame->text));
        } else {
            mq_buffer_printf(&answer->text, "  %11.6f s  %s %s %s\n", time_s, client,
                             directions[frame->event],
                             frame->text[0] ? frame->text : frame->protocol);
        }
        free(client);
    }
    if (gap) {
        mq_buffer_printf(&answer->text, "\n  %s\n", gap);
    }
    json_object_update_new(answer->json, json_pack("{so,ss?}", "wire", frames, "wire_gap", gap));
}

bool mq_why_answer(const struct mq_question *question, const struct mq_result *result,
                   struct mq_error *error)
{
    uint32_t message =
        question->message ? mq_message_find(result->history, question->message, error) : 0;
    if (question->message && !message) {
        return false;
    }
    char *name = mq_say("%s", result->scenario);
    struct answer answer = {
        .question = question,
        .result = result,
        .json = json_pack("{ss,ss,ss}", "scenario", name, "target", result->target, "verdict",
                          mq_verdict_names[result->verdict]),
    };
    mq_buffer_add_text(&answer.text, name);
    free(name);
    if (strcmp(result->target, "history") != 0) {
        mq_buffer_printf(&answer.text, " on %s, seed %llu", result->target,
                         (unsigned long long)result->seed);
        json_object_set_new(answer.json, "seed", json_integer((json_int_t)result->seed));
    }
    mq_buffer_printf(&answer.text, ": %s\n", mq_verdict_names[result->verdict]);
    if (message) {
        add_life(&answer, message);
    } else {
        add_diagnosis(&answer);
    }
    if (!message && question->wants_story) {
        struct mq_story story;
        mq_story_of_run(&story, result, RUN_EVENTS_MAX);
        mq_buffer_add_text(&answer.text, "\nThe run, step by step:\n\n");
        add_story(&answer, &story);
    }
    if (question->trace) {
        add_trace(&answer, message);
    }
    if (question->as_json) {
        answer.text.size = 0;
        mq_json_put(json_incref(answer.json), &answer.text);
    }
    fputs(mq_buffer_text(&answer.text), stdout);
    json_decref(answer.json);
    mq_buffer_fini(&answer.text);
    return true;
}
