/* result.json. docs/results.md lists the keys. */
#include <inttypes.h>

#include "reports/json_text.h"
#include "reports/reports.h"

static double seconds(int64_t time_ns)
{
    return (double)time_ns / 1e9;
}

static json_t *count(uint64_t number)
{
    return json_integer((json_int_t)number);
}

static json_t *check_json(const struct mq_result *result, enum mq_check check)
{
    const struct mq_finding *finding = &result->judgement.findings[check];
    json_t *object = json_pack("{ss,ss,so,so}", "verdict", mq_verdict_names[finding->verdict],
                               "promise", mq_check_promises[check], "examined",
                               count(finding->examined), "violations", count(finding->violations));
    if (finding->violations) {
        json_t *witness = json_array();
        json_t *messages = json_array();
        MQ_EACH(step, finding->witness)
        {
            json_array_append_new(witness, json_pack("{sf,ss,ss}", "time_s", seconds(step->time_ns),
                                                     "client", step->client, "event", step->text));
        }
        MQ_EACH(send, finding->messages)
        {
            json_array_append_new(messages,
                                  json_string(mq_message_label(result->history, *send).text));
        }
        json_object_update_new(
            object, json_pack("{sb,ss,so,so}", "meant", result->meant_to_fail[check], "happened",
                              finding->happened, "witness", witness, "messages", messages));
    }
    return object;
}

static json_t *team_json(const struct mq_result *result, const struct mq_team_summary *team)
{
    const struct mq_client_figures *counts = &team->counts;
    json_t *object =
        json_pack("{so,so,so,so,so,so,so,so,so,so,so,sf,sf}", "count", count(team->clients.count),
                  "sent", count(counts->sent), "confirmed", count(counts->confirmed), "resent",
                  count(counts->resent), "refused", count(counts->refused), "rolled_back",
                  count(counts->rolled_back), "received", count(counts->received), "redelivered",
                  count(counts->redelivered), "rejected", count(counts->rejected), "timeouts",
                  count(counts->timeouts), "reconnects", count(counts->reconnects), "per_s",
                  team->received_per_s, "confirmed_per_s", team->sent_per_s);
    if (!team->latencies.count) {
        return object;
    }
    const struct mq_latency_summary *latency = &team->latency;
    json_object_set_new(
        object, "latency_us",
        json_pack("{sf,sf,sf,sf,sf,sf,sf}", "min", (double)team->latencies.items[0] / 1e3, "mean",
                  (double)latency->mean_ns / 1e3, "p50", (double)latency->p50_ns / 1e3, "p90",
                  (double)latency->p90_ns / 1e3, "p99", (double)latency->p99_ns / 1e3, "p999",
                  (double)latency->p999_ns / 1e3, "max", (double)latency->max_ns / 1e3));
    json_t *shares = json_array();
    for (uint32_t i = 0; i < team->clients.count; i++) {
        json_array_append_new(shares,
                              count(result->figures.counts[team->clients.first + i].received));
    }
    json_object_set_new(object, "received_by_instance", shares);
    return object;
}

static json_t *destinations_json(const struct mq_result *result)
{
    json_t *destinations = json_object();
    MQ_EACH_ROW(row, result->history->destinations)
    {
        const struct mq_past_destination *destination = &result->history->destinations.items[row];
        const struct mq_backlog_curve *curve = &result->backlogs[row];
        int64_t at_ns = 0;
        uint64_t peak = mq_backlog_peak(curve, MQ_ALWAYS, &at_ns);
        if (destination->kind != MQ_ADDRESS_TEMPORARY &&
            (peak || result->index.sent_to[row].count)) {
            json_object_set_new(destinations, destination->name,
                                json_pack("{so,sf,so}", "peak_backlog", count(peak), "peak_at_s",
                                          seconds(at_ns), "left", count(curve->left)));
        }
    }
    return destinations;
}

static json_t *faults_json(const struct mq_result *result, bool skipped)
{
    json_t *faults = json_array();
    MQ_EACH(fault, result->faults)
    {
        if (fault->skipped == skipped) {
            json_t *length = fault->until_ns == MQ_NEVER
                                 ? json_null()
                                 : json_real(seconds(fault->until_ns - fault->at_ns));
            json_array_append_new(
                faults, json_pack("{ss,ss,sf,so,ss*,ss*}", "fault", fault->kind, "of",
                                  fault->victim, "at_s", seconds(fault->at_ns), "for_s", length,
                                  "remark", fault->remark, "when", fault->moment));
        }
    }
    return faults;
}

static json_t *counts_json(const char *const *keys, const uint64_t *counts, size_t key_count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < key_count; i++) {
        json_object_set_new(object, keys[i], count(counts[i]));
    }
    return object;
}

void mq_report_json(const struct mq_summary *summary, struct mq_buffer *output)
{
    const struct mq_result *result = summary->result;
    json_t *checks = json_object();
    json_t *clients = json_object();
    json_t *expectations = json_array();
    json_t *notes = json_array();
    for (int check = 0; check < MQ_CHECKS; check++) {
        json_object_set_new(checks, mq_check_names[check], check_json(result, check));
    }
    MQ_EACH(team, summary->teams)
    {
        json_object_set_new(clients, team->name, team_json(result, team));
    }
    MQ_EACH(expectation, result->expectations)
    {
        json_array_append_new(expectations,
                              json_pack("{ss,ss,ss}", "verdict",
                                        mq_verdict_names[expectation->verdict], "expected",
                                        expectation->expected, "observed", expectation->observed));
    }
    MQ_EACH(note, result->notes)
    {
        json_array_append_new(notes, json_string(*note));
    }
    json_t *root = json_pack(
        "{ss,ss,so,ss,ss,so,sf,so,so,so,so,so,so,so,so,so}", "scenario", result->scenario, "target",
        result->target, "seed", count(result->seed), "verdict", mq_verdict_names[result->verdict],
        "summary", summary->headline, "trace_hash", json_sprintf("%016" PRIx64, result->trace_hash),
        "duration_s", seconds(result->duration_ns), "checks", checks, "expectations", expectations,
        "clients", clients, "destinations", destinations_json(result), "allowed",
        counts_json(mq_allowance_keys, result->judgement.allowed, MQ_ALLOWANCES), "witnessed",
        counts_json(mq_situation_names, result->situations, MQ_SITUATIONS), "faults",
        faults_json(result, false), "skipped_faults", faults_json(result, true), "notes", notes);
    mq_json_put(root, output);
}
