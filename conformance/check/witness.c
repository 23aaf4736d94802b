/* Puts rows of the history into words. */
#include <stdarg.h>
#include <stdio.h>

#include "conformance/check/checkers.h"

enum { MESSAGES_MAX = 20 };

struct mq_label mq_message_label(const struct mq_history *history, uint32_t send)
{
    struct mq_label label = {"a message that nobody sent"};
    const char *name = mq_names_of(&history->send_names, history->sends.items[send].message);
    if (send && !history->sends.items[send].sequence && name) {
        snprintf(label.text, sizeof label.text, "%.100s", name);
        mq_text_make_printable(label.text);
    } else if (send) {
        snprintf(label.text, sizeof label.text, "%.100s#%u",
                 history->clients.items[mq_history_sender_of(history, send)].name,
                 history->sends.items[send].sequence);
    }
    return label;
}

const char *mq_receiver_name(const struct mq_index *index, uint32_t subscription)
{
    return index->history->clients
        .items[mq_history_connection_of(index->history, subscription)->client]
        .name;
}

struct mq_proof mq_violation(struct mq_judgement *judgement, enum mq_check check, uint32_t send,
                             const char *happened, ...)
{
    struct mq_finding *finding = &judgement->findings[check];
    if (send && finding->messages.count < MESSAGES_MAX) {
        MQ_PUSH(finding->messages) = send;
    }
    if (finding->violations++) {
        return (struct mq_proof){judgement->index, NULL};
    }
    va_list arguments;
    va_start(arguments, happened);
    finding->happened = mq_format_list(happened, arguments);
    va_end(arguments);
    return (struct mq_proof){judgement->index, finding};
}

/* Takes over `text`. */
static void add_step(struct mq_proof proof, enum mq_step_kind kind, int64_t time_ns,
                     const char *client, char *text)
{
    struct mq_step step = {kind, time_ns - proof.index->history->zero_ns,
                           proof.finding->witness.count, client, text};
    MQ_EACH(known, proof.finding->witness)
    {
        if (known->time_ns == step.time_ns && known->client == client &&
            strcmp(known->text, text) == 0) {
            free(text);
            return;
        }
    }
    MQ_PUSH(proof.finding->witness) = step;
}

void mq_prove_send(struct mq_proof proof, uint32_t send)
{
    if (!proof.finding || !send) {
        return;
    }
    const struct mq_history *history = proof.index->history;
    const struct mq_past_send *past = mq_index_send(proof.index, send);
    const char *client = history->clients.items[mq_history_sender_of(history, send)].name;
    struct mq_label label = mq_message_label(history, send);
    char group[32] = "";
    if (past->group) {
        snprintf(group, sizeof group, ", %sgroup %u", past->closes_group ? "closing " : "",
                 past->group);
    }
    add_step(proof, MQ_STEP_OF_CLIENT, past->started_ns, client,
             mq_format("%s %s to %s (%s%s%s)", past->message == send ? "sent" : "resent",
                       label.text, mq_index_destination(proof.index, past->destination)->name,
                       past->persistent ? "persistent" : "not persistent", group,
                       past->transaction ? ", in a transaction" : ""));
    if (past->outcome == MQ_OK || past->outcome == MQ_FAILED) {
        const char *answer = past->outcome == MQ_OK
                                 ? (past->transaction ? "committed" : "confirmed")
                                 : (past->transaction ? "rolled back" : "refused");
        add_step(proof, MQ_STEP_OF_CLIENT, past->answered_ns, client,
                 mq_format("learned that %s was %s", label.text, answer));
    }
    int64_t expires_ns = mq_index_earliest_expiry_ns(proof.index, send);
    if (expires_ns <= history->ended_ns) {
        add_step(proof, MQ_STEP_OF_CLIENT, expires_ns, client, mq_format("%s expired", label.text));
    }
}

void mq_prove_delivery(struct mq_proof proof, uint32_t delivery)
{
    if (!proof.finding || !delivery) {
        return;
    }
    const struct mq_past_delivery *past = mq_index_delivery(proof.index, delivery);
    const struct mq_past_subscription *subscription =
        mq_index_subscription(proof.index, past->subscription);
    const char *client = mq_receiver_name(proof.index, past->subscription);
    struct mq_label label = mq_message_label(proof.index->history, past->send);
    add_step(proof, subscription->sweeps ? MQ_STEP_OF_SWEEP : MQ_STEP_OF_CLIENT, past->received_ns,
             client,
             mq_format("%s %s %s %s%s", subscription->sweeps ? "found" : "received", label.text,
                       subscription->sweeps ? "still in" : "from",
                       mq_index_destination(proof.index, subscription->destination)->name,
                       past->redelivered ? ", marked as redelivered" : ""));
    if (past->settlement == MQ_KEPT || subscription->sweeps) {
        return;
    }
    const char *act = past->settlement == MQ_ACKED ? "acknowledged" : "rejected";
    add_step(proof, MQ_STEP_OF_CLIENT, past->settled_ns, client,
             mq_format("%s %s%s", act, label.text, past->transaction ? " in a transaction" : ""));
    if (past->outcome == MQ_OK || past->outcome == MQ_FAILED) {
        add_step(proof, MQ_STEP_OF_CLIENT, past->answered_ns, client,
                 mq_format("learned that %s %s %s", label.text,
                           past->outcome == MQ_OK ? "is" : "is not", act));
    }
}

void mq_prove_subscription(struct mq_proof proof, uint32_t subscription)
{
    if (!proof.finding) {
        return;
    }
    const struct mq_past_subscription *past = mq_index_subscription(proof.index, subscription);
    add_step(proof, MQ_STEP_OF_CLIENT,
             past->confirmed_ns != MQ_NEVER ? past->confirmed_ns : past->started_ns,
             mq_receiver_name(proof.index, subscription),
             mq_format("subscribed to %s%s%s%s%s",
                       mq_index_destination(proof.index, past->destination)->name,
                       past->durable ? ", durably" : "", past->exclusive ? ", exclusively" : "",
                       past->selector ? ", with the selector " : "",
                       past->selector ? past->selector : ""));
}

void mq_prove_alive(struct mq_proof proof, uint32_t subscription)
{
    if (proof.finding) {
        add_step(
            proof, MQ_STEP_OF_CLIENT, mq_index_alive_until(proof.index, subscription),
            mq_receiver_name(proof.index, subscription),
            mq_format("was still subscribed: the broker answered a request that it made then"));
    }
}

void mq_prove_outage(struct mq_proof proof, const struct mq_past_outage *outage)
{
    if (proof.finding && outage) {
        add_step(proof, MQ_STEP_OUTAGE, outage->started_ns, "broker", mq_format("went down"));
    }
    if (proof.finding && outage && outage->ended_ns != MQ_NEVER) {
        add_step(proof, MQ_STEP_OUTAGE, outage->ended_ns, "broker", mq_format("was back"));
    }
}

void mq_prove_absent(struct mq_proof proof, uint32_t destination)
{
    if (proof.finding) {
        add_step(proof, MQ_STEP_ABSENCE, proof.index->history->ended_ns, "the harness",
                 mq_format("found it neither waiting on %s nor among the dead letters",
                           mq_index_destination(proof.index, destination)->name));
    }
}
