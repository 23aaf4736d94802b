/* The top of a scenario, and the names that its parts refer to. */
#include "scenarios/engine/load.h"

#include <ctype.h>

#include "broker/base/suggest.h"
#include "scenarios/engine/workload.h"

enum { NODE_BYTES = 16, FULL_BYTES_MAX = 128 << 20, FULL_DEPTH_MAX = 64, COMPARISONS_MAX = 100000 };

struct sections {
    const char *name, *about;
    int64_t seed, patience_ns;
    const struct mq_node *params, *brokers, *defaults, *clients, *timeline, *expect, *lesson;
    struct network {
        int64_t latency_ns;
        double bandwidth;
        const char *platform;
        bool splits, websocket;
    } network;
};

static const struct mq_field network_fields[] = {
    {MQ_FIELD("latency", DURATION, struct network, latency_ns), .most = 3600e9},
    {MQ_FIELD("bandwidth", BANDWIDTH, struct network, bandwidth)},
    {MQ_FIELD("platform", TEXT, struct network, platform)},
    {MQ_FIELD("split", FLAG, struct network, splits)},
    {MQ_FIELD("websocket", FLAG, struct network, websocket)},
    {0},
};

static const struct mq_field section_fields[] = {
    {MQ_FIELD("name", TEXT, struct sections, name)},
    {MQ_FIELD("about", TEXT, struct sections, about)},
    {MQ_FIELD("seed", NUMBER, struct sections, seed)},
    {MQ_FIELD("params", NODE, struct sections, params), .form = MQ_FORM(.named = &mq_any_form)},
    {MQ_FIELD("network", MAP, struct sections, network), .fields = network_fields},
    {MQ_FIELD("brokers", NODE, struct sections, brokers),
     .form = MQ_FORM(.named = &mq_broker_form)},
    {MQ_FIELD("defaults", NODE, struct sections, defaults), .form = &mq_client_form},
    {MQ_FIELD("clients", NODE, struct sections, clients), .form = MQ_FORM(.named = &mq_client_form),
     .required = true},
    {MQ_FIELD("timeline", NODE, struct sections, timeline), .form = &mq_timeline_form},
    {MQ_FIELD("expect", NODE, struct sections, expect), .form = &mq_expect_form},
    {MQ_FIELD("lesson", NODE, struct sections, lesson), .form = &mq_any_form},
    {MQ_FIELD("patience", DURATION, struct sections, patience_ns), .least = 1e9},
    {0},
};

const struct mq_form mq_scenario_form = {.keys = section_fields};

char *mq_place_name(const struct mq_place_plan *place)
{
    return mq_format("%s/%s", place->address.kind == MQ_ADDRESS_TOPIC ? "topic" : "queue",
                     place->address.name.data);
}

static struct mq_buffer place_key(struct mq_address address)
{
    struct mq_buffer key = {0};
    mq_buffer_add_byte(&key, (char)address.kind);
    mq_buffer_add_slice(&key, address.name);
    return key;
}

uint32_t mq_scenario_find_place(const struct mq_scenario *scenario, struct mq_address address)
{
    struct mq_buffer key = place_key(address);
    const struct mq_named *named = mq_map_find(&scenario->place_indexes, mq_buffer_slice(&key));
    mq_buffer_fini(&key);
    return named ? named->index : 0;
}

/* Of a queue Consumer.NAME.VirtualTopic.X; 0 for any other. */
static uint32_t load_virtual_topic(struct mq_loader *loader, struct mq_address address)
{
    struct mq_slice rest = address.name;
    if (address.kind != MQ_ADDRESS_QUEUE || !mq_slice_take(&rest, MQ_SLICE("Consumer."))) {
        return 0;
    }
    mq_slice_split(&rest, '.');
    return mq_slice_starts(rest, MQ_SLICE(MQ_VIRTUAL_PREFIX))
               ? mq_load_place(loader, (struct mq_address){MQ_ADDRESS_TOPIC, rest})
               : 0;
}

uint32_t mq_load_place(struct mq_loader *loader, struct mq_address address)
{
    struct mq_scenario *scenario = loader->scenario;
    struct mq_buffer key = place_key(address);
    struct mq_named *named =
        mq_map_obtain(&scenario->place_indexes, mq_buffer_slice(&key), sizeof *named);
    mq_buffer_fini(&key);
    if (!named->index) {
        named->index = MQ_RECORD(scenario->places, (struct mq_place_plan){.address = address});
        uint32_t topic = load_virtual_topic(loader, address);
        scenario->places.items[named->index].copied_from = topic;
    }
    return named->index;
}

void mq_load_dead_letters(struct mq_loader *loader, const char *name)
{
    uint32_t place =
        mq_load_place(loader, (struct mq_address){MQ_ADDRESS_QUEUE, mq_slice_of(name)});
    loader->scenario->places.items[place].takes_dead_letters = true;
}

bool mq_load_address(struct mq_loader *loader, const struct mq_node *node,
                     struct mq_address *address)
{
    static const char *const kinds[] = {"queue", "topic", NULL};
    if (!mq_node_expect(node, MQ_NODE_TEXT, "a destination", loader->error)) {
        return false;
    }
    struct mq_slice name = mq_slice_of(node->text);
    mq_slice_take(&name, MQ_SLICE("/")); /* as STOMP spells it */
    struct mq_slice kind_word = mq_slice_split(&name, '/');
    if (!name.data) {
        return MQ_NODE_FAIL(node, loader->error,
                            "'%s' needs its kind: did you mean 'queue/%s' or 'topic/%s'?",
                            node->text, node->text, node->text);
    }
    int kind = mq_suggest_choose(
        kinds, mq_document_keep(&loader->scenario->document, mq_slice_copy(kind_word)),
        "kind of destination", loader->error);
    if (kind < 0) {
        mq_node_locate(node, loader->error);
        return false;
    }
    *address = (struct mq_address){kind ? MQ_ADDRESS_TOPIC : MQ_ADDRESS_QUEUE, name};
    char *printable = mq_document_keep(&loader->scenario->document, mq_slice_copy(name));
    mq_text_make_printable(printable);
    const char *fault = strcmp(printable, name.data) != 0 ? "it holds a control character"
                        : name.size > MQ_NAME_BYTES_MAX - 64
                            ? "it is too long" /* a run's prefix needs room */
                            : mq_address_name_fault(name);
    return !fault ||
           MQ_NODE_FAIL(node, loader->error, "bad destination '%s': %s", node->text, fault);
}

bool mq_load_name(struct mq_loader *loader, const struct mq_node *key)
{
    size_t length = strlen(key->text);
    bool valid = length > 0 && length <= 100 && !strchr(key->text, '.');
    for (size_t i = 0; i < length; i++) {
        valid = valid && !iscntrl((unsigned char)key->text[i]);
    }
    return valid || MQ_NODE_FAIL(key, loader->error,
                                 "'%s' cannot be a name: use 1 to 100 bytes without a dot, since "
                                 "NAME.2 means an instance",
                                 key->text);
}

/* Narrows `clients` to one of them, if there is a number. */
static bool load_instance(struct mq_loader *loader, const struct mq_node *node, const char *name,
                          struct mq_slice number_text, struct mq_clients *clients)
{
    uint64_t number = 0;
    if (!number_text.data) {
        return true;
    }
    if (!mq_slice_to_number(number_text, &number) || number < 1 || number > clients->count) {
        return MQ_NODE_FAIL(node, loader->error,
                            "there is no '%s': the instances are %s.1 to %s.%u", node->text, name,
                            name, clients->count);
    }
    *clients = (struct mq_clients){clients->first + (uint32_t)number - 1, 1};
    return true;
}

bool mq_load_reference(struct mq_loader *loader, const struct mq_node *node,
                       const struct mq_client_plan **plan, struct mq_clients *clients,
                       uint32_t *broker)
{
    const struct mq_scenario *scenario = loader->scenario;
    if (!mq_node_expect(node, MQ_NODE_TEXT, "a name", loader->error)) {
        return false;
    }
    struct mq_slice number = mq_slice_of(node->text);
    struct mq_suggest suggest = {.typed = mq_slice_split(&number, '.')};
    const struct mq_named *named = mq_map_find(&loader->client_indexes, suggest.typed);
    *plan = named ? &scenario->clients.items[named->index] : NULL;
    if (named) {
        *clients = (*plan)->rows;
        return load_instance(loader, node, (*plan)->name, number, clients);
    }
    MQ_EACH(team, scenario->teams)
    {
        if (mq_slice_equal(suggest.typed, mq_slice_of(team->name))) {
            *plan = &scenario->clients.items[team->first_plan];
            *clients = team->rows;
            return load_instance(loader, node, team->name, number, clients);
        }
        mq_suggest_offer(&suggest, team->name);
    }
    for (uint32_t i = 0; broker && i < scenario->brokers.count; i++) {
        if (strcmp(scenario->brokers.items[i].name, node->text) == 0) {
            *broker = i;
            return true;
        }
        mq_suggest_offer(&suggest, scenario->brokers.items[i].name);
    }
    MQ_EACH(client, scenario->clients)
    {
        mq_suggest_offer(&suggest, client->name);
    }
    mq_suggest_fail(&suggest, broker ? "broker or client" : "client", loader->error);
    mq_node_locate(node, loader->error);
    return false;
}

/* Settings for a queue that nobody uses are nearly always a misspelling. Looking for the
 * right name is slow, so a scenario with hundreds of both goes without. */
static bool check_queues_are_used(struct mq_loader *loader, const struct mq_node *queues)
{
    size_t count = queues ? queues->children.count : 0;
    for (size_t i = 0; i < count && count * loader->scenario->places.count <= COMPARISONS_MAX;
         i++) {
        const struct mq_node *key = queues->children.items[i].key;
        struct mq_suggest suggest = {.typed = mq_slice_of(key->text)};
        mq_slice_take(&suggest.typed, MQ_SLICE("queue/"));
        if (mq_name_is_pattern(suggest.typed) ||
            mq_scenario_find_place(loader->scenario,
                                   (struct mq_address){MQ_ADDRESS_QUEUE, suggest.typed})) {
            continue;
        }
        MQ_EACH(place, loader->scenario->places)
        {
            if (place->address.kind == MQ_ADDRESS_QUEUE) {
                mq_suggest_offer(&suggest, place->address.name.data);
            }
        }
        if (suggest.distance <= 2) {
            mq_suggest_fail(&suggest, "queue", loader->error);
            mq_node_locate(key, loader->error);
            return false;
        }
    }
    return true;
}

const char *mq_load_path_beside(struct mq_loader *loader, const char *file, const char *path)
{
    const char *slash = path[0] == '/' ? NULL : strrchr(file, '/');
    return mq_document_keep(&loader->scenario->document,
                            mq_format("%.*s%s", slash ? (int)(slash + 1 - file) : 0, file, path));
}

static bool load_network(struct mq_loader *loader, const struct mq_node *node,
                         const struct network *network, const char *path)
{
    struct mq_scenario *scenario = loader->scenario;
    scenario->latency_ns = network->latency_ns;
    scenario->bandwidth = network->bandwidth;
    scenario->splits = network->splits;
    scenario->websocket = network->websocket;
    scenario->platform_node = mq_node_get(node, "platform");
    if (!network->platform) {
        return true;
    }
    if (mq_node_get(node, "latency") || mq_node_get(node, "bandwidth")) {
        return MQ_NODE_FAIL(
            node, loader->error,
            "a platform file has its own latencies and bandwidths; give one or the other");
    }
    scenario->platform_path = mq_load_path_beside(loader, path, network->platform);
    return true;
}

static const char *name_of_file(struct mq_document *document, const char *path)
{
    const char *slash = strrchr(path, '/');
    char *name = mq_document_keep(document, mq_format("%s", slash ? slash + 1 : path));
    char *dot = strrchr(name, '.');
    if (dot && dot != name) {
        *dot = '\0';
    }
    return name;
}

static const char *printable(struct mq_document *document, const char *text)
{
    char *copy = mq_document_keep(document, mq_slice_copy(mq_slice_trim(mq_slice_of(text))));
    for (char *end = copy; (end = strchr(end, '\n'));) {
        *end = ' ';
    }
    mq_text_make_printable(copy);
    return copy;
}

static bool load_sections(struct mq_loader *loader, const struct mq_node *root, const char *path)
{
    struct mq_scenario *scenario = loader->scenario;
    struct sections sections = {
        .name = "", .about = "", .seed = 1, .network = {100 * MQ_US, 10e9 / 8, NULL, false, false}};
    if (!mq_fields_read(root, section_fields, &sections, loader->error)) {
        return false;
    }
    scenario->name =
        printable(&scenario->document,
                  sections.name[0] ? sections.name : name_of_file(&scenario->document, path));
    scenario->about = printable(&scenario->document, sections.about);
    scenario->seed = sections.seed;
    scenario->patience_ns = sections.patience_ns;
    MQ_PUSH(scenario->places) = (struct mq_place_plan){0};
    mq_load_dead_letters(loader, MQ_DEFAULT_DEAD_LETTER);
    if (!load_network(loader, mq_node_get(root, "network"), &sections.network, path) ||
        !mq_load_brokers(loader, sections.brokers) ||
        !mq_load_clients(loader, sections.clients, sections.defaults)) {
        return false;
    }
    MQ_EACH(broker, scenario->brokers)
    {
        if (!check_queues_are_used(loader, broker->settings.queues.node)) {
            return false;
        }
    }
    return mq_load_timeline(loader, sections.timeline) &&
           mq_load_expectations(loader, sections.expect);
}

static bool weigh(const struct mq_node *node, size_t uses, int depth, size_t *bytes,
                  struct mq_error *error)
{
    if (!node) {
        return true;
    }
    *bytes += uses * (NODE_BYTES + strlen(node->text));
    if (depth > FULL_DEPTH_MAX) {
        return MQ_NODE_FAIL(node, error,
                            "aliases and parameters nest this more than %d levels deep",
                            FULL_DEPTH_MAX);
    }
    if (*bytes > FULL_BYTES_MAX) {
        return MQ_NODE_FAIL(node, error,
                            "with its aliases, parameters and defaults written out, the scenario "
                            "passes %d MiB here; use `count` for clients that are alike",
                            FULL_BYTES_MAX >> 20);
    }
    MQ_EACH(pair, node->children)
    {
        if (!weigh(pair->key, uses, depth + 1, bytes, error) ||
            !weigh(pair->value, uses, depth + 1, bytes, error)) {
            return false;
        }
    }
    return true;
}

/* Aliases, parameters and defaults each have their own bound, but they multiply each other. */
static bool check_full_size(const struct mq_node *root, struct mq_error *error)
{
    const struct mq_node *clients = mq_node_get(root, "clients");
    size_t bytes = 0;
    return weigh(root, 1, 0, &bytes, error) &&
           weigh(mq_node_get(root, "defaults"), clients ? clients->children.count : 0, 1, &bytes,
                 error);
}

static bool load_root(struct mq_scenario *scenario, struct mq_node *root, const char *path,
                      const char *const *settings, size_t setting_count, struct mq_error *error)
{
    struct mq_loader loader = {.scenario = scenario, .error = error};
    bool ok = root && mq_node_expect(root, MQ_NODE_MAP, "a scenario", error);
    if (ok && mq_is_workload(root)) {
        root = mq_workload_translate(&loader, root, path, settings, setting_count);
        ok = root;
    } else {
        ok = ok && mq_load_params(&loader, root, settings, setting_count) &&
             check_full_size(root, error);
    }
    scenario->root = root;
    ok = ok && load_sections(&loader, root, path);
    mq_map_clear(&loader.client_indexes);
    mq_map_clear(&loader.replays);
    return ok;
}

bool mq_scenario_load(struct mq_scenario *scenario, const char *path, const char *const *settings,
                      size_t setting_count, struct mq_error *error)
{
    *scenario = (struct mq_scenario){0};
    return load_root(scenario, mq_document_load(&scenario->document, path, error), path, settings,
                     setting_count, error);
}

bool mq_scenario_read(struct mq_scenario *scenario, const char *path, struct mq_slice yaml,
                      const char *const *settings, size_t setting_count, struct mq_error *error)
{
    *scenario = (struct mq_scenario){0};
    return load_root(scenario, mq_document_parse(&scenario->document, path, yaml, error), path,
                     settings, setting_count, error);
}

bool mq_scenario_parse(struct mq_scenario *scenario, const char *source, struct mq_slice yaml,
                       struct mq_error *error)
{
    return mq_scenario_read(scenario, source, yaml, NULL, 0, error);
}

void mq_scenario_fini(struct mq_scenario *scenario)
{
    MQ_EACH(broker, scenario->brokers)
    {
        mq_settings_fini(&broker->settings);
        MQ_RELEASE(broker->links);
    }
    MQ_EACH(client, scenario->clients)
    {
        MQ_RELEASE(client->brokers);
        MQ_RELEASE(client->protocols);
        MQ_RELEASE(client->send.priorities);
        MQ_RELEASE(client->send.properties);
        MQ_RELEASE(client->request.priorities);
        MQ_RELEASE(client->request.properties);
    }
    MQ_RELEASE(scenario->brokers);
    MQ_RELEASE(scenario->clients);
    MQ_RELEASE(scenario->places);
    MQ_RELEASE(scenario->timeline);
    MQ_RELEASE(scenario->teams);
    MQ_RELEASE(scenario->notes);
    mq_buffer_fini(&scenario->payload);
    MQ_RELEASE(scenario->expectations);
    mq_map_clear(&scenario->place_indexes);
    mq_document_fini(&scenario->document);
}
