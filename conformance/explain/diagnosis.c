#include "conformance/explain/examination.h"

/* A run with a thousand queues may have one thing wrong with each. */
enum { OF_ONE_KIND_MAX = 3 };

const char *const mq_severity_names[] = {"failure", "problem", "remark"};

static const struct {
    const char *kind, *cure;
} ailments[MQ_AILMENTS] = {
    [MQ_AILS_BROKER_DEATH] = {"broker_death", "Read the end of broker.log."},
    [MQ_AILS_CHECK] = {"failed_check",
                       "Unless a setting gave the guarantee up, the broker is at fault, and the "
                       "example's story is the proof."},
    [MQ_AILS_EXPECTATION] = {"failed_expectation",
                             "Deal with the causes listed here, or expect less."},
    [MQ_AILS_INCONCLUSIVE] = {"inconclusive",
                              "Remove the cause and run again, before trusting what is missing."},
    [MQ_AILS_LOST_UNSYNCED] = {"lost_unsynced",
                               "Have the broker sync before it confirms: `sync: always`."},
    [MQ_AILS_LOST_NOT_PERSISTENT] = {"lost_not_persistent",
                                     "Send what must survive with `persistent: true`."},
    [MQ_AILS_ACKED_EARLY] = {"acked_early",
                             "Acknowledge after the work: `ack: individual` or `transacted`."},
    [MQ_AILS_UNCONFIRMED] = {"unconfirmed", "Ask for confirms, and send again what has none: "
                                            "`confirm: true` with `in_doubt: resend`."},
    [MQ_AILS_STOPPED_SUBSCRIBER] = {"stopped_subscriber",
                                    "Bring the subscriber back or delete its subscription; a time "
                                    "to live or a limit bounds what piles up for it."},
    [MQ_AILS_REFUSED] = {"refused", "Drain the destination faster, raise its limit, or have its "
                                    "senders slow down and try again."},
    [MQ_AILS_UNCLAIMED_REPLIES] = {"unclaimed_replies",
                                   "Give each requester its own temporary queue and a timeout "
                                   "longer than the service takes, and let replies expire."},
    [MQ_AILS_REQUEST_TIMEOUTS] = {"request_timeouts", "Find out where the example stopped. Add "
                                                      "repliers, or allow a longer `timeout`."},
    [MQ_AILS_NO_SELECTOR] = {"no_selector_matched",
                             "Compare the selectors with the properties, by name, type and case, "
                             "or add a receiver for the rest."},
    [MQ_AILS_NO_SUBSCRIBER] = {"nobody_subscribed",
                               "Check the destination's name and start a receiver. On a topic, "
                               "subscribe first, with `durable: true`."},
    [MQ_AILS_LEFT_WAITING] = {"left_waiting", "Keep a receiver running until the queue is empty."},
    [MQ_AILS_POISON] = {"poison", "Fix or discard what fails. Keep `max_deliveries` low, and have "
                                  "somebody read the dead letters."},
    [MQ_AILS_HOARDING] = {"hoarding", "Lower the `prefetch`; for long jobs, to 1."},
    [MQ_AILS_HOT_GROUP] = {"hot_group", "Group by a finer key, or make that group's work faster. "
                                        "More receivers will not help."},
    [MQ_AILS_OVERLOAD] = {"overload", "Add receivers where they can share the work, make the work "
                                      "faster, or send less. `mqlab plan` finds how much."},
    [MQ_AILS_SMALL_PREFETCH] = {"small_prefetch", "Raise the `prefetch`, so that the next message "
                                                  "is there when the last is done."},
    [MQ_AILS_BACK_PRESSURE] = {"back_pressure",
                               "Drain the destination faster or raise its limit. If it is not "
                               "full, look at the disk, the link and the sender's `window`."},
    [MQ_AILS_EXPIRED] = {"expired", "Receive sooner, or allow a longer `expires`."},
    [MQ_AILS_OUTAGE] = {"outage", "A standby shortens an outage."},
    [MQ_AILS_RECEIVERS_AWAY] = {"receivers_away", "Keep at least one receiver running."},
    [MQ_AILS_STALL] = {"stall", "Look for a fault on the way, a hung receiver that held the "
                                "message, or a message ahead of it that was being retried."},
    [MQ_AILS_MISSED] = {"missed", "Subscribe with `durable: true` if gaps matter."},
    [MQ_AILS_REPEATS] = {"repeats", "Make the work safe to repeat, or commit it together with the "
                                    "acknowledgement."},
    [MQ_AILS_ROLLED_BACK] = {"rolled_back", "Send them again, if they are still wanted."},
    [MQ_AILS_UNSEEN] = {"unseen", "Drain the queues before the history ends, and say so in it "
                                  "with `\"swept\": true`."},
};

void mq_examination_add(struct mq_examination *examination, enum mq_ailment ailment,
                        enum mq_severity severity, struct mq_cases cases, char *headline,
                        char *evidence)
{
    struct mq_symptom symptom = {
        .kind = ailments[ailment].kind,
        .severity = severity,
        .count = cases.count,
        .example = cases.example,
        .cure = ailments[ailment].cure,
        .rank = ailment,
        .order = examination->diagnosis->symptoms.count,
    };
    symptom.headline = headline;
    symptom.evidence = evidence;
    MQ_PUSH(examination->diagnosis->symptoms) = symptom;
}

bool mq_fault_strikes(const struct mq_fault_result *fault, const char *client)
{
    struct mq_slice rest = mq_slice_of(client);
    return mq_slice_take(&rest, mq_slice_of(fault->victim)) && (!rest.size || rest.data[0] == '.');
}

/* A wait that broke an expectation is no longer something that the system coped with. */
static void blame_slowest(struct mq_examination *examination)
{
    MQ_EACH(symptom, examination->diagnosis->symptoms)
    {
        if (symptom->example == examination->slowest && symptom->severity == MQ_REMARK) {
            symptom->severity = MQ_PROBLEM;
        }
    }
}

static void examine_verdict(struct mq_examination *examination)
{
    const struct mq_result *result = examination->facts->result;
    if (result->broker_death) {
        mq_examination_add(examination, MQ_AILS_BROKER_DEATH, MQ_FAILURE, (struct mq_cases){0},
                           mq_say("A broker died."),
                           mq_say("The run ended because %s", result->broker_death));
    }
    for (int check = 0; check < MQ_CHECKS; check++) {
        const struct mq_finding *finding = &result->judgement.findings[check];
        struct mq_cases cases = {finding->violations,
                                 finding->messages.count ? finding->messages.items[0] : 0};
        if (finding->violations) {
            mq_examination_add(
                examination, MQ_AILS_CHECK, MQ_FAILURE, cases,
                mq_say("The guarantee of %s broke in %s%s.", mq_check_names[check],
                       mq_phrase_count(cases.count, "case").text,
                       result->meant_to_fail[check] ? ", as the scenario sets out to show" : ""),
                mq_say("Promised: %s Happened: %s", mq_check_promises[check], finding->happened));
        }
    }
    MQ_EACH(expectation, result->expectations)
    {
        bool is_about_time =
            strstr(expectation->expected, "latency") || strstr(expectation->expected, "backlog");
        if (expectation->verdict == MQ_FAIL && is_about_time && examination->slowest) {
            blame_slowest(examination);
        }
        if (expectation->verdict == MQ_FAIL) {
            mq_examination_add(
                examination, MQ_AILS_EXPECTATION, MQ_FAILURE,
                (struct mq_cases){0, is_about_time ? examination->slowest : 0},
                mq_say("An expectation was not met: %s.", expectation->expected),
                mq_say("Observed: %s.%s", expectation->observed,
                       is_about_time && examination->slowest
                           ? " The example is the message that waited longest in the whole run."
                           : ""));
        } else if (expectation->verdict == MQ_INCONCLUSIVE && !result->trouble) {
            mq_examination_add(examination, MQ_AILS_INCONCLUSIVE, MQ_PROBLEM, (struct mq_cases){0},
                               mq_say("An expectation was not judged: %s.", expectation->expected),
                               mq_say("Observed: %s.", expectation->observed));
        }
    }
    if (result->trouble) {
        mq_examination_add(examination, MQ_AILS_INCONCLUSIVE, MQ_PROBLEM, (struct mq_cases){0},
                           mq_say("The run came to no conclusion."),
                           mq_say("The reason given: %s", result->trouble));
    }
}

static void examine_outages(struct mq_examination *examination)
{
    const struct mq_facts *facts = examination->facts;
    if (facts->outages.count) {
        mq_examination_add(
            examination, MQ_AILS_OUTAGE, MQ_REMARK, (struct mq_cases){0},
            mq_say("A broker went down, or was replaced, %s.",
                   mq_phrase_times(facts->outages.count).text),
            mq_say("The first time was at %s.", MQ_AT(facts, facts->outages.items[0].from_ns)));
    }
}

static int compare_symptoms(const void *left, const void *right)
{
    const struct mq_symptom *a = left;
    const struct mq_symptom *b = right;
    return a->severity != b->severity ? MQ_COMPARE(a->severity, b->severity)
           : a->rank != b->rank       ? MQ_COMPARE(a->rank, b->rank)
           : a->count != b->count     ? MQ_COMPARE(b->count, a->count)
                                      : MQ_COMPARE(a->order, b->order);
}

static void keep_the_worst(struct mq_diagnosis *diagnosis)
{
    MQ_SORT(diagnosis->symptoms, compare_symptoms);
    size_t of_kind[MQ_AILMENTS] = {0};
    size_t last_of_kind[MQ_AILMENTS] = {0};
    size_t count = 0;
    MQ_EACH(symptom, diagnosis->symptoms)
    {
        if (symptom->severity == MQ_FAILURE || of_kind[symptom->rank]++ < OF_ONE_KIND_MAX) {
            last_of_kind[symptom->rank] = count;
            diagnosis->symptoms.items[count++] = *symptom;
        } else {
            diagnosis->symptoms.items[last_of_kind[symptom->rank]].more++;
            free(symptom->headline);
            free(symptom->evidence);
        }
    }
    diagnosis->symptoms.count = count;
    diagnosis->is_healthy = !count || diagnosis->symptoms.items[0].severity == MQ_REMARK;
}

void mq_diagnose(struct mq_diagnosis *diagnosis, const struct mq_result *result)
{
    struct mq_facts facts;
    mq_facts_init(&facts, result);
    *diagnosis = (struct mq_diagnosis){0};
    struct mq_examination examination = {diagnosis, &facts, 0};
    mq_examine_fates(&examination);
    mq_examine_requests(&examination);
    mq_examine_subscribers(&examination);
    mq_examine_waits(&examination);
    mq_examine_senders(&examination);
    examine_outages(&examination);
    examine_verdict(&examination);
    keep_the_worst(diagnosis);
    mq_facts_fini(&facts);
}

void mq_diagnosis_fini(struct mq_diagnosis *diagnosis)
{
    MQ_EACH(symptom, diagnosis->symptoms)
    {
        free(symptom->headline);
        free(symptom->evidence);
    }
    MQ_RELEASE(diagnosis->symptoms);
}
