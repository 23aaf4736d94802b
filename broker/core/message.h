/* message.h: an immutable, counted message, in one allocation. */
#ifndef MQ_CORE_MESSAGE_H
#define MQ_CORE_MESSAGE_H

#include "broker/base/address.h"
#include "broker/base/property.h"

enum { MQ_PRIORITIES = 10, MQ_PRIORITY_DEFAULT = 4 };

/* The values are stored in the journal. */
enum mq_part {
    MQ_PART_DESTINATION,
    MQ_PART_REPLY_TO,
    MQ_PART_ORIGINAL_DESTINATION, /* of a dead letter, or of a copy for a list or virtual topic */
    MQ_PART_ID,                   /* if the sender chose it */
    MQ_PART_CORRELATION_ID,
    MQ_PART_TYPE,
    MQ_PART_GROUP,
    MQ_PART_PROPERTIES,
    MQ_PART_EXTRAS, /* what only the sender's protocol can say; see `dialect` */
    MQ_PART_BODY,
    MQ_PARTS,
};

/* Whose extras a message has. The values are stored in the journal. */
enum mq_dialect { MQ_DIALECT_NONE = 0, MQ_DIALECT_MQTT = 1, MQ_DIALECT_AMQP = 2 };

/* Stored as it stands, so it has no padding. Times count from 1970, and 0 means none. */
struct mq_message_head {
    uint64_t origin, sequence; /* together, the id of a message that came without one */
    int64_t timestamp_ms;
    int64_t expires_ms;
    int64_t deliver_at_ns;
    int32_t group_sequence; /* below 0, the message closes its group */
    uint8_t priority;
    uint8_t persistent;
    uint8_t body_kind;
    uint8_t address_kinds[MQ_PART_ORIGINAL_DESTINATION + 1];
    uint8_t literal;    /* see mq_addresses_of */
    uint8_t retain;     /* its topic keeps it for later subscribers, in place of the last such */
    uint8_t replayed;   /* it was published before the subscription began */
    uint8_t dialect;    /* whose extras it has; only adapters give this a meaning */
    uint8_t maybe_seen; /* another broker, which died, may have delivered it */
    uint8_t unused;
};

/* Later dates and longer delays would overflow as nanoseconds. This is the year 2112. */
#define MQ_TIME_MS_MAX (INT64_MAX / 1000000 / 2)

/* Every date or delay that comes from a store must pass this before any sum is made of it. */
static inline bool mq_is_time_ms(int64_t time_ms)
{
    return time_ms >= -MQ_TIME_MS_MAX && time_ms <= MQ_TIME_MS_MAX;
}

/* What a message is made from. The parts are borrowed, and an empty one is absent. */
struct mq_draft {
    struct mq_message_head head;
    struct mq_slice parts[MQ_PARTS];
};

/* Everything that grows with the traffic is counted here. */
struct mq_budget {
    int64_t used_bytes, limit_bytes;
};

struct mq_message {
    uint32_t references;
    struct mq_record *record; /* in the store, while some entry holds it there */
    uint64_t position;        /* nobody sees the message until the store has reached this */
    /* From here on, the image that is stored. */
    struct mq_message_head head;
    uint32_t ends[MQ_PARTS];
    char bytes[];
};

/* Whether bytes from a store or another broker are safe to use as a message. */
bool mq_message_image_is_sound(struct mq_slice image);

/* Both return one reference. A damaged image gives NULL. */
struct mq_message *mq_message_new(const struct mq_draft *draft, struct mq_budget *budget);
struct mq_message *mq_message_from_image(struct mq_slice image, struct mq_budget *budget);
void mq_message_unref(struct mq_message *message, struct mq_budget *budget);

struct mq_slice mq_message_image(const struct mq_message *message);
struct mq_draft mq_message_draft(const struct mq_message *message);

static inline int64_t mq_message_size_bytes(const struct mq_message *message)
{
    return (int64_t)(sizeof *message + message->ends[MQ_PARTS - 1]);
}

static inline struct mq_slice mq_message_part(const struct mq_message *message, enum mq_part part)
{
    uint32_t start = part ? message->ends[part - 1] : 0;
    uint32_t size = message->ends[part] - start;
    return (struct mq_slice){size ? message->bytes + start : NULL, size};
}

static inline struct mq_address mq_message_address(const struct mq_message *message,
                                                   enum mq_part part)
{
    return (struct mq_address){message->head.address_kinds[part], mq_message_part(message, part)};
}

static inline struct mq_address mq_draft_address(const struct mq_draft *draft, enum mq_part part)
{
    return (struct mq_address){draft->head.address_kinds[part], draft->parts[part]};
}

static inline void mq_draft_set_address(struct mq_draft *draft, enum mq_part part,
                                        struct mq_address address)
{
    draft->head.address_kinds[part] = (uint8_t)address.kind;
    draft->parts[part] = address.name;
}

/* Appends its prefix and its name. */
static inline void mq_address_put(struct mq_buffer *text, struct mq_address address)
{
    mq_buffer_add_text(text, mq_address_prefix(address.kind));
    mq_buffer_add_slice(text, address.name);
}

enum { MQ_ID_TEXT_BYTES = 48 };

/* "ID:origin:1:1:sequence", written in `room`. That is the shape of an OpenWire id, so a message
 * has the same id in every protocol. */
struct mq_slice mq_message_made_id(const struct mq_message *message, char room[MQ_ID_TEXT_BYTES]);

/* The sender's id, or else the one above. */
static inline struct mq_slice mq_message_id(const struct mq_message *message,
                                            char room[MQ_ID_TEXT_BYTES])
{
    struct mq_slice given = mq_message_part(message, MQ_PART_ID);
    return given.size ? given : mq_message_made_id(message, room);
}

/* The type of what a selector finds under that name. Text replaces the content of `text`. */
enum mq_type mq_message_look_up(const struct mq_message *message, struct mq_slice name,
                                struct mq_buffer *text);

struct mq_selector;

/* A NULL selector matches everything. `deliveries` counts the earlier ones. */
bool mq_message_matches(const struct mq_message *message, const struct mq_selector *selector,
                        uint32_t deliveries);

/* About what a selector with that text takes once it is compiled, for the budget. */
static inline int64_t mq_selector_cost_bytes(struct mq_slice text)
{
    return 16 * (int64_t)text.size;
}

#endif
