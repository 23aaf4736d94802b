/* What a report must say about a workload for its figures to be read rightly. */
#include <inttypes.h>
#include <math.h>

#include "broker/base/units.h"
#include "conformance/client/stamp.h"
#include "scenarios/engine/workload.h"

void mq_workload_note(struct mq_scenario *scenario, char *note)
{
    mq_text_make_printable(note);
    MQ_PUSH(scenario->notes) = mq_document_keep(&scenario->document, note);
}

static void explain_phases(struct mq_scenario *scenario, const struct mq_workload *workload)
{
    if (workload->duration_ns) {
        mq_workload_note(
            scenario, mq_format("duration scales every phase of the workload, from %s in all to %s",
                                mq_show_duration(workload->written_ns).text,
                                mq_show_duration(workload->duration_ns).text));
    }
    if (workload->warmup_ns) {
        mq_workload_note(scenario,
                         mq_format("warmupDurationMinutes: the first %s are left out of rates and "
                                   "latencies, but are counted, checked and plotted over time",
                                   mq_show_duration(workload->warmup_ns).text));
    }
    if (workload->backlog_ns) {
        mq_workload_note(
            scenario,
            mq_format(
                "consumerBacklogSizeGB: the consumers leave for the %s that %s takes at "
                "producerRate. The last %s count from their return, not from their catching up",
                mq_show_duration(workload->backlog_ns).text,
                mq_show_size((uint64_t)workload->backlog_bytes).text,
                mq_show_duration(workload->test_ns).text));
    }
    if (workload->drain_share < 1) {
        mq_workload_note(scenario,
                         mq_format("backlogDrainRatio does not apply: a run always drains to the "
                                   "end, so that it can check every message"));
    }
}

static void explain_traffic(struct mq_scenario *scenario, const struct mq_workload *workload)
{
    if (isinf(workload->rate)) {
        mq_workload_note(
            scenario,
            mq_format("producerRate %.0f asks for the maximum: the producers send as fast as the "
                      "broker confirms, whether or not the consumers keep up",
                      workload->asked_rate));
    }
    if (workload->partitions > 1) {
        mq_workload_note(scenario,
                         mq_format("partitionsPerTopic: %" PRId64 " does not apply: a topic is one "
                                   "destination here, which consumers share message by message",
                                   workload->partitions));
    }
    if (workload->keying != MQ_NO_KEY) {
        mq_workload_note(scenario,
                         mq_format("keyDistributor: each message joins one of %s message groups at "
                                   "random%s",
                                   mq_show_count(MQ_WORKLOAD_KEYS).text,
                                   workload->keying == MQ_KEY_ROUND_ROBIN ? ", not in turn" : ""));
    }
    if (!workload->subscriptions) {
        mq_workload_note(scenario, mq_format("subscriptionsPerTopic is 0: there are no consumers, "
                                             "and the broker need not keep anything"));
    }
    if (workload->size_bytes < MQ_STAMP_BYTES) {
        mq_workload_note(scenario,
                         mq_format("messageSize is raised to the %d bytes that identify a message",
                                   MQ_STAMP_BYTES));
    }
}

static void explain_payload(struct mq_scenario *scenario, const struct mq_workload *workload)
{
    if (workload->randomized && workload->pool_size > 1) {
        mq_workload_note(scenario,
                         mq_format("randomizedPayloadPoolSize does not apply: all messages "
                                   "carry the same randomized payload"));
    }
    if (workload->randomized && workload->payload_file[0]) {
        mq_workload_note(
            scenario, mq_format("payloadFile does not apply, since useRandomizedPayloads is on"));
    }
    if (!workload->randomized && (workload->random_share > 0 || workload->pool_size)) {
        mq_workload_note(scenario,
                         mq_format("randomBytesRatio and randomizedPayloadPoolSize do not "
                                   "apply, since useRandomizedPayloads is off"));
    }
}

void mq_workload_explain(struct mq_scenario *scenario, const struct mq_workload *workload)
{
    explain_phases(scenario, workload);
    explain_traffic(scenario, workload);
    explain_payload(scenario, workload);
}

void mq_workload_note_shortfall(const struct mq_scenario *scenario, struct mq_result *result)
{
    if (!scenario->workload_ns || result->trouble) {
        return;
    }
    double due = 0;
    MQ_EACH(client, scenario->clients)
    {
        due += mq_send_plan_expected_count(&client->send);
    }
    struct mq_clients producers = scenario->teams.items[0].rows;
    uint64_t sent = mq_figures_sum(&result->figures, producers).sent;
    if (isfinite(due) && (double)sent + 1 < due) {
        MQ_PUSH(result->notes) =
            mq_format("producerRate was not reached: in the time given, the producers sent %s of "
                      "about %s messages",
                      mq_show_count(sent).text, mq_show_count((uint64_t)due).text);
    }
}
