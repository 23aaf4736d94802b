#include "reports/replay_stage.h"

/* In a run of a few messages it matters which client gets which, so more are kept apart. */
enum { FEW_SENDS = 200, APART_AMONG_FEW = 12, APART_AMONG_MANY = 8 };
enum { SMALL_TEAM = 3, SPOTS_APART = 12, TEMPORARIES_APART = 3 };

static size_t count_parties(const uint32_t *team_sizes, size_t team_count, uint32_t folded_above)
{
    size_t count = 0;
    for (size_t team = 0; team < team_count; team++) {
        count += team_sizes[team] > folded_above ? 1 : team_sizes[team];
    }
    return count;
}

/* Adds the row to the figurant numbered `*shared`, which is made first if that is 0. */
static uint8_t join(mq_figurants *figurants, uint8_t *shared, uint32_t row, const char *name)
{
    if (!*shared) {
        *shared = (uint8_t)MQ_RECORD(*figurants, ((struct mq_figurant){row, 0, name}));
    }
    figurants->items[*shared].count++;
    return *shared;
}

static void cast_clients(struct mq_replay_stage *stage)
{
    const struct mq_history *history = stage->index->history;
    size_t count = history->clients.count;
    bool *acts = mq_alloc(count * sizeof *acts);
    MQ_EACH_ROW(row, history->clients)
    {
        acts[row] = true;
    }
    MQ_EACH_ROW(row, history->subscriptions)
    {
        acts[mq_history_connection_of(history, row)->client] = false;
    }
    MQ_EACH_ROW(row, history->subscriptions)
    {
        acts[mq_history_connection_of(history, row)->client] |=
            !history->subscriptions.items[row].sweeps;
    }
    uint32_t *team_sizes = mq_alloc(count * sizeof *team_sizes);
    MQ_EACH_ROW(row, history->clients)
    {
        team_sizes[history->clients.items[row].team] += acts[row];
    }
    size_t apart_max = history->sends.count <= FEW_SENDS ? APART_AMONG_FEW : APART_AMONG_MANY;
    uint32_t folded_above = count_parties(team_sizes, count, UINT32_MAX) <= apart_max   ? UINT32_MAX
                            : count_parties(team_sizes, count, SMALL_TEAM) <= apart_max ? SMALL_TEAM
                                                                                        : 1;
    uint8_t *party_of_team = mq_alloc(count);
    uint8_t others = 0;
    MQ_EACH_ROW(row, history->clients)
    {
        uint32_t team = history->clients.items[row].team;
        uint8_t own = 0;
        uint8_t *party = team_sizes[team] > folded_above ? &party_of_team[team] : &own;
        bool has_room = *party || stage->parties.count < MQ_PARTIES - 1;
        if (acts[row]) {
            stage->party_of[row] = has_room ? join(&stage->parties, party, row, NULL)
                                            : join(&stage->parties, &others, row, "other clients");
        }
    }
    free(party_of_team);
    free(team_sizes);
    free(acts);
}

static void cast_destinations(struct mq_replay_stage *stage)
{
    const struct mq_history *history = stage->index->history;
    size_t temporary_count = 0;
    MQ_EACH_ROW(row, history->destinations)
    {
        temporary_count += history->destinations.items[row].kind == MQ_ADDRESS_TEMPORARY;
    }
    uint8_t temporaries = 0;
    uint8_t others = 0;
    MQ_EACH_ROW(row, history->destinations)
    {
        const struct mq_stream_facts *queue =
            &stage->index->streams.items[stage->index->queue_stream[row]];
        /* A queue that nobody uses may get dead letters, and is drawn only if it does. */
        bool is_used = stage->index->sent_to[row].count || queue->sites || !queue->destination;
        uint8_t own = 0;
        if (history->destinations.items[row].kind == MQ_ADDRESS_TEMPORARY &&
            temporary_count > (history->sends.count <= FEW_SENDS ? TEMPORARIES_APART : 1)) {
            stage->spot_of[row] = join(&stage->spots, &temporaries, row, "temporary queues");
        } else if (stage->spots.count <= SPOTS_APART + (is_used ? 0 : SMALL_TEAM)) {
            stage->spot_of[row] = join(&stage->spots, &own, row, NULL);
        } else {
            stage->spot_of[row] = join(&stage->spots, &others, row, "other destinations");
        }
    }
}

unsigned mq_replay_broker(struct mq_replay_stage *stage, uint32_t broker)
{
    unsigned at = 0;
    while (at < stage->brokers.count && stage->brokers.items[at] != broker) {
        at++;
    }
    if (at == stage->brokers.count && at < MQ_SPOTS) {
        MQ_PUSH(stage->brokers) = broker;
    }
    return MQ_MIN(at, MQ_SPOTS - 1);
}

void mq_replay_stage_init(struct mq_replay_stage *stage, const struct mq_index *index,
                          size_t broker_count)
{
    *stage = (struct mq_replay_stage){
        .index = index,
        .party_of = mq_alloc(index->history->clients.count),
        .spot_of = mq_alloc(index->history->destinations.count),
    };
    MQ_PUSH(stage->parties) = (struct mq_figurant){.name = ""};
    MQ_PUSH(stage->spots) = (struct mq_figurant){.name = ""};
    for (uint32_t broker = 0; broker < broker_count; broker++) {
        MQ_PUSH(stage->brokers) = broker;
    }
    cast_clients(stage);
    cast_destinations(stage);
}

void mq_replay_stage_fini(struct mq_replay_stage *stage)
{
    MQ_RELEASE(stage->parties);
    MQ_RELEASE(stage->spots);
    MQ_RELEASE(stage->brokers);
    free(stage->party_of);
    free(stage->spot_of);
}
