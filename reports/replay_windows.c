#include "reports/replay_windows.h"

enum {
    WHOLE_ROWS_MAX = 1200, /* sends and deliveries of a run that is shown whole */
    WHOLE_MOVES_MAX = 8000,
    WINDOWS_MAX = 12,
    ROWS_BEFORE = 30, /* sends, and as many deliveries */
    ROWS_AFTER = 60,
    ROWS_SPARE = 120, /* more of one table, while the other has not had its share */
    MOVES_MAX = 1200, /* of a window */
    BYSTANDERS_MAX = 60,
    TOKENS_MAX = 32, /* of one message, that bear its name */
    LIFE_MOVES_MAX = 100,
    LIVES_MOVES_MAX = 8000,
};

static bool is_small(const struct mq_history *history)
{
    return history->sends.count + history->deliveries.count <= WHOLE_ROWS_MAX;
}

static size_t moves_max(const struct mq_replay_cut *cut)
{
    return is_small(cut->result->history) ? WHOLE_MOVES_MAX / cut->windows.count : MOVES_MAX;
}

bool mq_replay_is_witness(const struct mq_result *result, uint32_t message)
{
    for (int check = 0; check < MQ_CHECKS; check++) {
        const mq_rows *sends = &result->judgement.findings[check].messages;
        if (sends->count && mq_index_send(&result->index, sends->items[0])->message == message) {
            return true;
        }
    }
    return false;
}

/* The last thing that a client or the sweep saw; or, if the proof ends with a search in vain, the
 * outage. */
static int64_t witnessed_ns(const struct mq_result *result, const struct mq_finding *finding)
{
    const struct mq_history *history = result->history;
    int64_t drained_ns = MQ_MIN(history->drained_ns, history->ended_ns) - history->zero_ns;
    int64_t seen_ns = finding->witness.count ? finding->witness.items[0].time_ns : 0;
    int64_t outage_ns = MQ_NEVER;
    bool is_absent = false;
    MQ_EACH(step, finding->witness)
    {
        if (step->kind == MQ_STEP_ABSENCE) {
            is_absent = true;
        } else if (step->kind == MQ_STEP_OUTAGE) {
            outage_ns = MQ_MIN(outage_ns, step->time_ns);
        } else if (step->kind == MQ_STEP_OF_SWEEP || step->time_ns <= drained_ns) {
            seen_ns = MQ_MAX(seen_ns, step->time_ns);
        }
    }
    return is_absent && outage_ns != MQ_NEVER ? MQ_MAX(outage_ns, seen_ns) : seen_ns;
}

static int64_t row_ns(const struct mq_history *history, bool of_sends, size_t row)
{
    return (of_sends ? history->sends.items[row].started_ns
                     : history->deliveries.items[row].received_ns) -
           history->zero_ns;
}

/* Narrows it to the rows of a table around its anchor, and returns when it would rather end. */
static int64_t narrow_to_rows(struct mq_replay_window *window, const struct mq_history *history,
                              bool of_sends)
{
    size_t count = of_sends ? history->sends.count : history->deliveries.count;
    size_t low = 1;
    for (size_t high = count; low < high; mq_spill_step()) {
        size_t middle = low + (high - low) / 2;
        if (row_ns(history, of_sends, middle) <= window->anchor_ns) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low > ROWS_BEFORE + 1) {
        window->from_ns = MQ_MAX(window->from_ns, row_ns(history, of_sends, low - ROWS_BEFORE));
    }
    size_t last = MQ_MAX(low, ROWS_BEFORE) + ROWS_AFTER;
    if (last + ROWS_SPARE < count) {
        window->until_ns = MQ_MIN(window->until_ns, row_ns(history, of_sends, last + ROWS_SPARE));
    }
    return last < count ? row_ns(history, of_sends, last) : MQ_NEVER;
}

static bool covers(const struct mq_replay_window *window, int64_t time_ns)
{
    return window->from_ns <= time_ns && time_ns <= window->until_ns;
}

/* Another window that covers a `vital` moment will not do, since it may yet have to shrink. */
static void add_window(struct mq_replay_cut *cut, int64_t anchor_ns, bool vital)
{
    MQ_EACH(window, cut->windows)
    {
        if (vital ? window->anchor_ns == anchor_ns : covers(window, anchor_ns)) {
            return;
        }
    }
    if (cut->windows.count == WINDOWS_MAX) {
        return;
    }
    struct mq_replay_window window = {anchor_ns, INT64_MIN, MQ_NEVER,
                                      .counts = mq_alloc(MQ_PLACES * sizeof *window.counts)};
    if (!is_small(cut->result->history)) {
        int64_t sent_ns = narrow_to_rows(&window, cut->result->history, true);
        int64_t received_ns = narrow_to_rows(&window, cut->result->history, false);
        window.until_ns = MQ_MIN(window.until_ns, MQ_MAX(sent_ns, received_ns));
    }
    MQ_PUSH(cut->windows) = window;
}

#define COMPARE_BY(field)                                                                          \
    if (a->field != b->field) {                                                                    \
        return a->field < b->field ? -1 : 1;                                                       \
    }

static int compare_windows(const void *one, const void *other)
{
    const struct mq_replay_window *a = one;
    const struct mq_replay_window *b = other;
    COMPARE_BY(anchor_ns)
    return 0;
}

/* 0 for nameless moves that can be told as one. */
static int compare_moves(const void *one, const void *other)
{
    const struct mq_move *a = one;
    const struct mq_move *b = other;
    COMPARE_BY(time_ns)
    if (a->leads != b->leads) {
        return a->leads ? -1 : 1;
    }
    COMPARE_BY(message)
    COMPARE_BY(order)
    COMPARE_BY(kind)
    COMPARE_BY(nuance)
    COMPARE_BY(from)
    COMPARE_BY(to)
    return 0;
}

static void tally(int64_t *counts, const struct mq_move *move, int sign)
{
    counts[move->from] -= sign * (int64_t)move->count;
    counts[move->to] += sign * (int64_t)move->count;
}

/* Sorts and merges its moves, and if they are still too many, gives up the instants furthest from
 * its anchor. The anchor's own instant always stays; few places and kinds keep that small. */
static void tidy(struct mq_replay_window *window, size_t count_max)
{
    MQ_SORT(window->moves, compare_moves);
    struct mq_move *moves = window->moves.items;
    size_t count = 0;
    size_t before = 0;
    MQ_EACH(move, window->moves)
    {
        struct mq_move *last = count ? &moves[count - 1] : NULL;
        if (last && compare_moves(last, move) == 0) {
            last->count += move->count;
            last->client = last->client == move->client ? move->client : 0;
            last->destination = last->destination == move->destination ? move->destination : 0;
        } else {
            before += move->time_ns < window->anchor_ns;
            moves[count++] = *move;
        }
    }
    if (count > count_max) {
        size_t first = MQ_MIN(before - MQ_MIN(before, count_max / 3), count - count_max);
        if (first) {
            window->from_ns = moves[first - 1].time_ns + 1;
        }
        if (first + count_max < count) {
            window->until_ns = MQ_MAX(moves[first + count_max].time_ns - 1, window->anchor_ns);
        }
    }
    window->moves.count = 0;
    for (size_t at = 0; at < count; at++) {
        if (covers(window, moves[at].time_ns)) {
            moves[window->moves.count++] = moves[at];
        }
    }
}

/* Copies what the window covers of a life, and returns whether it names the message. */
static bool show(struct mq_replay_cut *cut, struct mq_replay_window *window, const mq_moves *life)
{
    uint32_t tokens_max = is_small(cut->result->history) ? UINT32_MAX : TOKENS_MAX;
    size_t count = 0; /* of the moves that would bear its name */
    bool is_shown = false;
    bool is_central = false;
    MQ_EACH(move, *life)
    {
        bool is_in = covers(window, move->time_ns);
        count += is_in && move->token < tokens_max;
        is_shown |= is_in;
        is_central |= is_in && (move->kind == MQ_MOVE_SEND || move->kind == MQ_MOVE_RECEIVE);
    }
    if (!is_shown) {
        return false;
    }
    size_t room = moves_max(cut);
    uint32_t message = life->items[0].message;
    bool is_named = message && count &&
                    ((count <= room / 2 && mq_replay_is_witness(cut->result, message)) ||
                     (window->named_count + count <= room &&
                      (is_central || window->bystander_count++ < BYSTANDERS_MAX)));
    window->named_count += is_named ? count : 0;
    MQ_EACH(move, *life)
    {
        if (covers(window, move->time_ns)) {
            struct mq_move shown = *move;
            if (!is_named || move->token >= tokens_max) {
                shown.message = shown.token = 0;
                /* Within an instant, the order of the kinds puts most causes before effects. */
                shown.order = move->kind == MQ_MOVE_STORE || move->kind == MQ_MOVE_COPY
                                  ? MQ_MOVE_CONFIRM
                                  : move->kind;
            }
            MQ_PUSH(window->moves) = shown;
        }
        if (window->moves.count >= 8 * room && !(window->moves.count % room)) {
            tidy(window, room);
        }
    }
    return is_named;
}

static void visit(void *context, mq_moves *life)
{
    struct mq_replay_cut *cut = context;
    struct mq_replay_window *end = cut->windows.items + cut->windows.count;
    int64_t first_ns = MQ_NEVER;
    int64_t last_ns = INT64_MIN;
    MQ_EACH(move, *life)
    {
        first_ns = MQ_MIN(first_ns, move->time_ns);
        last_ns = MQ_MAX(last_ns, move->time_ns);
        struct mq_replay_window *next = cut->windows.items;
        while (next < end && next->anchor_ns <= move->time_ns) {
            next++;
        }
        if (next < end) {
            tally(next->counts, move, 1);
        }
    }
    bool is_named = false;
    MQ_EACH(window, cut->windows)
    {
        is_named |=
            first_ns <= window->until_ns && last_ns >= window->from_ns && show(cut, window, life);
    }
    if (is_named && life->count <= LIFE_MOVES_MAX && MQ_LAST(*life).token < TOKENS_MAX &&
        (cut->lives.count < LIVES_MOVES_MAX ||
         mq_replay_is_witness(cut->result, life->items[0].message))) {
        MQ_EACH(move, *life)
        {
            MQ_PUSH(cut->lives) = *move;
        }
    }
}

/* Each window's counts are first those between its anchor and the one before. */
static void finish(struct mq_replay_cut *cut)
{
    for (size_t at = 1; at < cut->windows.count; at++) {
        for (size_t place = 0; place < MQ_PLACES; place++) {
            cut->windows.items[at].counts[place] += cut->windows.items[at - 1].counts[place];
        }
    }
    MQ_EACH(window, cut->windows)
    {
        tidy(window, moves_max(cut));
        MQ_EACH(move, window->moves)
        {
            tally(window->counts, move, move->time_ns < window->anchor_ns ? -1 : 0);
        }
    }
    MQ_SORT(cut->lives, compare_moves);
}

void mq_replay_cut_init(struct mq_replay_cut *cut, struct mq_replay_stage *stage,
                        const struct mq_result *result, const mq_times *moments)
{
    *cut = (struct mq_replay_cut){.result = result};
    for (int check = 0; check < MQ_CHECKS; check++) {
        const struct mq_finding *finding = &result->judgement.findings[check];
        if (finding->violations) {
            cut->witnessed_ns[check] = witnessed_ns(result, finding);
            add_window(cut, cut->witnessed_ns[check], !is_small(result->history));
        }
    }
    const struct mq_history *history = result->history;
    add_window(cut, history->sends.count > 1 ? row_ns(history, true, 1) : 0, false);
    MQ_EACH(moment_ns, *moments)
    {
        add_window(cut, *moment_ns, false);
    }
    MQ_SORT(cut->windows, compare_windows);
    int64_t until_ns = INT64_MIN;
    MQ_EACH(window, cut->windows)
    {
        until_ns = MQ_MAX(until_ns, window->until_ns);
    }
    mq_replay_walk(stage, until_ns, visit, cut);
    finish(cut);
}

void mq_replay_cut_fini(struct mq_replay_cut *cut)
{
    MQ_EACH(window, cut->windows)
    {
        MQ_RELEASE(window->moves);
        free(window->counts);
    }
    MQ_RELEASE(cut->windows);
    MQ_RELEASE(cut->lives);
}
