#include <stdarg.h>
#include <stdio.h>

#include "broker/base/document.h"

struct mq_node *mq_document_copy(struct mq_document *document, const struct mq_node *node)
{
    struct mq_node *copy = mq_document_text(document, node->source, mq_slice_of(node->text));
    copy->kind = node->kind;
    copy->quoted = node->quoted;
    MQ_EACH(pair, node->children)
    {
        struct mq_pair copied = {pair->key ? mq_document_copy(document, pair->key) : NULL,
                                 mq_document_copy(document, pair->value)};
        MQ_PUSH(copy->children) = copied;
    }
    return copy;
}

struct mq_node *mq_document_obtain(struct mq_document *document, struct mq_node *map,
                                   const char *key, enum mq_node_kind kind)
{
    struct mq_node *value = mq_node_get(map, key);
    if (!value) {
        value = mq_document_text(document, map->source, MQ_SLICE(""));
        struct mq_pair pair = {mq_document_text(document, map->source, mq_slice_of(key)), value};
        MQ_PUSH(map->children) = pair;
    }
    value->kind = kind;
    value->text = "";
    return value;
}

void mq_document_set(struct mq_document *document, struct mq_node *map, const char *key,
                     const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = mq_format_list(format, arguments);
    va_end(arguments);
    struct mq_node *value = mq_document_obtain(document, map, key, MQ_NODE_TEXT);
    value->children.count = 0;
    value->text = mq_document_keep(document, text);
}

void mq_node_remove(struct mq_node *map, const char *key)
{
    size_t kept = 0;
    if (map && map->kind == MQ_NODE_MAP) {
        MQ_EACH(pair, map->children)
        {
            if (strcmp(pair->key->text, key) != 0) {
                map->children.items[kept++] = *pair;
            }
        }
        map->children.count = kept;
    }
}
