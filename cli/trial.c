#include "cli/trial.h"

#include <sys/resource.h>

#include "cli/interrupt.h"
#include "cli/stage.h"

/* A run that needs more than this, and a second for each thousand messages, is taken to be stuck.
 */
enum { CPU_SECONDS = 10 };

/* Paths of the broker that no client can see, known by what it logs. */
static const struct {
    const char *name, *logged;
} rarities[MQ_RARITIES] = {
    {"torn_power_cut", NULL},
    {"one_way_partition", NULL},
    {"split_frames", NULL},
    {"reset_mid_frame", "reset in mid-frame"},
    {"unfinished_write_cut", "cut an unfinished write"},
    {"stopped_by_failed_sync", "stopped: cannot sync"},
    {"disk_found_full", "the disk is full"},
    {"memory_full", "has no room for more"},
    {"backlog_paged", "being paged to disk"},
    {"subscriber_evicted", "too far behind"},
    {"heart_beat_missed", "nothing was heard"},
    {"client_id_in_use", "is in use by another connection"},
    {"reply_queue_gone", "whose owner has gone"},
    {"standby_took_over", ": taking over"},
    {"primary_stepped_down", ": stepping down: "},
};

enum { TORN_POWER_CUT, ONE_WAY_PARTITION, SPLIT_FRAMES }; /* the rarities that nothing logs */

enum {
    FIRST_MOMENT = MQ_FAULT_KINDS,
    FIRST_RARITY = FIRST_MOMENT + MQ_MOMENTS - 1,
    FIRST_SITUATION = FIRST_RARITY + MQ_RARITIES
};

const char *mq_trial_failure_name(int failure)
{
    static const char *const names[] = {"broker", "drain", "crash"};
    return failure < MQ_CHECKS ? mq_check_names[failure] : names[failure - MQ_CHECKS];
}

const char *mq_reachable_name(size_t index, const char **group)
{
    *group = index < FIRST_MOMENT      ? "faults"
             : index < FIRST_RARITY    ? "moments"
             : index < FIRST_SITUATION ? "rare_paths"
                                       : "situations";
    return index < FIRST_MOMENT      ? mq_fault_names[index]
           : index < FIRST_RARITY    ? mq_moment_names[index - FIRST_MOMENT + 1]
           : index < FIRST_SITUATION ? rarities[index - FIRST_RARITY].name
                                     : mq_situation_names[index - FIRST_SITUATION];
}

static void note_reach(const struct mq_scenario *scenario, const struct mq_result *result,
                       const char *log, bool *reached)
{
    for (size_t i = 0; i < scenario->timeline.count; i++) {
        const struct mq_fault_plan *plan = &scenario->timeline.items[i];
        /* A fault that falls after the last piece of work has nothing to disturb but the sweep. */
        bool in_time = result->faults.items[i].at_ns <= result->duration_ns;
        reached[plan->kind] |= in_time;
        reached[FIRST_RARITY + TORN_POWER_CUT] |= in_time && plan->torn;
        reached[FIRST_RARITY + ONE_WAY_PARTITION] |= in_time && plan->direction;
        if (result->faults.items[i].moment) {
            reached[FIRST_MOMENT + plan->when - 1] = true;
        }
    }
    reached[FIRST_RARITY + SPLIT_FRAMES] = scenario->splits;
    for (size_t i = 0; i < MQ_RARITIES; i++) {
        reached[FIRST_RARITY + i] |= rarities[i].logged && strstr(log, rarities[i].logged);
    }
    for (size_t i = 0; i < MQ_SITUATIONS; i++) {
        reached[FIRST_SITUATION + i] = result->situations[i] > 0;
    }
}

static void note_failure(struct mq_trial_outcome *outcome, int failure, const char *happened)
{
    if (happened) {
        outcome->failures |= 1U << failure;
        mq_error_set(&outcome->happened[failure], "%s", happened);
    }
}

static void simulate(const struct mq_scenario *scenario, struct mq_stage *stage,
                     struct mq_trial_outcome *outcome)
{
    double planned = 0;
    MQ_EACH(client, scenario->clients)
    {
        planned +=
            client->rows.count * (double)((client->send.to ? client->send.messages : 0) +
                                          (client->request.to ? client->request.messages : 0));
    }
    rlim_t seconds = CPU_SECONDS + (rlim_t)MQ_MIN(planned / 1000, 1e6);
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds + 1});

    struct mq_run *run = mq_run_start(scenario, &stage->target, (uint64_t)scenario->seed);
    struct mq_result result;
    struct mq_buffer log = {0};
    stage->play(stage);
    outcome->was_interrupted = mq_interrupted;
    mq_run_judge(run, &result);
    for (int check = 0; check < MQ_CHECKS; check++) {
        note_failure(outcome, check, result.judgement.findings[check].happened);
    }
    note_failure(outcome, MQ_TRIAL_BROKER, result.broker_death);
    note_failure(outcome, MQ_TRIAL_DRAIN, result.trouble);
    stage->collect_log(stage, &log);
    note_reach(scenario, &result, mq_buffer_text(&log), outcome->reached);
    outcome->messages =
        mq_figures_sum(&result.figures, (struct mq_clients){1, scenario->client_count}).sent;
    /* Freeing runs the broker's last assertions. */
    mq_buffer_fini(&log);
    mq_result_fini(&result);
    mq_run_free(run);
    stage->free(stage);
}

void mq_trial_run(struct mq_slice yaml, struct mq_trial_outcome *outcome)
{
    struct mq_scenario scenario;
    struct mq_error *problem = &outcome->bad_input;
    struct mq_stage *stage =
        mq_scenario_parse(&scenario, "the varied scenario", yaml, problem)
            ? mq_sim_stage_new(&scenario, NULL, (uint64_t)scenario.seed, problem)
            : NULL;
    if (stage) {
        simulate(&scenario, stage, outcome);
    }
}

void mq_trial_crashed(void *outcome, const char *cause, const char *complaint)
{
    struct mq_error happened;
    mq_error_set(&happened, "The simulation ended with %s. %s", cause, complaint);
    note_failure(outcome, MQ_TRIAL_CRASH, happened.message);
}
