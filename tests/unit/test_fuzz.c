/* A target that meets its fault again aborts, or a sanitizer does. */
#include "tests/fuzz/script.h"
#include "tests/unit/test.h"

TEST(what_the_fuzzers_have_found_stays_fixed)
{
    size_t replayed = 0;
    for (size_t i = 0; fuzz_targets[i]; i++) {
        char *pattern = mq_format("tests/fuzz/found/%s/*", fuzz_targets[i]->name);
        replayed += fuzz_each_file(pattern, fuzz_targets[i]->run);
        fuzz_targets[i]->run(MQ_SLICE(""));
        free(pattern);
    }
    struct mq_buffer all = {0};
    CHECK(replayed == fuzz_load_files("tests/fuzz/found/*/*", &all));
    mq_buffer_fini(&all);
}

static bool has_body;

static void look_for_body(struct rig *rig, unsigned pipe, enum rig_event event,
                          struct mq_slice bytes)
{
    (void)rig;
    (void)pipe;
    has_body |= event == RIG_BROKER_SENT && memmem(bytes.data, bytes.size, "the body", 8);
}

TEST(the_targets_reach_the_broker_in_every_protocol)
{
    for (int protocol = 0; protocol < MQ_PROTOCOL_COUNT; protocol++) {
        struct rig rig;
        rig_init(&rig);
        CHECK(rig_start(&rig));
        script_play(&rig, MQ_PROTOCOL_STOMP,
                    MQ_SLICE("CONNECT\n\n\0SEND\ndestination:/queue/u\n\nthe body\0" FUZZ_MARK
                             "b" FUZZ_MARK "2\x10\x0c\0\4MQTT\4\2\0\0\0\0\x31\x0b\0\1uthe body"));
        has_body = false;
        rig.watch = look_for_body;
        script_read_back(&rig, protocol);
        CHECK_CASE(has_body, mq_protocol_names[protocol]);
        rig_fini(&rig);
    }
}
