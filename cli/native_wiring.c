#include "cli/native_wiring.h"

#include "cli/relay.h"

enum { STORE = MQ_BROKERS_MAX };

struct mq_wire {
    struct mq_relay relay;
    uint32_t from, to; /* brokers, or to the STORE */
};

static bool needs_relays(const struct mq_scenario *scenario)
{
    MQ_EACH(fault, scenario->timeline)
    {
        if (!fault->clients.count &&
            (fault->kind == MQ_FAULT_PARTITION || fault->kind == MQ_FAULT_ISOLATE ||
             fault->kind == MQ_FAULT_SLOW)) {
            return true;
        }
    }
    return false;
}

bool mq_wiring_reaches_store(const struct mq_wiring *wiring)
{
    return wiring->database && wiring->database->endpoint.host[0];
}

/* Replaces the endpoint by that of a relay to it. */
static bool add_wire(struct mq_wiring *wiring, uint32_t from, uint32_t to,
                     struct mq_endpoint *endpoint, struct mq_error *error)
{
    struct mq_wire *wire = mq_alloc(sizeof *wire);
    if (!mq_relay_init(&wire->relay, wiring->native, endpoint, error)) {
        free(wire);
        return false;
    }
    wire->from = from;
    wire->to = to;
    wire->relay.far.is_spared = to == STORE;
    *endpoint = wire->relay.listener.endpoint;
    MQ_PUSH(wiring->wires) = wire;
    return true;
}

static bool set_store(struct mq_wiring *wiring, uint32_t broker, struct mq_document *document,
                      struct mq_node *settings, struct mq_error *error)
{
    struct mq_endpoint endpoint = wiring->database->endpoint;
    bool is_relayed = mq_wiring_reaches_store(wiring) && needs_relays(wiring->scenario);
    if (is_relayed && !add_wire(wiring, broker, STORE, &endpoint, error)) {
        return false;
    }
    char *url =
        mq_run_database_url(wiring->database, wiring->scenario->brokers.items[broker].primary,
                            is_relayed ? &endpoint : NULL);
    mq_document_set(document, settings, "store", "%s", url);
    free(url);
    return true;
}

/* `urls` has one for each broker of the crew that the link leads to. */
static bool set_link(struct mq_wiring *wiring, uint32_t broker, const struct mq_link_plan *link,
                     struct mq_document *document, struct mq_node *urls, struct mq_error *error)
{
    struct mq_crew crew = mq_scenario_crew(wiring->scenario, link->to);
    for (size_t i = 0; i < crew.count; i++) {
        struct mq_url url = wiring->target->urls[crew.items[i]][MQ_PROTOCOL_OPENWIRE];
        if (needs_relays(wiring->scenario) &&
            !add_wire(wiring, broker, crew.items[i], &url.endpoint, error)) {
            return false;
        }
        urls->children.items[i].value->text = mq_document_keep(document, mq_url_show(&url));
    }
    return true;
}

bool mq_wiring_configure(struct mq_wiring *wiring, uint32_t broker, struct mq_buffer *yaml,
                         struct mq_error *error)
{
    const struct mq_broker_plan *plan = &wiring->scenario->brokers.items[broker];
    struct mq_document document = {0};
    struct mq_node *settings = mq_document_copy(
        &document, plan->node
                       ? plan->node
                       : &(struct mq_node){.kind = MQ_NODE_MAP, .text = "", .source = plan->name});
    bool ok = !wiring->database || set_store(wiring, broker, &document, settings, error);
    for (size_t i = 0; ok && i < plan->links.count; i++) {
        const struct mq_node *link = mq_node_get(settings, "links")->children.items[i].value;
        ok = set_link(wiring, broker, &plan->links.items[i], &document, mq_node_get(link, "to"),
                      error);
    }
    mq_node_write(settings, yaml);
    mq_document_fini(&document);
    return ok;
}

void mq_link_faults_cut(struct mq_link_faults *faults, enum mq_direction direction, bool on)
{
    int step = on ? 1 : -1;
    faults->mute += direction != MQ_INBOUND ? step : 0;
    faults->deaf += direction != MQ_OUTBOUND ? step : 0;
}

void mq_wiring_isolate(struct mq_wiring *wiring, uint32_t broker, enum mq_direction direction,
                       bool on)
{
    MQ_EACH(wire, wiring->wires)
    {
        if ((*wire)->from == broker) {
            mq_link_faults_cut(&(*wire)->relay.far.faults, direction, on);
        }
    }
}

void mq_wiring_slow(struct mq_wiring *wiring, uint32_t broker, struct mq_slowness slowness)
{
    MQ_EACH(wire, wiring->wires)
    {
        if ((*wire)->from == broker) {
            (*wire)->relay.far.faults.slowness = slowness;
        }
    }
}

void mq_wiring_partition(struct mq_wiring *wiring, const struct mq_fault_plan *sides, bool on)
{
    uint32_t other = sides->of_store ? STORE : sides->other;
    MQ_EACH(each, wiring->wires)
    {
        struct mq_wire *wire = *each;
        if (wire->from == sides->broker && wire->to == other) {
            mq_link_faults_cut(&wire->relay.far.faults, sides->direction, on);
        } else if (wire->from == other && wire->to == sides->broker) {
            mq_link_faults_cut(&wire->relay.far.faults, mq_direction_reverse(sides->direction), on);
        }
    }
}

void mq_wiring_mend(struct mq_wiring *wiring)
{
    MQ_EACH(wire, wiring->wires)
    {
        (*wire)->relay.far.faults = (struct mq_link_faults){0};
    }
}

void mq_wiring_fini(struct mq_wiring *wiring)
{
    MQ_EACH(wire, wiring->wires)
    {
        mq_relay_fini(&(*wire)->relay);
        free(*wire);
    }
    MQ_RELEASE(wiring->wires);
}
