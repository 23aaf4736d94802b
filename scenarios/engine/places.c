#include "scenarios/engine/places.h"

#include "scenarios/engine/needs.h"

static uint32_t dead_letter_place(const struct mq_scenario *scenario, uint32_t broker,
                                  uint32_t place)
{
    struct mq_address address = scenario->places.items[place].address;
    const struct mq_queue_settings *queue =
        mq_settings_queue(&scenario->brokers.items[broker].settings,
                          address.kind == MQ_ADDRESS_QUEUE ? address.name : MQ_SLICE(""));
    uint32_t dead = mq_scenario_find_place(
        scenario, (struct mq_address){MQ_ADDRESS_QUEUE, mq_slice_of(queue->dead_letter)});
    return dead == place ? 0 : dead;
}

static bool has_several_realms(const struct mq_scenario *scenario)
{
    MQ_EACH(broker, scenario->brokers)
    {
        if (broker->realm) {
            return true;
        }
    }
    return false;
}

/* A virtual topic and its queues are known by how they start, so the run's prefix goes after that.
 */
static char *name_on_wire(const struct mq_run *run, const struct mq_place_plan *plan,
                          uint32_t broker)
{
    struct mq_slice rest = plan->copied_from
                               ? run->scenario->places.items[plan->copied_from].address.name
                               : plan->address.name;
    mq_slice_take(&rest, MQ_SLICE(MQ_VIRTUAL_PREFIX));
    int kept = (int)(plan->address.name.size - rest.size);
    return has_several_realms(run->scenario) && run->target->is_foreign
               ? mq_format("%.*s%s%u.%s", kept, plan->address.name.data, run->prefix, broker,
                           rest.data)
               : mq_format("%.*s%s%s", kept, plan->address.name.data, run->prefix, rest.data);
}

static void declare_realm(struct mq_run *run, uint32_t broker)
{
    const struct mq_scenario *scenario = run->scenario;
    bool several = has_several_realms(scenario);
    MQ_EACH_ROW(place, scenario->places)
    {
        const struct mq_place_plan *plan = &scenario->places.items[place];
        char *name = mq_place_name(plan);
        struct mq_past_destination past = {
            .name = mq_format("%s%s%s", name, several ? " on " : "",
                              several ? scenario->brokers.items[broker].name : ""),
            .kind = plan->address.kind,
            .broker = broker,
            .dead_letter =
                mq_place_row(scenario, broker, dead_letter_place(scenario, broker, place)),
            .copied_from = mq_place_row(scenario, broker, plan->copied_from),
        };
        free(name);
        name = name_on_wire(run, plan, broker);
        mq_recording_add_destination(&run->recording, past,
                                     (struct mq_wire_destination){.name = name});
    }
}

void mq_places_declare(struct mq_run *run)
{
    for (uint32_t broker = 0; broker < run->scenario->brokers.count; broker++) {
        if (run->scenario->brokers.items[broker].realm == broker) {
            declare_realm(run, run->scenario->brokers.items[broker].primary);
        }
    }
}

/* A foreign broker has not read the scenario's settings. ActiveMQ, and mqlabd unless told
 * otherwise, put all dead letters in one shared queue. Each message therefore carries a tag that
 * names the run and the scenario's dead-letter queue, which becomes a selector on the shared one.
 */
static void find_dead_letters(struct mq_run *run, const char *shared_queue)
{
    struct mq_history *history = mq_run_history(run);
    const struct mq_scenario *scenario = run->scenario;

    MQ_EACH_ROW(row, history->destinations)
    {
        uint32_t *dead = &history->destinations.items[row].dead_letter;
        if (!*dead || !shared_queue ||
            scenario->places.items[(*dead - 1) % (scenario->places.count - 1) + 1].is_sent_to) {
            *dead = 0;
            continue;
        }
        struct mq_wire_destination *wire = &run->recording.wire.items[*dead];
        char *tag = mq_format("%s%u", run->prefix, *dead);
        if (!wire->selector) {
            free(wire->name);
            wire->name = mq_format("%s", shared_queue);
            wire->selector = mq_format(MQ_TAG_PROPERTY " = '%s'", tag);
        }
        run->recording.wire.items[row].tag = tag;
    }
}

static bool vet_client(const struct mq_run *run, const struct mq_client_plan *plan,
                       const struct mq_broker_profile *profile, struct mq_error *error)
{
    MQ_EACH(own, plan->protocols)
    {
        enum mq_protocol protocol = run->target->urls[0][*own].protocol;
        /* Local transactions stand in for XA, and MQTT's options mean nothing to other protocols.
         */
        mq_abilities asked =
            ~(MQ_ABILITY(XA) |
              (protocol == MQ_PROTOCOL_MQTT ? 0 : MQ_ABILITY(QOS_2) | MQ_ABILITY(MQTT_5)));
        if (!mq_needs_check(plan, mq_needs_lacking(plan, protocol) & asked,
                            mq_protocol_names[protocol], error)) {
            return false;
        }
        if (profile && !mq_needs_check(plan,
                                       (profile->conventions[protocol].lacks |
                                        (profile->dead_letters ? 0 : MQ_ABILITY(DEAD_LETTERS))) &
                                           asked,
                                       profile->name, error)) {
            return false;
        }
    }
    return true;
}

static bool vet(struct mq_run *run, const struct mq_broker_profile *profile)
{
    struct mq_error error;
    MQ_EACH(plan, run->scenario->clients)
    {
        if (!vet_client(run, plan, profile, &error)) {
            mq_run_abandon(run, false, "%s", error.message);
            return false;
        }
    }
    return true;
}

const struct mq_url *mq_places_queue_url(const struct mq_run *run, uint32_t broker)
{
    const struct mq_url *url = run->target->urls[broker];
    while (url < &run->target->urls[broker][MQ_PROTOCOL_COUNT - 1] &&
           mq_client_calls_of(url->protocol)->lacks & MQ_ABILITY(QUEUES)) {
        url++;
    }
    return url;
}

/* The history knows one dead-letter queue for each destination. */
static bool vet_dead_letters(struct mq_run *run)
{
    const struct mq_scenario *scenario = run->scenario;
    for (uint32_t broker = 1; broker < scenario->brokers.count; broker++) {
        uint32_t realm = scenario->brokers.items[broker].realm;
        MQ_EACH_ROW(place, scenario->places)
        {
            if (dead_letter_place(scenario, broker, place) !=
                dead_letter_place(scenario, realm, place)) {
                mq_run_abandon(
                    run, false,
                    "the brokers '%s' and '%s' share '%s', so give it the same dead_letter on both",
                    scenario->brokers.items[realm].name, scenario->brokers.items[broker].name,
                    scenario->places.items[place].address.name.data);
                return false;
            }
        }
    }
    return true;
}

bool mq_places_vet_target(struct mq_run *run)
{
    return run->target->is_foreign
               ? vet(run, mq_broker_profiles_pick(run->target->profiles, MQ_SLICE("")))
               : vet_dead_letters(run);
}

bool mq_places_meet_broker(struct mq_run *run, struct mq_slice server_name)
{
    static const struct mq_broker_profile unknown = {.name = "a broker without a profile"};
    if (run->has_met_broker || !run->target->is_foreign) {
        return true;
    }
    const struct mq_broker_profile *profile =
        mq_broker_profiles_pick(run->target->profiles, server_name);
    if (!vet(run, profile ? profile : &unknown)) {
        return false;
    }
    if (profile) {
        memcpy(run->recording.conventions, profile->conventions, sizeof profile->conventions);
    }
    run->has_met_broker = true;
    bool selects =
        !(mq_client_calls_of(mq_places_queue_url(run, 0)->protocol)->lacks & MQ_ABILITY(SELECTORS));
    find_dead_letters(run, profile && selects ? profile->dead_letters : NULL);
    return true;
}

uint32_t mq_places_add_temporary(struct mq_run *run, const struct mq_recorder *recorder)
{
    struct mq_past_destination past = {
        .name = mq_format("the reply queue of %s",
                          mq_run_history(run)->clients.items[recorder->client_row].name),
        .kind = MQ_ADDRESS_TEMPORARY,
        .broker = recorder->store,
    };
    /* A number, as ActiveMQ wants, and a new one, since a client keeps its identity. */
    struct mq_wire_destination wire = {.name = mq_format("%u", recorder->connection),
                                       .owner = recorder->connection};
    return mq_recording_add_destination(&run->recording, past, wire);
}
