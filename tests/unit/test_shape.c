#include <math.h>

#include "scenarios/engine/scenario.h"
#include "tests/unit/test.h"

enum { DRAWS = 100000 };

static const struct mq_send_plan *load(struct mq_scenario *scenario, const char *keys,
                                       struct mq_error *error)
{
    char *yaml = mq_format("clients: {shop: {send: {to: queue/q, %s}}}", keys);
    bool ok = mq_scenario_parse(scenario, "test", mq_slice_of(yaml), error);
    free(yaml);
    return ok ? &scenario->clients.items->send : NULL;
}

static bool is_near(double value, double expected, double tolerance)
{
    return fabs(value - expected) <= tolerance * fmax(expected, 1);
}

TEST(a_shape_sends_the_area_under_it_and_each_message_when_that_area_is_reached)
{
    static const struct {
        const char *keys;
        double count, seconds;
        double number, due_s; /* of one message */
    } cases[] = {
        {"rate: {ramp: 0/s..100/s}, for: 10s", 500, 10, 125, 5},
        {"rate: {ramp: 100/s..0/s, over: 10s}", 500, 10, 375, 5},
        {"rate: {ramp: 0/s..100/s, over: 10s}, for: 20s", 1500, 20, 1000, 15},
        {"rate: {ramp: 0/s..100/s, over: 10s}, messages: 125", 125, 5, 20, 2},
        {"rate: {ramp: 100/s..0/s, over: 10s}, messages: 900", 500, 10, 375, 5},
        {"rate: {ramp: 0/s..100/s, scale: 150%}, for: 10s", 750, 10, 187.5, 5},
        {"rate: {ramp: 0/s..100/s, over: 10s, speed: 2}", 500, 5, 125, 2.5},
        {"rate: {ramp: 0/s..100/s, over: 10s, from: 5s}", 375, 5, 55, 1},
        {"rate: {curve: {0s: 0, 2s: 1, 4s: 0}, peak: 50/s}", 100, 4, 50, 2},
        {"rate: {curve: {0s: 0, 2s: 1, 4s: 0}, mean: 50/s, repeat: yes}, for: 8s", 400, 8, 300, 6},
        {"rate: {steps: {0s: 10/s, 1s: 0/s, 3s: 5/s}}", 20, 5, 10, 3},
        {"rate: {daily: {06:00: 0/h, 18:00: 120/h}}", 1440, 86400, 360, 43200},
        {"rate: {daily: [0/s, 10/s], over: 24s}", 120, 24, 60, 12},
        {"rate: {daily: [0/s, 10/s], over: 24s, from: 12:00}", 120, 24, 75, 18},
        {"rate: {spikes: {base: 1/s, to: 99/s, every: 9s, for: 1s}}, for: 18s", 214, 18, 210, 14},
        {"rate: {spikes: {to: 10/s, every: 5s, for: 1s, at: 0s}}, for: 15s", 30, 15, 10, 5},
    };
    for (size_t i = 0; i < MQ_COUNT(cases); i++) {
        struct mq_scenario scenario;
        struct mq_error error;
        const struct mq_send_plan *plan = load(&scenario, cases[i].keys, &error);
        CHECK_CASE(
            plan && is_near(mq_send_plan_expected_count(plan), cases[i].count, 1e-9) &&
                is_near(mq_send_plan_expected_ns(plan) / 1e9, cases[i].seconds, 1e-9) &&
                is_near(plan->rate, cases[i].count / cases[i].seconds, 1e-9) &&
                is_near(mq_shape_time_of(plan->shape, cases[i].number) / 1e9, cases[i].due_s, 1e-9),
            cases[i].keys);
        mq_scenario_fini(&scenario);
    }
}

TEST(the_expected_size_is_the_mean_of_the_draws_whatever_bounds_cut_them)
{
    static const struct {
        const char *keys;
        double mean; /* 0 where a bound moves it */
    } cases[] = {
        {"size: 1B", 16},
        {"size: [100B, 300B]", 200},
        {"size: {choice: {100B: 90%, 1100B: 10%, 1MiB: 0}}", 200},
        {"size: {choice: {0B: 1, 1KiB: 1}, at_most: 100B}", 58},
        {"size: {uniform: 100B..300B}", 200},
        {"size: {uniform: 0B..60B, at_most: 40B}", 0},
        {"size: {exponential: 50B, at_most: 90B}", 0},
        {"size: {normal: {mean: 40B, deviation: 50B}, at_most: 99B}", 0},
        {"size: {lognormal: {mean: 2KB, deviation: 1KB}}", 2000},
        {"size: {lognormal: {mean: 60B, deviation: 200B}, at_most: 400B}", 0},
        {"size: {pareto: {mean: 1KB, shape: 3}}", 1000},
        {"size: {at_most: 9KB, pareto: {mean: 1KB, shape: 1.1}}", 0},
    };
    for (size_t i = 0; i < MQ_COUNT(cases); i++) {
        struct mq_scenario scenario;
        struct mq_error error;
        struct mq_random random = {1};
        const struct mq_send_plan *plan = load(&scenario, cases[i].keys, &error);
        double sum = 0;
        for (int draw = 0; plan && draw < DRAWS; draw++) {
            sum += (double)mq_distribution_draw(&plan->size, &random);
        }
        double mean = plan ? mq_send_plan_expected_bytes(plan) : -1;
        CHECK_CASE(is_near(sum / DRAWS, mean, 0.02), cases[i].keys);
        CHECK_CASE(cases[i].mean == 0 || is_near(mean, cases[i].mean, 1e-6), cases[i].keys);
        mq_scenario_fini(&scenario);
    }
}

TEST(skewed_groups_get_their_shares)
{
    static const struct {
        const char *keys;
        double weights[4];
    } cases[] = {
        {"groups: 4", {1, 1, 1, 1}},
        {"groups: {count: 4, zipf: 1}", {12, 6, 4, 3}},
        {"groups: {count: 4, zipf: 2}", {144, 36, 16, 9}},
        {"groups: {count: 4, zipf: 0.5}", {1, 0.7071, 0.5774, 0.5}},
        {"groups: {count: 4, share: 70%}", {7, 1, 1, 1}},
        {"groups: {count: 4, hot: 2, share: 80%}", {4, 4, 1, 1}},
    };
    for (size_t i = 0; i < MQ_COUNT(cases); i++) {
        struct mq_scenario scenario;
        struct mq_error error;
        struct mq_random random = {1};
        const struct mq_send_plan *plan = load(&scenario, cases[i].keys, &error);
        const double *weights = cases[i].weights;
        double total = weights[0] + weights[1] + weights[2] + weights[3];
        double shares[5] = {0};
        for (int draw = 0; plan && draw < DRAWS; draw++) {
            shares[mq_groups_draw(&plan->groups, &random)] += 1.0 / DRAWS;
        }
        for (int group = 1; group <= 4; group++) {
            CHECK_CASE(is_near(shares[group], weights[group - 1] / total, 0.006), cases[i].keys);
        }
        mq_scenario_fini(&scenario);
    }
}

TEST(a_shape_that_makes_no_sense_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        {"rate: {ramp: 0/s..5/s}", "needs a length"},
        {"rate: {ramp: 0..500}, for: 1s", "needs a unit"},
        {"rate: {ramp: 0/s..0/s}, for: 1s", "sends nothing"},
        {"rate: {ramp: 0/s..5/s, scale: 0}, for: 1s", "above zero"},
        {"rate: {ramp: 0/s..5/s, peak: max}, for: 1s", "at most"},
        {"rate: {rmap: 0/s..5/s}", "'ramp'"},
        {"rate: {scale: 2}", "one of ramp"},
        {"rate: {curve: {1s: 1/s, 2s: 1/s}}", "must be 0s"},
        {"rate: {curve: {0s: 1/s, 2s: 1/s, 1s: 1/s}}", "later than"},
        {"rate: {daily: {0:00: 1/s, 25:00: 1/s}}", "24:00"},
        {"rate: {daily: {0:00: 1/s, 9:75: 1/s}}", "such as 17:30"},
        {"rate: {daily: [1, 2], peak: 1/s, mean: 1/s}", "not both"},
        {"rate: {daily: [1/s, 2/s], from: 2d}", "beyond the end"},
        {"rate: {daily: [1/d, 2/d]}, messages: 5000", "three years"},
        {"rate: {spikes: {to: 1/s, every: 1s, for: 2s}}", "must end within"},
        {"size: {pareto: {mean: 1KiB, shape: 1}}", "above 1"},
        {"size: {choice: {1B: 0}}", "nothing to choose"},
        {"groups: {count: 2, hot: 2, share: 9%}", "above 'hot'"},
    };
    for (size_t i = 0; i < MQ_COUNT(cases); i++) {
        struct mq_scenario scenario;
        struct mq_error error;
        CHECK_CASE(!load(&scenario, cases[i][0], &error) && strstr(error.message, "test:1:") &&
                       strstr(error.message, cases[i][1]),
                   cases[i][0]);
        mq_scenario_fini(&scenario);
    }
}
