#include "broker/base/document.h"

#include <yaml.h>

#include "broker/base/buffer.h"
#include "broker/base/map.h"

enum {
    FILE_BYTES_MAX = 16 << 20,
    DEPTH_MAX = 32,
    WEIGHT_MAX = 2000000,
    TEXT_BYTES_PER_WEIGHT = 64
};

struct anchor {
    struct mq_map_node in_map;
    struct mq_node *node;
    int height; /* the levels of maps and lists in it */
};

struct reader {
    struct mq_document *document;
    const char *source;
    struct mq_slice yaml;
    yaml_parser_t parser;
    yaml_event_t event;
    struct mq_map anchors;
    size_t merged; /* pairs copied by `<<` */
    int deepest;   /* level reached within the node that is being read */
    struct mq_error *error;
};

void *mq_document_keep(struct mq_document *document, void *memory)
{
    MQ_PUSH(document->kept) = memory;
    return memory;
}

struct mq_node *mq_document_text(struct mq_document *document, const char *source,
                                 struct mq_slice text)
{
    struct mq_node *node = mq_alloc(sizeof *node + text.size + 1);
    *node = (struct mq_node){.text = memcpy(node + 1, text.data, text.size),
                             .source = source,
                             .weight = 1 + text.size / TEXT_BYTES_PER_WEIGHT};
    MQ_PUSH(document->nodes) = node;
    return node;
}

void mq_document_fini(struct mq_document *document)
{
    MQ_EACH(node, document->nodes)
    {
        MQ_RELEASE((*node)->children);
        free(*node);
    }
    MQ_EACH(memory, document->kept)
    {
        free(*memory);
    }
    MQ_RELEASE(document->nodes);
    MQ_RELEASE(document->kept);
}

struct mq_node *mq_node_get(const struct mq_node *map, const char *key)
{
    if (map && map->kind == MQ_NODE_MAP) {
        MQ_EACH(pair, map->children)
        {
            if (strcmp(pair->key->text, key) == 0) {
                return pair->value;
            }
        }
    }
    return NULL;
}

bool mq_node_is_empty(const struct mq_node *node)
{
    return node->kind == MQ_NODE_TEXT && !node->quoted &&
           (!node->text[0] || strcmp(node->text, "~") == 0 || strcmp(node->text, "null") == 0);
}

void mq_node_locate(const struct mq_node *node, struct mq_error *error)
{
    if (node->line) {
        mq_error_set(error, "%s:%zu:%zu: %s", node->source, node->line, node->column,
                     error->message);
    } else {
        mq_error_set(error, "%s: %s", node->source, error->message);
    }
}

static bool fail_syntax(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    struct mq_node place = {.source = reader->source,
                            .line = parser->problem_mark.line + 1,
                            .column = parser->problem_mark.column + 1};
    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < MQ_MIN(parser->problem_offset, reader->yaml.size); i++) {
            bool ends_line = reader->yaml.data[i] == '\n';
            place.line += ends_line;
            place.column = ends_line ? 1 : place.column + 1;
        }
        return MQ_NODE_FAIL(&place, reader->error, "%s; save the file as UTF-8 text",
                            parser->problem);
    }
    bool at_tab = parser->buffer.pointer && *parser->buffer.pointer == '\t';
    struct mq_slice yaml = reader->yaml;
    const char *hint = at_tab                                   ? "indent with spaces, not tabs; "
                       : memmem(yaml.data, yaml.size, "```", 3) ? "remove the ``` lines; "
                       : memmem(yaml.data, yaml.size, "\u00a0", 2)
                           ? "replace the file's no-break spaces with plain ones; "
                           : "";
    return MQ_NODE_FAIL(&place, reader->error, "not valid YAML: %s%s%s%s", hint, parser->problem,
                        parser->context ? " " : "", parser->context ? parser->context : "");
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || fail_syntax(reader);
}

static struct mq_node *node_here(struct reader *reader, struct mq_slice text)
{
    struct mq_node *node = mq_document_text(reader->document, reader->source, text);
    node->line = reader->event.start_mark.line + 1;
    node->column = reader->event.start_mark.column + 1;
    return node;
}

static bool merge(struct reader *reader, struct mq_node *map, const struct mq_node *from,
                  struct mq_map *keys)
{
    reader->merged += from->children.count;
    if (from->kind != MQ_NODE_MAP || reader->merged > WEIGHT_MAX) {
        return MQ_NODE_FAIL(from, reader->error, "%s",
                            from->kind == MQ_NODE_MAP ? "'<<' merges too many keys"
                                                      : "'<<' takes a map or a list of maps");
    }
    MQ_EACH(pair, from->children)
    {
        if (!mq_map_find(keys, mq_slice_of(pair->key->text))) {
            mq_map_insert(keys, mq_slice_of(pair->key->text), sizeof(struct mq_map_node));
            MQ_PUSH(map->children) = *pair;
        }
    }
    return true;
}

/* Refuses repeated keys, which YAML parsers otherwise resolve in silence, and applies `<<`. */
static bool finish_map(struct reader *reader, struct mq_node *map)
{
    struct mq_map keys = {0};
    const struct mq_node *merged = NULL;
    size_t kept = 0;
    bool ok = true;
    MQ_EACH(pair, map->children)
    {
        struct mq_slice key = mq_slice_of(pair->key->text);
        if (ok && pair->key->kind != MQ_NODE_TEXT) {
            ok = MQ_NODE_FAIL(pair->key, reader->error, "a key must be a plain word");
        } else if (ok && mq_map_find(&keys, key)) {
            ok = MQ_NODE_FAIL(pair->key, reader->error, "'%s' is given twice", key.data);
        }
        mq_map_obtain(&keys, key, sizeof(struct mq_map_node));
        if (mq_slice_equal(key, MQ_SLICE("<<"))) {
            merged = pair->value;
        } else {
            map->children.items[kept++] = *pair;
        }
    }
    map->children.count = kept;
    if (merged && merged->kind == MQ_NODE_LIST) {
        MQ_EACH(item, merged->children)
        {
            ok = ok && merge(reader, map, item->value, &keys);
        }
    } else if (merged) {
        ok = ok && merge(reader, map, merged, &keys);
    }
    mq_map_clear(&keys);
    return ok;
}

static struct mq_node *read_node(struct reader *reader, int depth);

/* Readers of the tree recurse, and an alias takes them as deep as its anchor goes. */
static bool descend(struct reader *reader, int depth)
{
    reader->deepest = MQ_MAX(reader->deepest, depth);
    return depth <= DEPTH_MAX || MQ_NODE_FAIL(node_here(reader, MQ_SLICE("")), reader->error,
                                              "nested more than %d levels deep", DEPTH_MAX);
}

static bool read_children(struct reader *reader, struct mq_node *node, int depth)
{
    if (!descend(reader, depth + 1)) {
        return false;
    }
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            return finish_map(reader, node);
        }
        if (reader->event.type == YAML_SEQUENCE_END_EVENT) {
            return true;
        }
        struct mq_pair pair = {0};
        if (node->kind == MQ_NODE_MAP) {
            pair.key = read_node(reader, depth + 1);
            if (!pair.key || !advance(reader)) {
                return false;
            }
        }
        pair.value = read_node(reader, depth + 1);
        if (!pair.value) {
            return false;
        }
        MQ_PUSH(node->children) = pair;
        node->weight += pair.value->weight + (pair.key ? pair.key->weight - 1 : 0);
        if (node->weight > WEIGHT_MAX) {
            return MQ_NODE_FAIL(node, reader->error, "this expands to more than %d values",
                                WEIGHT_MAX);
        }
    }
    return false;
}

static struct mq_node *read_node(struct reader *reader, int depth)
{
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT) {
        const char *name = (const char *)event->data.alias.anchor;
        const struct anchor *anchor = mq_map_find(&reader->anchors, mq_slice_of(name));
        if (!anchor || !anchor->node) {
            mq_error_set(reader->error, "no anchor &%s is complete before this alias", name);
            mq_node_locate(node_here(reader, MQ_SLICE("")), reader->error);
            return NULL;
        }
        return descend(reader, depth + anchor->height) ? anchor->node : NULL;
    }
    bool scalar = event->type == YAML_SCALAR_EVENT;
    bool map = event->type == YAML_MAPPING_START_EVENT;
    const yaml_char_t *name = scalar ? event->data.scalar.anchor
                              : map  ? event->data.mapping_start.anchor
                                     : event->data.sequence_start.anchor;
    struct anchor *anchor =
        name ? mq_map_obtain(&reader->anchors, mq_slice_of((const char *)name), sizeof *anchor)
             : NULL;
    struct mq_node *node = NULL;
    bool ok = true;
    int deepest_before = reader->deepest;
    reader->deepest = depth;
    if (scalar) {
        struct mq_slice text = {(const char *)event->data.scalar.value, event->data.scalar.length};
        node = node_here(reader, text);
        node->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
        ok = strlen(node->text) == text.size ||
             MQ_NODE_FAIL(node, reader->error, "text cannot hold a NUL character");
    } else {
        node = node_here(reader, MQ_SLICE(""));
        node->kind = map ? MQ_NODE_MAP : MQ_NODE_LIST;
        ok = read_children(reader, node, depth);
    }
    if (anchor) {
        anchor->node = node;
        anchor->height = reader->deepest - depth;
    }
    reader->deepest = MQ_MAX(reader->deepest, deepest_before);
    return ok ? node : NULL;
}

static struct mq_node *read_stream(struct reader *reader)
{
    struct mq_node *root = NULL;
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT) {
            return root ? root : node_here(reader, MQ_SLICE(""));
        }
        if (reader->event.type != YAML_DOCUMENT_START_EVENT) {
            continue;
        }
        struct mq_node *node = advance(reader) ? read_node(reader, 0) : NULL;
        if (!node) {
            return NULL;
        }
        if (mq_node_is_empty(node)) {
            continue;
        }
        if (root) {
            mq_error_set(reader->error, "a second YAML document starts here; keep one to a file");
            mq_node_locate(node, reader->error);
            return NULL;
        }
        root = node;
    }
    return NULL;
}

struct mq_node *mq_document_parse(struct mq_document *document, const char *source,
                                  struct mq_slice yaml, struct mq_error *error)
{
    struct reader reader = {.document = document, .yaml = yaml, .error = error};
    reader.source = mq_document_keep(document, mq_format("%s", source));
    MQ_ASSERT(yaml_parser_initialize(&reader.parser));
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)yaml.data, yaml.size);
    struct mq_node *root = read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    mq_map_clear(&reader.anchors);
    return root;
}

struct mq_node *mq_document_load(struct mq_document *document, const char *path,
                                 struct mq_error *error)
{
    struct mq_buffer yaml = {0};
    struct mq_node *root = NULL;
    if (mq_buffer_load(&yaml, path, FILE_BYTES_MAX, error)) {
        root = mq_document_parse(document, path, mq_buffer_slice(&yaml), error);
    }
    mq_buffer_fini(&yaml);
    return root;
}
