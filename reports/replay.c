/* The page gets the run as JSON, and draws it itself; assets/replay_model.js has the types. */
#include "reports/replay.h"

#include "reports/page.h"
#include "reports/replay_cast.h"
#include "reports/replay_windows.h"
#include "scenarios/engine/scenario.h"

enum { STORIES_SENDS_MAX = 200 };

static const char *const role_names[MQ_PLACE_ROLES] = {
    "nowhere", "source",  "sending", "published", "delayed", "waiting", "held",   "working",
    "done",    "refused", "expired", "dropped",   "lost",    "unseen",  "online", "subscribed",
};

enum list { PLACES, MESSAGES, CLIENTS, DESTINATIONS, LISTS };

/* Moves refer to lists that hold only what they mention. Item 0 of each is none. */
struct script {
    struct mq_replay_stage stage;
    const struct mq_result *result;
    json_t *lists[LISTS];
    struct mq_map mentioned;
};

struct mention {
    struct mq_map_node in_map;
    json_int_t number;
};

static json_t *describe(const struct script *script, enum list list, uint32_t row)
{
    const struct mq_history *history = script->result->history;
    struct mq_place_parts place = mq_replay_place_parts((uint16_t)row);
    switch (list) {
    case PLACES:
        return json_pack("{sssisi}", "role", role_names[place.role], "party", place.party, "spot",
                         place.spot);
    case MESSAGES:
        return mq_replay_describe_message(&script->stage, script->result, row,
                                          row && (history->sends.count <= STORIES_SENDS_MAX ||
                                                  mq_replay_is_witness(script->result, row)));
    case CLIENTS:
        return json_pack("[oi]", mq_replay_text(history->clients.items[row].name),
                         script->stage.party_of[row]);
    default:
        return json_pack("[oi]", mq_replay_text(history->destinations.items[row].name),
                         script->stage.spot_of[row]);
    }
}

static json_int_t mention(struct script *script, enum list list, uint32_t row)
{
    uint32_t key[] = {list, row};
    struct mention *known = mq_map_find(&script->mentioned, MQ_KEY(key));
    if (!known) {
        known = mq_map_insert(&script->mentioned, MQ_KEY(key), sizeof *known);
        known->number = (json_int_t)json_array_size(script->lists[list]);
        json_array_append_new(script->lists[list], describe(script, list, row));
    }
    return known->number;
}

static json_t *describe_moves(struct script *script, const mq_moves *moves)
{
    json_t *list = json_array();
    MQ_EACH(move, *moves)
    {
        json_int_t from = mention(script, PLACES, move->from);
        json_array_append_new(
            list, json_pack("[IiiIiIIIII]", (json_int_t)move->time_ns, move->kind, move->nuance,
                            mention(script, MESSAGES, move->message), move->token,
                            mention(script, CLIENTS, move->client),
                            mention(script, DESTINATIONS, move->destination), from,
                            mention(script, PLACES, move->to), (json_int_t)move->count));
    }
    return list;
}

static json_t *describe_window(struct script *script, const struct mq_replay_window *window)
{
    json_t *counts = json_array();
    for (uint32_t place = MQ_AT_NOWHERE + 1; place < MQ_PLACES; place++) {
        if (window->counts[place]) {
            json_array_append_new(counts, json_pack("[II]", mention(script, PLACES, place),
                                                    (json_int_t)window->counts[place]));
        }
    }
    return json_pack("{sIsosososo}", "anchor", (json_int_t)window->anchor_ns, "from",
                     window->from_ns == INT64_MIN ? json_null() : json_integer(window->from_ns),
                     "until",
                     window->until_ns == MQ_NEVER ? json_null() : json_integer(window->until_ns),
                     "counts", counts, "moves", describe_moves(script, &window->moves));
}

static json_t *describe_checks(struct script *script, const struct mq_replay_cut *cut)
{
    json_t *checks = json_array();
    for (int check = 0; check < MQ_CHECKS; check++) {
        const struct mq_finding *finding = &script->result->judgement.findings[check];
        if (finding->violations) {
            uint32_t send = finding->messages.count ? finding->messages.items[0] : 0;
            uint32_t message = script->result->history->sends.items[send].message;
            json_array_append_new(checks, json_pack("{sssosIsI}", "name", mq_check_names[check],
                                                    "happened", mq_replay_text(finding->happened),
                                                    "at", (json_int_t)cut->witnessed_ns[check],
                                                    "message", mention(script, MESSAGES, message)));
        }
    }
    return checks;
}

static json_t *list_words(const char *const *words, size_t count)
{
    json_t *list = json_array();
    for (size_t at = 0; at < count; at++) {
        json_array_append_new(list, json_string(words[at]));
    }
    return list;
}

/* Where faults strike, where proofs begin, and where faults end. */
static mq_times find_moments(const json_t *faults, const struct mq_result *result)
{
    mq_times moments = {0};
    size_t at = 0;
    json_t *fault = NULL;
    json_array_foreach(faults, at, fault)
    {
        MQ_PUSH(moments) = json_integer_value(json_object_get(fault, "at"));
    }
    for (int check = 0; check < MQ_CHECKS; check++) {
        const struct mq_finding *finding = &result->judgement.findings[check];
        if (finding->violations && finding->messages.count) {
            MQ_PUSH(moments) =
                mq_index_send(&result->index, finding->messages.items[0])->started_ns -
                result->history->zero_ns;
        }
    }
    json_array_foreach(faults, at, fault)
    {
        if (json_is_integer(json_object_get(fault, "until"))) {
            MQ_PUSH(moments) = json_integer_value(json_object_get(fault, "until"));
        }
    }
    return moments;
}

static json_t *describe_run(const struct mq_result *result, const struct mq_scenario *scenario,
                            bool offers_why)
{
    static const char *const list_names[LISTS] = {"places", "messages", "clients", "destinations"};
    const struct mq_history *history = result->history;
    struct script script = {.result = result};
    mq_replay_stage_init(&script.stage, &result->index, scenario ? scenario->brokers.count : 0);
    json_t *data = json_pack("{sbsIsoso}", "offersWhy", offers_why, "end",
                             (json_int_t)(history->ended_ns - history->zero_ns), "kinds",
                             list_words(mq_move_names, MQ_MOVE_KINDS), "nuances",
                             list_words(mq_nuance_names, MQ_NUANCES));
    for (int list = 0; list < LISTS; list++) {
        json_object_set_new(data, list_names[list], script.lists[list] = json_array());
        mention(&script, list, 0);
    }
    mq_replay_describe_stage(data, &script.stage, result, scenario);
    mq_times moments = find_moments(json_object_get(data, "faults"), result);
    struct mq_replay_cut cut;
    mq_replay_cut_init(&cut, &script.stage, result, &moments);
    json_t *windows = json_array();
    bool is_whole = false;
    MQ_EACH(window, cut.windows)
    {
        json_array_append_new(windows, describe_window(&script, window));
        is_whole |= window->from_ns == INT64_MIN && window->until_ns == MQ_NEVER;
    }
    json_object_set_new(data, "windows", windows);
    json_object_set_new(data, "lives",
                        is_whole ? json_array() : describe_moves(&script, &cut.lives));
    json_object_set_new(data, "checks", describe_checks(&script, &cut));
    mq_replay_cut_fini(&cut);
    MQ_RELEASE(moments);
    mq_map_clear(&script.mentioned);
    mq_replay_stage_fini(&script.stage);
    return data;
}

void mq_replay_put(const struct mq_result *result, const struct mq_scenario *scenario,
                   bool offers_why, struct mq_buffer *page)
{
    json_t *data = describe_run(result, scenario, offers_why);
    char *text = json_dumps(data, JSON_COMPACT);
    MQ_ASSERT(text);
    mq_buffer_add_text(page, "<section class=\"replay\"><h2>Replay</h2>\n"
                             "<noscript><p>The replay needs JavaScript.</p></noscript>\n"
                             "<script type=\"application/json\">");
    /* Only a "<" can end the element or change how it is read, and JSON has those only in text. */
    for (const char *at = text; *at; at++) {
        if (*at == '<') {
            mq_buffer_add_text(page, "\\u003c");
        } else {
            mq_buffer_add_byte(page, *at);
        }
    }
    mq_buffer_add_text(page, "</script></section>\n");
    free(text);
    json_decref(data);
}

bool mq_replay_load(const char *assets_folder, struct mq_buffer *style, struct mq_buffer *script,
                    struct mq_error *error)
{
    static const char *const scripts[] = {
        "replay_dom.js",      "replay_words.js",  "replay_model.js",    "replay_picture.js",
        "replay_sequence.js", "replay_follow.js", "replay_controls.js", "replay_player.js",
    };
    bool loaded = mq_page_load_asset(assets_folder, "replay.css", style, error);
    for (size_t at = 0; loaded && at < MQ_COUNT(scripts); at++) {
        loaded = mq_page_load_asset(assets_folder, scripts[at], script, error);
    }
    return loaded;
}
