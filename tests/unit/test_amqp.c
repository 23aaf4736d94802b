#include "broker/wire/amqp_engine.h"
#include "broker/wire/amqp_frame.h"
#include "broker/wire/amqp_message.h"
#include "conformance/suite/wire_amqp_values.h"
#include "tests/unit/test.h"

enum { PLENTY = 1 << 20 };

/* From a copy of just that size, so that the sanitizer sees any read beyond it. */
static bool is_readable(struct mq_slice bytes, size_t bytes_max)
{
    struct mq_amqp_rooms rooms = {0};
    struct mq_amqp_message message;
    struct mq_error error;
    char *copy = memcpy(mq_alloc(bytes.size), bytes.data, bytes.size);
    bool readable = mq_amqp_message_read((struct mq_slice){copy, bytes.size}, bytes_max, &rooms,
                                         &message, &error);
    free(copy);
    mq_amqp_rooms_fini(&rooms);
    return readable;
}

static void write_sample(struct mq_buffer *packed, struct mq_buffer *encoded)
{
    const struct mq_value values[] = {{MQ_TYPE_NULL, .integer = 0},
                                      mq_value_boolean(true),
                                      {MQ_TYPE_BYTE, .integer = -128},
                                      {MQ_TYPE_SHORT, .integer = -2},
                                      {MQ_TYPE_INT, .integer = INT32_MIN},
                                      mq_value_long(INT64_MIN),
                                      {MQ_TYPE_FLOAT, .real = 0.5},
                                      {MQ_TYPE_DOUBLE, .real = 0.1},
                                      mq_value_text(MQ_SLICE("caf\u00e9")),
                                      {MQ_TYPE_CHAR, .text = MQ_SLICE("\u20ac")},
                                      {MQ_TYPE_BYTES, .text = MQ_SLICE("\0")},
                                      {MQ_TYPE_LIST, .text = MQ_SLICE("")}};
    for (size_t i = 0; i < MQ_COUNT(values); i++) {
        mq_properties_add(packed, (struct mq_slice){"abcdefghijkl", i}, values[i]);
    }
    mq_amqp_message_write(&(struct mq_amqp_message){.header = {true, 7, 5000, 2},
                                                    .delivery_delay_ms = 9,
                                                    .id = MQ_SLICE("ID:AMQP_ULONG:7"),
                                                    .to = {MQ_ADDRESS_TOPIC, MQ_SLICE("t")},
                                                    .group_sequence = -1,
                                                    .properties = mq_buffer_slice(packed),
                                                    .body_kind = MQ_BODY_MAP,
                                                    .body = mq_buffer_slice(packed)},
                          encoded);
}

TEST(a_message_reads_back_as_it_was_written)
{
    struct mq_buffer packed = {0};
    struct mq_buffer encoded = {0};
    struct mq_amqp_rooms rooms = {0};
    struct mq_amqp_message read;
    struct mq_error error;
    write_sample(&packed, &encoded);
    CHECK(mq_amqp_message_read(mq_buffer_slice(&encoded), PLENTY, &rooms, &read, &error));
    CHECK(read.header.durable && read.header.priority == 7 && read.header.ttl_ms == 5000);
    CHECK(read.header.delivery_count == 2 && read.delivery_delay_ms == 9);
    CHECK(mq_slice_equal(read.id, MQ_SLICE("ID:AMQP_ULONG:7")) && read.group_sequence == -1);
    CHECK(read.to.kind == MQ_ADDRESS_TOPIC && read.reply_to.kind == MQ_ADDRESS_NONE);
    CHECK(mq_slice_equal(read.properties, mq_buffer_slice(&packed)));
    CHECK(read.body_kind == MQ_BODY_MAP && mq_slice_equal(read.body, mq_buffer_slice(&packed)));
    CHECK(!is_readable(mq_buffer_slice(&encoded), packed.size - 1));

    size_t whole_prefixes = 0;
    for (size_t size = 1; size <= encoded.size; size++) {
        whole_prefixes +=
            is_readable((struct mq_slice){mq_buffer_slice(&encoded).data, size}, PLENTY);
    }
    CHECK(whole_prefixes == 5); /* one for each section */
    mq_amqp_rooms_fini(&rooms);
    mq_buffer_fini(&packed);
    mq_buffer_fini(&encoded);
}

TEST(bad_messages_are_refused)
{
    const struct {
        const char *about;
        struct mq_slice bytes;
    } cases[] = {
        {"no descriptor", MQ_SLICE("\xa1\1a")},
        {"unknown code", MQ_SLICE("\0\x53\x77\x57\0")},
        {"header after body", MQ_SLICE("\0\x53\x77\x40\0\x53\x70\x45")},
        {"two values", MQ_SLICE("\0\x53\x77\x40\0\x53\x77\x40")},
        {"data that is text", MQ_SLICE("\0\x53\x75\xa1\0")},
        {"key without a value", MQ_SLICE("\0\x53\x74\xc1\2\1\x40")},
        {"list with too few items", MQ_SLICE("\0\x53\x77\xc0\2\2\x40")},
        {"billions of nulls", MQ_SLICE("\0\x53\x77\xf0\0\0\0\5\xff\xff\xff\xff\x40")},
    };
    for (size_t i = 0; i < MQ_COUNT(cases); i++) {
        CHECK_CASE(!is_readable(cases[i].bytes, PLENTY), cases[i].about);
    }
}

TEST(nesting_is_bounded)
{
    for (size_t depth = MQ_NESTING_MAX; depth <= MQ_NESTING_MAX + 1; depth++) {
        struct mq_buffer encoded = {0};
        size_t starts[MQ_NESTING_MAX + 1];
        mq_amqp_put_descriptor(&encoded, MQ_AMQP_VALUE);
        for (size_t i = 0; i < depth; i++) {
            starts[i] = mq_amqp_start(&encoded, MQ_AMQP_LIST);
        }
        for (size_t i = 0; i < depth; i++) {
            mq_amqp_finish(&encoded, starts[i], i + 1 < depth);
        }
        CHECK(is_readable(mq_buffer_slice(&encoded), PLENTY) == (depth == MQ_NESTING_MAX));
        mq_buffer_fini(&encoded);
    }
}

TEST(ids_of_every_type_survive_as_text)
{
    const struct {
        struct mq_slice encoded;
        const char *text;
    } cases[] = {
        {MQ_SLICE("\xa1\1x"), "x"},
        {MQ_SLICE("\xa1\x09ID:AMQP_x"), "ID:AMQP_STRING:ID:AMQP_x"},
        {MQ_SLICE("\x80\xff\xff\xff\xff\xff\xff\xff\xff"), "ID:AMQP_ULONG:18446744073709551615"},
        {MQ_SLICE("\xa0\2\0\xfe"), "ID:AMQP_BINARY:00FE"},
        {MQ_SLICE("\x98ghijklmnopqrstuv"), "ID:AMQP_UUID:6768696a-6b6c-6d6e-6f70-717273747576"},
    };
    for (size_t i = 0; i < MQ_COUNT(cases); i++) {
        struct mq_buffer room = {0};
        struct mq_slice rest = cases[i].encoded;
        struct mq_amqp_value id;
        CHECK(mq_amqp_take(&rest, &id));
        CHECK_CASE(mq_slice_equal(mq_amqp_id_text(&id, &room), mq_slice_of(cases[i].text)),
                   cases[i].text);
        room.size = 0;
        mq_amqp_put_id(&room, mq_slice_of(cases[i].text));
        CHECK_CASE(mq_slice_equal(mq_buffer_slice(&room), cases[i].encoded), cases[i].text);
        mq_buffer_fini(&room);
    }
}

TEST(an_engine_understands_the_abridged_frames_of_another)
{
    struct mq_amqp_engine engines[2];
    for (size_t i = 0; i < MQ_COUNT(engines); i++) {
        mq_amqp_engine_init(&engines[i]);
        mq_amqp_engine_bind(&engines[i]);
    }
    pn_connection_open(engines[0].connection);
    pn_session_t *session = pn_session(engines[0].connection);
    pn_session_open(session);
    pn_link_open(pn_sender(session, "out"));
    struct mq_buffer said = {0};
    struct mq_buffer abridged = {0};
    mq_amqp_engine_pull(&engines[0], &said);
    struct mq_slice rest = mq_buffer_slice(&said);
    CHECK(mq_slice_take(&rest, MQ_AMQP_PROTOCOL_HEADER));
    mq_buffer_add_slice(&abridged, MQ_AMQP_PROTOCOL_HEADER);
    struct mq_amqp_frame frame;
    struct mq_error error;
    CHECK(mq_amqp_frame_take(&(struct mq_slice){rest.data, 9}, &frame, &error) ==
          MQ_AMQP_INCOMPLETE);
    while (mq_amqp_frame_take(&rest, &frame, &error) == MQ_AMQP_WHOLE) {
        mq_amqp_frame_abridge(&frame, &abridged);
    }
    CHECK(rest.size == 0 && mq_amqp_engine_push(&engines[1], mq_buffer_slice(&abridged)));
    pn_link_t *link = pn_link_head(engines[1].connection, PN_REMOTE_ACTIVE);
    CHECK(link && pn_link_is_receiver(link) && strcmp(pn_link_name(link), "out") == 0);
    CHECK(!mq_amqp_engine_push(&engines[1], MQ_SLICE("\0\0\0\1garbage")));
    mq_buffer_fini(&said);
    mq_buffer_fini(&abridged);
    mq_amqp_engine_fini(&engines[0]);
    mq_amqp_engine_fini(&engines[1]);
}

static bool suite_reads_lists_nested(size_t depth)
{
    struct mq_buffer section = {0};
    size_t *starts = mq_alloc(depth * sizeof *starts);
    mq_amqp_put_descriptor(&section, MQ_AMQP_VALUE);
    for (size_t i = 0; i < depth; i++) {
        starts[i] = mq_amqp_start(&section, MQ_AMQP_LIST);
    }
    for (size_t i = depth; i-- > 0;) {
        mq_amqp_finish(&section, starts[i], i + 1 < depth);
    }
    json_t *message = mq_sections_read(mq_buffer_slice(&section));
    bool is_read = !json_object_get(message, "malformed");
    json_decref(message);
    mq_buffer_fini(&section);
    free(starts);
    return is_read;
}

TEST(a_broker_cannot_exhaust_the_stack_of_the_conformance_suite)
{
    CHECK(suite_reads_lists_nested(MQ_NESTING_MAX));
    CHECK(!suite_reads_lists_nested(60000));
}
