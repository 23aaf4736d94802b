/* The native stage, set up for somebody else's broker. */
#include "broker/native/socket.h"
#include "cli/native_stage.h"

static void amend(struct mq_stage *base, struct mq_result *result)
{
    struct mq_native_stage *stage = MQ_OWNER(base, struct mq_native_stage, stage);
    if (stage->outages) {
        mq_operator_amend(stage->outages, stage->scenario, result);
    }
    for (uint32_t broker = 0; broker < stage->scenario->brokers.count; broker++) {
        if (mq_native_stage_is_joined(stage->scenario, broker)) {
            MQ_PUSH(result->notes) =
                mq_format("The broker at the URL stood for all the scenario's, "
                          "so the run says nothing of standbys or links.");
            return;
        }
    }
}

/* The first URL that asks for TLS gives the certificates for all. */
static bool resolve(struct mq_target_choice *choice, struct mq_tls **tls, struct mq_error *error)
{
    for (struct mq_url *url = choice->urls; url < choice->urls + choice->url_count; url++) {
        char room[sizeof url->query];
        struct mq_tls_files files;
        if (!mq_url_tls_files(url, room, &files, error) ||
            !mq_socket_resolve(&url->endpoint, error)) {
            return false;
        }
        *tls = url->endpoint.tls && !*tls ? mq_tls_new(&files, false, error) : *tls;
        if (url->endpoint.tls && !*tls) {
            return false;
        }
    }
    return true;
}

struct mq_stage *mq_url_stage_new(const struct mq_scenario *scenario,
                                  const struct mq_target_choice *choice, const char *folder,
                                  struct mq_error *error)
{
    struct mq_target_choice resolved = *choice;
    struct mq_tls *tls = NULL;
    struct mq_native_stage *stage =
        resolve(&resolved, &tls, error) ? mq_native_stage_make(scenario, error) : NULL;
    if (!stage) {
        mq_tls_free(tls);
        return NULL;
    }
    stage->native.tls = tls;
    struct mq_target *target = &stage->stage.target;
    target->name = stage->shown_url = mq_target_choice_show(choice);
    target->is_foreign = true;
    /* Its clock is not ours, and ActiveMQ's scheduler works in half seconds. It also dispatches on
     * other threads than it answers on, so an answer can overtake a delivery. */
    target->clock_error_ns = MQ_SECOND;
    target->quiet_ns = MQ_SECOND;
    for (size_t i = 0; i < scenario->brokers.count; i++) {
        for (size_t protocol = 0; protocol < MQ_PROTOCOL_COUNT; protocol++) {
            target->urls[i][protocol] = resolved.urls[0];
        }
        for (size_t j = 1; j < resolved.url_count; j++) {
            target->urls[i][resolved.urls[j].protocol] = resolved.urls[j];
        }
    }
    if (choice->commands[MQ_COMMAND_START] || choice->commands[MQ_COMMAND_PAUSE]) {
        stage->outages = mq_operator_new(&stage->native, target, choice->commands, folder,
                                         mq_native_stage_stop_if_all_gone);
    }
    stage->stage.amend = amend;
    return &stage->stage;
}
