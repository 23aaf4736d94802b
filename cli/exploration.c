#include "cli/exploration.h"

#include <stdio.h>

#include "broker/base/units.h"
#include "cli/options.h"
#include "reports/json_text.h"

enum { FAILED_SEEDS_MAX = 1000, LINE_WIDTH = 96 };

static json_int_t number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static void add_to(json_t *object, const char *key, json_int_t more)
{
    json_object_set_new(object, key, json_integer(number_at(object, key) + more));
}

static json_t *group_in(json_t *exploration, const char *group)
{
    json_t *reached = json_object_get(exploration, "reached");
    if (!json_object_get(reached, group)) {
        json_object_set_new(reached, group, json_object());
    }
    return json_object_get(reached, group);
}

json_t *mq_exploration_new(const char *scenario_name)
{
    json_t *exploration = json_pack("{ss,si,si,si,s[],s{},s[],s{},s[]}", "scenario", scenario_name,
                                    "seeds", 0, "failed", 0, "messages", 0, "failures",
                                    "failed_by_check", "failed_seeds", "reached", "parts");
    for (size_t i = 0; i < MQ_REACHABLE; i++) {
        const char *group = NULL;
        const char *name = mq_reachable_name(i, &group);
        add_to(group_in(exploration, group), name, 0);
    }
    return exploration;
}

void mq_exploration_add_seed(json_t *exploration, uint64_t seed,
                             const struct mq_trial_outcome *outcome)
{
    add_to(exploration, "seeds", 1);
    add_to(exploration, "failed", outcome->failures != 0);
    add_to(exploration, "messages", (json_int_t)outcome->messages);
    for (size_t i = 0; i < MQ_REACHABLE; i++) {
        const char *group = NULL;
        const char *name = mq_reachable_name(i, &group);
        if (outcome->reached[i]) {
            add_to(group_in(exploration, group), name, 1);
        }
    }
    for (int failure = 0; failure < MQ_TRIAL_FAILURES; failure++) {
        if (outcome->failures & 1U << failure) {
            add_to(json_object_get(exploration, "failed_by_check"), mq_trial_failure_name(failure),
                   1);
        }
    }
    json_t *seeds = json_object_get(exploration, "failed_seeds");
    if (outcome->failures && json_array_size(seeds) < FAILED_SEEDS_MAX) {
        json_array_append_new(seeds, json_integer((json_int_t)seed));
    }
}

void mq_exploration_add_failure(json_t *exploration, uint64_t seed, const char *check,
                                const char *happened, const char *path)
{
    json_array_append_new(json_object_get(exploration, "failures"),
                          json_pack("{sI,ss,ss,ss}", "seed", (json_int_t)seed, "check", check,
                                    "scenario", path, "happened", happened));
}

void mq_exploration_add_part(json_t *exploration, uint64_t first, uint64_t last, uint64_t shard,
                             uint64_t shards, bool complete)
{
    json_array_append_new(json_object_get(exploration, "parts"),
                          json_pack("{sI,sI,sI,sI,sb}", "first", (json_int_t)first, "last",
                                    (json_int_t)last, "shard", (json_int_t)shard, "shards",
                                    (json_int_t)shards, "complete", complete));
}

static bool same_plan(const json_t *a, const json_t *b)
{
    return number_at(a, "first") == number_at(b, "first") &&
           number_at(a, "last") == number_at(b, "last") &&
           number_at(a, "shards") == number_at(b, "shards");
}

static bool overlaps(const json_t *a, const json_t *b)
{
    bool other_shard = number_at(a, "shards") == number_at(b, "shards") &&
                       number_at(a, "shard") != number_at(b, "shard");
    return !other_shard && number_at(a, "first") <= number_at(b, "last") &&
           number_at(b, "first") <= number_at(a, "last");
}

/* Numbers add, lists join, and maps do the same key by key. */
static void add_up(json_t *total, json_t *part)
{
    for (void *at = json_object_iter(part); at; at = json_object_iter_next(part, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        if (json_is_integer(value)) {
            add_to(total, key, json_integer_value(value));
        } else if (json_is_array(value)) {
            json_array_extend(json_object_get(total, key), value);
        } else if (json_is_object(value)) {
            add_up(json_object_get(total, key), value);
        }
    }
}

static bool check_part(json_t *exploration, const json_t *other, const char *path,
                       struct mq_error *error)
{
    const json_t *known = json_object_get(exploration, "parts");
    const json_t *parts = json_object_get(other, "parts");
    if (!json_array_size(parts)) {
        return MQ_FAIL(error, "%s is not the result of an exploration", path);
    }
    if (json_array_size(known) &&
        strcmp(text_at(exploration, "scenario"), text_at(other, "scenario")) != 0) {
        return MQ_FAIL(error, "%s explored '%s', and the others '%s'", path,
                       text_at(other, "scenario"), text_at(exploration, "scenario"));
    }
    for (size_t i = 0; i < json_array_size(known) * json_array_size(parts); i++) {
        if (overlaps(json_array_get(known, i / json_array_size(parts)),
                     json_array_get(parts, i % json_array_size(parts)))) {
            return MQ_FAIL(error, "%s has seeds that another result has too", path);
        }
    }
    return true;
}

bool mq_exploration_merge(json_t *exploration, const char *folder, struct mq_error *error)
{
    char *path = mq_format("%s/explore.json", folder);
    json_error_t problem;
    json_t *other = json_load_file(path, 0, &problem);
    bool ok = other ? check_part(exploration, other, path, error)
                    : MQ_FAIL(error, "cannot read %s: %s", path, problem.text);
    if (ok) {
        json_object_set(exploration, "scenario", json_object_get(other, "scenario"));
        add_up(exploration, other);
    }
    json_decref(other);
    free(path);
    return ok;
}

/* One shard is whole by itself; several must be all the shards of their range. */
static bool is_complete(const json_t *exploration)
{
    const json_t *parts = json_object_get(exploration, "parts");
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        json_int_t siblings = 0;
        for (size_t j = 0; j < json_array_size(parts); j++) {
            siblings += same_plan(part, json_array_get(parts, j));
        }
        if (!json_is_true(json_object_get(part, "complete")) ||
            (json_array_size(parts) > 1 && siblings < number_at(part, "shards"))) {
            return false;
        }
    }
    return true;
}

static void put_reach(json_t *counts, const char *title, bool reached, struct mq_buffer *output)
{
    size_t line_start = output->size;
    size_t shown = 0;
    for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at)) {
        uint64_t count = (uint64_t)json_integer_value(json_object_iter_value(at));
        if ((count > 0) != reached) {
            continue;
        }
        bool wraps =
            shown && output->size - line_start + strlen(json_object_iter_key(at)) + 10 > LINE_WIDTH;
        mq_buffer_add_text(output, wraps ? ",\n" : shown ? ", " : "");
        if (wraps || !shown) {
            line_start = output->size;
            mq_buffer_printf(output, "  %-13s", shown ? "" : title);
        }
        mq_buffer_printf(output, reached ? "%s %s" : "%s%.0s", json_object_iter_key(at),
                         mq_show_count(count).text);
        shown++;
    }
    mq_buffer_add_text(output, shown ? "\n" : "");
}

static void put_summary(json_t *exploration, struct mq_buffer *output)
{
    json_t *reached = json_object_get(exploration, "reached");
    json_t *failures = json_object_get(exploration, "failures");
    uint64_t failed = (uint64_t)number_at(exploration, "failed");
    mq_buffer_printf(output, "%s: %s seeds, %s messages\n\nSeeds that reached:\n",
                     text_at(exploration, "scenario"),
                     mq_show_count((uint64_t)number_at(exploration, "seeds")).text,
                     mq_show_count((uint64_t)number_at(exploration, "messages")).text);
    for (void *at = json_object_iter(reached); at; at = json_object_iter_next(reached, at)) {
        put_reach(json_object_iter_value(at), json_object_iter_key(at), true, output);
        put_reach(json_object_iter_value(at), "  but never", false, output);
    }
    for (size_t i = 0; i < json_array_size(failures); i++) {
        const json_t *failure = json_array_get(failures, i);
        mq_buffer_printf(output, "\nSeed %lld fails %s: %s\n  Replay it with: mqlab run",
                         number_at(failure, "seed"), text_at(failure, "check"),
                         text_at(failure, "happened"));
        mq_put_shell_word(output, text_at(failure, "scenario"));
        mq_buffer_add_byte(output, '\n');
    }
    if (failed) {
        mq_buffer_printf(output, "\nFAIL  %s of the seeds broke something.\n",
                         mq_show_count(failed).text);
        put_reach(json_object_get(exploration, "failed_by_check"), "by check", true, output);
    } else {
        mq_buffer_add_text(
            output,
            is_complete(exploration)
                ? "\nPASS  No seed broke a guarantee.\n"
                : "\nINCONCLUSIVE  Nothing broke, but a shard is missing or was cut short.\n");
    }
}

int mq_exploration_conclude(json_t *exploration, const char *folder, bool as_json)
{
    int status = number_at(exploration, "failed") ? MQ_EXIT_FAILED
                 : is_complete(exploration)       ? MQ_EXIT_HELD
                                                  : MQ_EXIT_INCONCLUSIVE;
    struct mq_buffer json = {0};
    struct mq_buffer summary = {0};
    struct mq_error error;
    put_summary(exploration, &summary);
    mq_json_put(exploration, &json);
    fputs(mq_buffer_text(as_json ? &json : &summary), stdout);
    if (!mq_buffer_save_in(&json, folder, "explore.json", &error)) {
        status = mq_exit_with(MQ_EXIT_INCONCLUSIVE, &error);
    }
    mq_buffer_fini(&json);
    mq_buffer_fini(&summary);
    return status;
}
