/* fields.h: reads a YAML map into a struct, by a table that lists its keys. */
#ifndef MQ_BASE_FIELDS_H
#define MQ_BASE_FIELDS_H

#include "broker/base/document.h"

/* Each names the C type it fills. */
enum mq_field_type {
    MQ_FIELD_DURATION,  /* int64_t nanoseconds */
    MQ_FIELD_SIZE,      /* int64_t bytes */
    MQ_FIELD_NUMBER,    /* int64_t */
    MQ_FIELD_RATE,      /* double, a second; "max" is infinity */
    MQ_FIELD_BANDWIDTH, /* double, bytes a second */
    MQ_FIELD_SHARE,     /* double, 0 to 1 */
    MQ_FIELD_FACTOR,    /* double */
    MQ_FIELD_FLAG,      /* bool */
    MQ_FIELD_TEXT,      /* const char *, owned by the document */
    MQ_FIELD_CHOICE,    /* an enum, indexed by `choices` */
    MQ_FIELD_MAP,       /* a struct, read by `fields` */
    MQ_FIELD_NODE,      /* const struct mq_node *, for the caller to read */
};

/* How a value that its caller reads may be written. Each member that is given adds a way. The
 * schema is made from these, so they point at the very tables and words that the caller reads by.
 */
struct mq_form {
    const char *name;             /* for one that several keys share, or NULL */
    const struct mq_field *value; /* a single value */
    const struct mq_form *items;  /* a list of these */
    const struct mq_field *keys;  /* a map with these keys... */
    const struct mq_form *base;   /* ...and the other keys of this, */
    const char *const *except;    /* ...but for these */
    const struct mq_form *named;  /* a map from names to these... */
    const char *const *names;     /* ...which are the user's own if this is NULL */
    bool or_list;                 /* a list of values of this form will do too */
};

struct mq_field {
    const char *key; /* NULL ends a table */
    enum mq_field_type type;
    bool required;
    size_t offset;
    double least, most; /* of a quantity; a `most` of 0 means no bound */
    const char *const *choices;
    const struct mq_field *fields;
    const struct mq_form *form; /* of a node */
};

/* For tables at file scope. */
#define MQ_FORM(...) (&(const struct mq_form){__VA_ARGS__})
#define MQ_SINGLE(...) (&(const struct mq_field){.type = MQ_FIELD_##__VA_ARGS__})

extern const struct mq_form mq_any_form, mq_text_form, mq_texts_form; /* the last: one or a list */

#define MQ_FIELD(name, kind, owner, member)                                                        \
    .key = (name), .type = MQ_FIELD_##kind, .offset = offsetof(owner, member)

/* Keys that the map lacks leave the struct as it was. A NULL or empty node is an empty map. */
bool mq_fields_read(const struct mq_node *map, const struct mq_field *fields, void *target,
                    struct mq_error *error);

/* Reads one value. `field->offset` is added to `target`. */
bool mq_field_read(const struct mq_node *node, const struct mq_field *field, void *target,
                   struct mq_error *error);

/* Checks the kind of a node; `what` names it in the message. Empty passes for a list or map. */
bool mq_node_expect(const struct mq_node *node, enum mq_node_kind kind, const char *what,
                    struct mq_error *error);

/* The index of the node's text among `words`, which NULL ends; or -1 and a located suggestion. */
int mq_node_choose(const struct mq_node *node, const char *const *words, const char *what,
                   struct mq_error *error);

/* Where one value or a list of them may stand: how many there are, and each of them. */
size_t mq_node_count(const struct mq_node *node);
const struct mq_node *mq_node_at(const struct mq_node *node, size_t index);

#endif
