#include "conformance/suite/attempt.h"

#include "broker/base/fields.h"
#include "broker/base/units.h"
#include "conformance/suite/line.h"
#include "conformance/suite/step.h"

enum { DEPTH_MAX = 64, STEPS_MAX = 1000000 };

#define ENDLESS "the case goes on without end"

/* So that the broker has noticed the case's connections go, and has freed their client ids. */
#define BEFORE_CLEAN_UP_NS (200 * MQ_MS)

/* A list of steps that is being played, or is deferred. */
struct level {
    const struct mq_node *steps;
    size_t next;
    json_t *values, *on;
    json_t *items;       /* one for each round, if it repeats over a list */
    const char *feature; /* a failure in here means that the broker lacks this */
    int64_t round, rounds;
};

struct mq_attempt {
    struct mq_attempt_options options;
    struct mq_case_outcome *outcome;
    struct mq_exchange exchange;
    struct mq_map lines;
    json_t *saved;
    MQ_ARRAY(struct level) levels;
    MQ_ARRAY(struct level) deferred;
    MQ_ARRAY(json_t *) borrowed; /* by the present step */
    struct mq_timer wake;
    int64_t deadline_ns; /* of the present step; MQ_NEVER until it waits */
    size_t steps_taken;
    bool cleaning;
    struct mq_error error;
};

enum progress { DONE, WAITING, ENDED };

static int64_t now_ns(const struct mq_attempt *attempt)
{
    return mq_env_now_ns(attempt->options.env);
}

static void free_level(struct level *level)
{
    json_decref(level->values);
    json_decref(level->on);
    json_decref(level->items);
}

static char *shown(const struct mq_attempt *attempt, const char *before, const json_t *value)
{
    struct mq_buffer text = {0};
    mq_buffer_add_text(&text, before);
    mq_value_show(value, mq_slice_of(attempt->options.url->password), &text);
    char *copy = mq_slice_copy(mq_buffer_slice(&text));
    mq_buffer_fini(&text);
    return copy;
}

/* Takes over the texts. Whatever goes wrong in a clean-up only ends that. */
static enum progress conclude(struct mq_attempt *attempt, enum mq_case_verdict verdict,
                              char *expected, char *actual)
{
    const char *feature = attempt->levels.count ? MQ_LAST(attempt->levels).feature : NULL;
    if (verdict == MQ_CASE_FAIL && feature) {
        verdict = MQ_CASE_UNSUPPORTED;
        free(actual);
        actual = mq_format("%s", feature);
    }
    if (actual) {
        mq_text_make_printable(actual);
    }
    struct mq_case_outcome *outcome = attempt->outcome;
    if (attempt->cleaning && verdict != MQ_CASE_BROKEN) {
        free(expected);
        free(actual);
    } else {
        mq_case_outcome_fini(outcome);
        *outcome = (struct mq_case_outcome){
            .item = outcome->item,
            .verdict = verdict,
            .expected = expected,
            .actual = actual,
            .transcript = mq_slice_copy(mq_buffer_slice(&attempt->exchange.transcript)),
            .duration_ns = now_ns(attempt) - attempt->exchange.start_ns};
    }
    return ENDED;
}

static enum progress broken(struct mq_attempt *attempt, const struct mq_node *where)
{
    if (where) {
        mq_node_locate(where, &attempt->error);
    }
    return conclude(attempt, MQ_CASE_BROKEN, NULL, mq_format("%s", attempt->error.message));
}

/* The result lasts until the step is over. NULL on an error. */
static json_t *expand(struct mq_attempt *attempt, const struct mq_node *node, json_t *values)
{
    struct mq_scope scope = {values ? values : MQ_LAST(attempt->levels).values, attempt->saved,
                             mq_env_wall_ns(attempt->options.env) / MQ_MS};
    json_t *value = mq_value_expand(node, &scope, &attempt->error);
    MQ_PUSH(attempt->borrowed) = value;
    return value;
}

/* Adds the map's members in order, so that one can use another, except those that `given` has. */
static bool define(struct mq_attempt *attempt, const struct mq_node *map, const json_t *given,
                   json_t *values)
{
    for (size_t i = 0; map && i < map->children.count; i++) {
        const struct mq_pair *pair = &map->children.items[i];
        json_t *value = json_object_get(given, pair->key->text);
        value = value ? value : expand(attempt, pair->value, values);
        if (!value) {
            return false;
        }
        mq_value_put(values, pair->key->text, json_incref(value));
    }
    return true;
}

/* The level for steps within the present one. */
static struct level inner(const struct mq_attempt *attempt, const struct mq_node *steps, json_t *on)
{
    const struct level *outer = &MQ_LAST(attempt->levels);
    return (struct level){.steps = steps,
                          .values = json_copy(outer->values),
                          .on = json_incref(on),
                          .feature = outer->feature,
                          .rounds = 1};
}

static struct level *enter(struct mq_attempt *attempt, const struct mq_node *steps, json_t *on)
{
    struct level level = inner(attempt, steps, on);
    MQ_PUSH(attempt->levels) = level;
    return &MQ_LAST(attempt->levels);
}

/* Sets the step's deadline when it first waits. */
static enum progress wait_for(struct mq_attempt *attempt, const struct mq_node *time,
                              int64_t usual_ns)
{
    if (attempt->deadline_ns == MQ_NEVER) {
        double wait_ns = (double)usual_ns;
        const json_t *text = time ? expand(attempt, time, NULL) : NULL;
        if (time && (!text || !mq_units_parse(MQ_DURATION, mq_value_bytes(text), &wait_ns,
                                              &attempt->error))) {
            return broken(attempt, text ? time : NULL);
        }
        attempt->deadline_ns = now_ns(attempt) + (int64_t)wait_ns;
    }
    return now_ns(attempt) < attempt->deadline_ns ? WAITING : DONE;
}

static enum progress take_frame(struct mq_attempt *attempt, const struct mq_step *step,
                                struct mq_line *line, size_t index)
{
    json_t *frame = json_array_get(line->frames, index);
    const json_t *name = step->save ? expand(attempt, step->save, NULL) : json_null();
    if (json_is_string(name)) {
        mq_value_put(attempt->saved, json_string_value(name), json_incref(frame));
    }
    if (!mq_frame_is_closed(frame)) {
        json_array_remove(line->frames, index);
    }
    return name ? DONE : broken(attempt, NULL);
}

/* The patterns that the step waits for: its one, or those of its branches. NULL on an error. */
static json_t *patterns_of(struct mq_attempt *attempt, const struct mq_step *step)
{
    json_t *patterns = json_array();
    MQ_PUSH(attempt->borrowed) = patterns;
    bool chooses = step->verb == MQ_VERB_CHOOSE;
    for (size_t i = 0; i < (chooses ? mq_node_count(step->argument) : 1); i++) {
        json_t *pattern = expand(
            attempt, chooses ? mq_node_get(mq_node_at(step->argument, i), "when") : step->argument,
            NULL);
        if (!pattern) {
            return NULL;
        }
        json_array_append(patterns, pattern);
    }
    return patterns;
}

static enum progress miss(struct mq_attempt *attempt, const json_t *patterns, const json_t *instead)
{
    bool several = json_array_size(patterns) > 1;
    return conclude(
        attempt, MQ_CASE_FAIL,
        shown(attempt, several ? "one of " : "", several ? patterns : json_array_get(patterns, 0)),
        instead ? shown(attempt, "", instead) : mq_format(MQ_CASE_SILENCE));
}

static enum progress watch(struct mq_attempt *attempt, const struct mq_step *step,
                           struct mq_line *line, json_t *on)
{
    const json_t *patterns = patterns_of(attempt, step);
    if (!patterns) {
        return broken(attempt, NULL);
    }
    size_t count = json_array_size(line->frames);
    for (size_t i = 0; i < (step->verb == MQ_VERB_EXPECT ? MQ_MIN(count, 1) : count); i++) {
        const json_t *frame = json_array_get(line->frames, i);
        for (size_t branch = 0; branch < json_array_size(patterns); branch++) {
            if (!mq_value_matches(json_array_get(patterns, branch), frame)) {
                continue;
            }
            if (step->verb == MQ_VERB_NEVER) {
                return conclude(attempt, MQ_CASE_FAIL,
                                shown(attempt, "nothing like ", json_array_get(patterns, 0)),
                                shown(attempt, "", frame));
            }
            enum progress progress = take_frame(attempt, step, line, i);
            if (step->verb == MQ_VERB_CHOOSE) {
                enter(attempt, mq_node_get(mq_node_at(step->argument, branch), "then"), on);
            }
            return progress;
        }
    }
    bool is_decided = !line->stream || (step->verb == MQ_VERB_EXPECT && count);
    int64_t usual_ns = step->verb == MQ_VERB_NEVER || step->otherwise
                           ? attempt->options.quiet_ns
                           : attempt->options.patience_ns;
    enum progress progress = is_decided ? DONE : wait_for(attempt, step->time, usual_ns);
    if (progress != DONE || step->verb == MQ_VERB_NEVER) {
        return progress;
    }
    if (step->otherwise) {
        enter(attempt, step->otherwise, on);
        return DONE;
    }
    /* Where any frame would have done, the latest tells most about why none did. */
    return miss(attempt, patterns,
                json_array_get(line->frames, step->verb == MQ_VERB_EXPECT ? 0 : count - 1));
}

static enum progress use_line(struct mq_attempt *attempt, const struct mq_step *step, json_t *on)
{
    struct mq_line *line = mq_line_obtain(&attempt->lines, mq_value_bytes(on), &attempt->exchange);
    if (step->verb == MQ_VERB_DROP || step->verb == MQ_VERB_CLOSE) {
        /* What was sent must have left first. */
        enum progress progress = line->stream && !line->opened
                                     ? wait_for(attempt, NULL, attempt->options.patience_ns)
                                     : DONE;
        if (progress == DONE) {
            mq_line_free(&attempt->lines, line, step->verb == MQ_VERB_DROP);
        }
        return progress;
    }
    if (step->verb != MQ_VERB_SEND && step->verb != MQ_VERB_RAW && step->verb != MQ_VERB_IGNORE) {
        return watch(attempt, step, line, on);
    }
    json_t *value = expand(attempt, step->argument, NULL);
    if (value && step->verb == MQ_VERB_IGNORE) {
        mq_line_ignore(line, value);
        return DONE;
    }
    return value && mq_line_send(line, value, step->verb == MQ_VERB_RAW, &attempt->error)
               ? DONE
               : broken(attempt, value ? step->node : NULL);
}

static enum progress check(struct mq_attempt *attempt, const struct mq_step *step,
                           const json_t *value, json_t *on)
{
    const json_t *pattern = expand(attempt, step->is, NULL);
    if (!pattern) {
        return broken(attempt, NULL);
    }
    bool matches = mq_value_matches(pattern, value);
    if (step->steps || step->otherwise) {
        enter(attempt, matches ? step->steps : step->otherwise, on);
        return DONE;
    }
    return matches ? DONE
                   : conclude(attempt, MQ_CASE_FAIL, shown(attempt, "", pattern),
                              shown(attempt, "", value));
}

static enum progress repeat(struct mq_attempt *attempt, const struct mq_step *step, json_t *times,
                            json_t *on)
{
    struct level *level = enter(attempt, step->steps, on);
    if (json_is_array(times)) {
        level->items = json_incref(times);
        level->rounds = (int64_t)json_array_size(times);
        return DONE;
    }
    bool ok = mq_value_integer(times, &level->rounds, &attempt->error) &&
              (level->rounds <= STEPS_MAX || MQ_FAIL(&attempt->error, ENDLESS));
    return ok ? DONE : broken(attempt, step->node);
}

/* For the verbs whose argument is a value. */
static enum progress compute(struct mq_attempt *attempt, const struct mq_step *step, json_t *on)
{
    json_t *value = step->argument ? expand(attempt, step->argument, NULL) : json_null();
    if (!value) {
        return broken(attempt, NULL);
    }
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    switch (step->verb) {
    case MQ_VERB_SET:
        json_object_update(attempt->saved, value);
        return DONE;
    case MQ_VERB_CHECK:
        return check(attempt, step, value, on);
    case MQ_VERB_REPEAT:
        return repeat(attempt, step, value, on);
    case MQ_VERB_UNSUPPORTED:
        return conclude(attempt, MQ_CASE_UNSUPPORTED, NULL, mq_format("%s", text));
    case MQ_VERB_FAIL:
        return conclude(attempt, MQ_CASE_FAIL, NULL, mq_format("%s", text));
    default:
        return define(attempt, step->macro->defaults, value,
                      enter(attempt, step->macro->steps, on)->values)
                   ? DONE
                   : broken(attempt, NULL);
    }
}

static enum progress take_step(struct mq_attempt *attempt, const struct mq_node *node)
{
    struct mq_step step;
    MQ_ASSERT(mq_step_read(node, &attempt->options.suite->macros[attempt->outcome->item->protocol],
                           &step, &attempt->error));
    json_t *on = step.on ? expand(attempt, step.on, NULL) : MQ_LAST(attempt->levels).on;
    if (!json_is_string(on) || attempt->levels.count > DEPTH_MAX ||
        ++attempt->steps_taken > STEPS_MAX) {
        mq_error_set(&attempt->error, json_is_string(on) ? ENDLESS : "`on` must name a connection");
        return broken(attempt, node);
    }
    json_object_set(attempt->saved, "on", on);
    if (step.verb == MQ_VERB_WAIT) {
        return wait_for(attempt, step.argument, 0);
    }
    if (step.verb == MQ_VERB_NEEDS) {
        enter(attempt, step.steps, on)->feature = step.argument->text;
        return DONE;
    }
    if (step.verb == MQ_VERB_DEFER) {
        struct level level = inner(attempt, attempt->cleaning ? NULL : step.argument, on);
        MQ_PUSH(attempt->deferred) = level;
        return DONE;
    }
    return step.verb <= MQ_VERB_CLOSE ? use_line(attempt, &step, on) : compute(attempt, &step, on);
}

static void give_back(struct mq_attempt *attempt)
{
    for (; attempt->borrowed.count; attempt->borrowed.count--) {
        json_decref(MQ_LAST(attempt->borrowed));
    }
}

static enum progress take_steps(struct mq_attempt *attempt)
{
    while (attempt->levels.count) {
        size_t depth = attempt->levels.count - 1;
        struct level *level = &attempt->levels.items[depth];
        if (attempt->exchange.unreachable) {
            return conclude(attempt, MQ_CASE_UNREACHABLE, NULL,
                            mq_format("%s", attempt->exchange.unreachable));
        }
        if (level->round >= level->rounds || !mq_node_count(level->steps)) {
            free_level(level);
            attempt->levels.count--;
            continue;
        }
        if (level->next == 0 && (level->rounds > 1 || level->items)) {
            mq_value_put(level->values, "round", mq_value_of_integer(level->round + 1));
        }
        if (level->next == 0 && level->items) {
            json_object_set(level->values, "item", json_array_get(level->items, level->round));
        }
        enum progress progress = take_step(attempt, mq_node_at(level->steps, level->next));
        give_back(attempt);
        if (progress != DONE) {
            return progress;
        }
        attempt->deadline_ns = MQ_NEVER;
        level = &attempt->levels.items[depth];
        level->next = (level->next + 1) % mq_node_count(level->steps);
        level->round += level->next == 0;
    }
    return conclude(attempt, MQ_CASE_PASS, NULL, NULL);
}

static void clear(struct mq_attempt *attempt)
{
    MQ_MAP_EACH(struct mq_line, line, &attempt->lines)
    {
        mq_line_free(&attempt->lines, line, false);
    }
    for (; attempt->levels.count; attempt->levels.count--) {
        free_level(&MQ_LAST(attempt->levels));
    }
    give_back(attempt);
    free(attempt->exchange.unreachable);
    attempt->exchange.unreachable = NULL;
    attempt->deadline_ns = MQ_NEVER;
}

/* Starts the latest of the deferred steps, on new connections, or else finishes. */
static void clean_up(struct mq_attempt *attempt)
{
    clear(attempt);
    mq_timer_stop(&attempt->wake);
    if (!attempt->deferred.count || attempt->outcome->verdict == MQ_CASE_UNREACHABLE) {
        attempt->options.done(attempt->options.context, attempt);
        return;
    }
    MQ_PUSH(attempt->levels) = attempt->deferred.items[--attempt->deferred.count];
    mq_timer_start(&attempt->wake, now_ns(attempt) + (attempt->cleaning ? 0 : BEFORE_CLEAN_UP_NS));
    attempt->cleaning = true;
}

static void wake(void *context)
{
    struct mq_attempt *attempt = context;
    if (attempt->levels.count && take_steps(attempt) == WAITING) {
        mq_timer_start(&attempt->wake, attempt->deadline_ns);
    } else {
        clean_up(attempt);
    }
}

struct mq_attempt *mq_attempt_start(const struct mq_attempt_options *options,
                                    struct mq_case_outcome *outcome)
{
    struct mq_attempt *attempt = mq_alloc(sizeof *attempt);
    const struct mq_url *url = options->url;
    *attempt = (struct mq_attempt){.options = *options,
                                   .outcome = outcome,
                                   .exchange = {.env = options->env,
                                                .url = url,
                                                .start_ns = mq_env_now_ns(options->env),
                                                .news = &attempt->wake},
                                   .saved = json_object(),
                                   .deadline_ns = MQ_NEVER};
    mq_value_put(attempt->saved, "unique", mq_value_of(mq_slice_of(options->unique)));
    mq_value_put(attempt->saved, "user", mq_value_of(mq_slice_of(url->user[0] ? url->user : NULL)));
    mq_value_put(attempt->saved, "password",
                 mq_value_of(mq_slice_of(url->user[0] ? url->password : NULL)));
    mq_value_put(
        attempt->saved, "host",
        mq_value_of(mq_slice_of(url->endpoint.name[0] ? url->endpoint.name : url->endpoint.host)));
    mq_value_put(attempt->saved, "port", mq_value_of_integer(url->endpoint.port));
    mq_value_put(attempt->saved, "round", mq_value_of_integer(1));
    struct level level = {.steps = outcome->item->steps,
                          .values = json_object(),
                          .on = json_string("a"),
                          .rounds = 1};
    MQ_PUSH(attempt->levels) = level;
    if (!define(attempt, outcome->item->file_values, NULL, level.values) ||
        !define(attempt, outcome->item->values, NULL, level.values)) {
        broken(attempt, NULL);
        clear(attempt);
    }
    mq_timer_init(&attempt->wake, &options->env->process, wake, attempt);
    mq_timer_defer(&attempt->wake);
    return attempt;
}

void mq_attempt_cancel(struct mq_attempt *attempt)
{
    if (!attempt->cleaning) {
        clear(attempt);
        mq_timer_defer(&attempt->wake);
    }
}

void mq_attempt_free(struct mq_attempt *attempt)
{
    clear(attempt);
    MQ_EACH(level, attempt->deferred)
    {
        free_level(level);
    }
    MQ_RELEASE(attempt->levels);
    MQ_RELEASE(attempt->deferred);
    MQ_RELEASE(attempt->borrowed);
    mq_timer_stop(&attempt->wake);
    mq_buffer_fini(&attempt->exchange.transcript);
    json_decref(attempt->saved);
    free(attempt);
}

void mq_case_outcome_fini(struct mq_case_outcome *outcome)
{
    free(outcome->expected);
    free(outcome->actual);
    free(outcome->transcript);
    free(outcome->target);
    *outcome = (struct mq_case_outcome){.item = outcome->item};
}
