/* run.h: the part of `mqlab run` that `mqlab compare` repeats for each target. */
#ifndef MQ_CLI_RUN_H
#define MQ_CLI_RUN_H

#include "cli/target_choice.h"
#include "reports/comparison.h"
#include "scenarios/engine/scenario.h"
#include "sim/costs.h"

struct mq_run_request {
    const char *scenario_name, *folder;
    /* The file as mq_run_load read it, and where from. The scenario owns both. */
    struct mq_slice source;
    const char *source_path;
    const char *broker;  /* a profile; NULL leaves it to the greeting */
    const char *profile; /* the file that `costs` came from, or NULL for the defaults */
    char *store;         /* the URL of a PostgreSQL, or NULL */
    struct mq_costs costs;
    struct mq_target_choice target;
    bool has_seed, json, wants_history, wants_wire;
    uint64_t seed;
    MQ_ARRAY(const char *) settings;
    struct mq_comparison *comparison; /* takes the result in place of the terminal; may be NULL */
    /* If set, it takes the result in place of the terminal, and `folder` may be NULL in a
     * simulation, to write no files. */
    void (*on_result)(void *context, const struct mq_result *result);
    void *context;
    struct mq_tap *tap; /* watches a simulation; may be NULL */
    struct mq_error error;
};

/* For an option of `mqlab run` as getopt_long gave it. */
bool mq_run_read_option(struct mq_run_request *request, int option);

/* The scenario needs mq_scenario_fini in any case. */
bool mq_run_load(struct mq_run_request *request, struct mq_scenario *scenario);

/* Appends its --set and --profile options, quoted for a shell. */
void mq_run_put_settings(const struct mq_run_request *request, struct mq_buffer *command);

/* Returns the exit status. If there is no result, `error` says why. */
int mq_run_play(struct mq_run_request *request, const struct mq_scenario *scenario);

#endif
