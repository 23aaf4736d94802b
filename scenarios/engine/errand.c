#include "scenarios/engine/errand.h"

static void leave_if_done(struct mq_errand *errand)
{
    if (!errand->recorder.calls.count) {
        mq_recorder_disconnect(&errand->recorder, NULL);
    }
}

static void end(struct mq_errand *errand, const char *failure)
{
    mq_errand_stop(errand);
    if (errand->ended) {
        errand->ended(errand, failure);
    }
}

static void on_connected(void *context, struct mq_slice server_name)
{
    struct mq_errand *errand = context;
    (void)server_name;
    if (errand->begin) {
        errand->begin(errand);
    }
    leave_if_done(errand);
}

static void on_answered(void *context, const struct mq_call *call)
{
    if (call->kind == MQ_CALL_DISCONNECT) {
        end(context, NULL);
    } else {
        leave_if_done(context);
    }
}

static void on_closed(void *context, const char *reason, const struct mq_call *refused,
                      enum mq_parting parting)
{
    (void)refused;
    (void)parting;
    end(context, reason);
}

void mq_errand_start(struct mq_errand *errand, const struct mq_actor *actor, uint32_t store)
{
    /* It subscribes to nothing, so nothing can be delivered. */
    static const struct mq_recorder_handler handler = {
        .connected = on_connected, .answered = on_answered, .closed = on_closed};
    struct mq_run *run = errand->run;
    errand->recorder = (struct mq_recorder){.recording = &run->recording,
                                            .env = run->env,
                                            .handler = &handler,
                                            .context = errand,
                                            .client_row = run->scenario->client_count + 1,
                                            .identity = actor->recorder.identity};
    uint32_t broker = run->stores[store].server;
    struct mq_client_options options = mq_actor_options(actor, broker);
    options.heartbeat_ns = options.patience_ns = 5 * options.heartbeat_ns;
    mq_recorder_connect(&errand->recorder, broker, store, options);
}

void mq_errand_stop(struct mq_errand *errand)
{
    if (errand->recorder.client) {
        mq_recorder_close(&errand->recorder);
    }
}
