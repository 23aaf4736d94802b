/* The part of a run's story that a lesson tells. */
#include <stdio.h>

#include "conformance/explain/diagnosis.h"
#include "reports/course.h"
#include "reports/summary.h"

enum { EVENTS_MAX = 60, EVENTS_OF_A_LARGE_RUN = 8, TEAMS_MAX = 10, SYMPTOMS_MAX = 3 };

static void add_totals(struct mq_story *story, const struct mq_result *result)
{
    struct mq_summary summary;
    mq_summary_init(&summary, result);
    for (size_t i = 0; i < MQ_MIN(summary.teams.count, TEAMS_MAX); i++) {
        const struct mq_team_summary *team = &summary.teams.items[i];
        if (team->counts.sent) {
            MQ_PUSH(story->conclusions) =
                mq_format("In all, %s sent %s.", team->name, mq_show_count(team->counts.sent).text);
        }
        if (team->latencies.count) {
            MQ_PUSH(story->conclusions) = mq_format(
                "In all, %s received %s. Half of them waited at most %s, and the slowest %s.",
                team->name, mq_show_count(team->counts.received).text,
                mq_show_duration(team->latency.p50_ns).text,
                mq_show_duration(team->latency.max_ns).text);
        }
    }
    mq_summary_fini(&summary);
}

static void add_symptoms(struct mq_story *story, const struct mq_result *result)
{
    struct mq_diagnosis diagnosis;
    size_t told = 0;
    mq_diagnose(&diagnosis, result);
    MQ_EACH(symptom, diagnosis.symptoms)
    {
        /* A lesson has its own words for a claim or a guarantee that fails. */
        if (symptom->severity != MQ_FAILURE && told++ < SYMPTOMS_MAX) {
            MQ_PUSH(story->conclusions) = mq_format("%s %s", symptom->headline, symptom->evidence);
        }
    }
    mq_diagnosis_fini(&diagnosis);
}

void mq_course_story(struct mq_story *story, const struct mq_result *result)
{
    mq_story_of_run(story, result, EVENTS_MAX);
    if (story->left_out) {
        mq_story_fini(story);
        mq_story_of_run(story, result, EVENTS_OF_A_LARGE_RUN);
        add_totals(story, result);
        add_symptoms(story, result);
    }
}

char *mq_course_legend(const struct mq_result *result)
{
    const struct mq_history *history = result->history;
    if (history->sends.count < 2) {
        return mq_format("Nobody sent a message.");
    }
    return mq_format("From the record of the run. %s is the first message that %s sent.",
                     mq_message_label(history, 1).text,
                     history->clients.items[mq_history_sender_of(history, 1)].name);
}

struct mq_shown mq_course_show_time(const struct mq_story_event *event)
{
    struct mq_shown shown = {"before"};
    if (event->time_ns >= 0) {
        snprintf(shown.text, sizeof shown.text, "%.3f s", (double)event->time_ns / 1e9);
    }
    return shown;
}
