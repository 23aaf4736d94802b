/* What one broker says to another over a link, as a script. Its seeds are a real neighbour's. */
#include "tests/fuzz/script.h"

static void run(struct mq_slice input)
{
    script_try(MQ_PROTOCOL_OPENWIRE, input);
}

static void ignore_stop(void *context, const char *failure)
{
    (void)context;
    (void)failure;
}

/* The link is the first pipe, and becomes line d. */
static void note(struct rig *rig, unsigned pipe, enum rig_event event, struct mq_slice bytes)
{
    if (pipe == 0 && event == RIG_CLIENT_SENT) {
        fuzz_put_part(&MQ_OWNER(rig, struct script_take, rig)->script, 'd', bytes);
    }
}

/* `here` is a client of the rig's broker. `there` is one of the neighbour, to which the WebSocket's
 * door is turned. */
static void record(struct mq_slice here, struct mq_slice there, fuzz_use *add)
{
    struct script_take take = {0};
    struct rig *rig = &take.rig;
    script_take_start(&take);
    rig->watch = note;
    struct mq_document document = {0};
    struct mq_settings settings;
    struct mq_sim_disk disk;
    struct mq_url *url = &rig->urls[RIG_WEBSOCKET];
    *url = (struct mq_url){MQ_PROTOCOL_STOMP, .endpoint = {.host = "rig", .port = RIG_PORTS - 1}};
    const struct mq_node *yaml = mq_document_parse(
        &document, "neighbour",
        MQ_SLICE("{name: n, segment_size: 16KiB, links: [{to: 'tcp://rig:2', duplex: true}]}"),
        &rig->error);
    MQ_ASSERT(mq_settings_read(&settings, yaml, &rig->error));
    mq_sim_disk_init(&disk, &rig->env.process, rig->disk.time_sync, rig->disk.bandwidth);
    struct mq_server *neighbour =
        mq_server_start(&(struct mq_server_options){.env = &rig->env,
                                                    .disk = &disk.disk,
                                                    .settings = &settings,
                                                    .urls = url,
                                                    .url_count = 1,
                                                    .stopped = ignore_stop},
                        &rig->error);
    MQ_ASSERT(neighbour);
    rig_run(rig, MQ_SECOND);
    MQ_ASSERT(take.script.size);

    struct mq_buffer script = {0};
    mq_buffer_add_text(&script, FUZZ_MARK "0");
    fuzz_put_part(&script, 'a', here);
    mq_buffer_add_slice(&take.script, mq_buffer_slice(&script));
    mq_buffer_add_text(&script, FUZZ_MARK "w" FUZZ_MARK "5");
    fuzz_put_part(&script, 'b', there);
    mq_buffer_add_text(&script, FUZZ_MARK "w");
    script_play(rig, MQ_PROTOCOL_STOMP, mq_buffer_slice(&script));
    rig_run(rig, MQ_SECOND);
    add(mq_buffer_slice(&take.script));

    mq_buffer_fini(&script);
    mq_sim_disk_abandon(&disk);
    mq_server_free(neighbour);
    mq_sim_disk_fini(&disk);
    mq_settings_fini(&settings);
    mq_document_fini(&document);
    script_take_fini(&take);
}

#define CONNECT "CONNECT\naccept-version:1.2\nclient-id:c\n\n\0"
#define SEND(more) "SEND\ndestination:/" more "\nn:2\n\nhi\0"
#define READ(id, more) "SUBSCRIBE\nid:" id "\ndestination:/" more "\n\n\0"

static void sow(fuzz_use *add)
{
    const struct mq_slice roles[] = {
        MQ_SLICE(CONNECT SEND("queue/u\npersistent:true") SEND("topic/t\nreply-to:/temp-queue/r")
                     SEND("queue/u\nJMSXGroupID:g\nexpires:1900000000000")),
        MQ_SLICE(CONNECT READ("1", "queue/u\nselector:n > 1") READ("2", "topic/>")),
        MQ_SLICE(CONNECT READ("1", "topic/t\nactivemq.subscriptionName:s\nack:client") READ(
            "2", "queue/u\nactivemq.exclusive:true") SEND("topic/t\npersistent:true")),
    };
    for (size_t i = 0; i < MQ_COUNT(roles) * MQ_COUNT(roles); i++) {
        record(roles[i / MQ_COUNT(roles)], roles[i % MQ_COUNT(roles)], add);
    }
}

const struct fuzz_target fuzz_link = {"link", run, sow};
