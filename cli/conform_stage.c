#include "cli/conform_stage.h"

#include "cli/options.h"
#include "cli/progress.h"
#include "cli/stage.h"
#include "conformance/suite/sitting.h"

/* A stage needs a scenario, for its broker and its machines. This one's client is never played. */
static const char setting[] = "clients: {cases: {receive: {from: queue/unused}}}";

#define PATIENCE_NS (5 * MQ_SECOND)
#define QUIET_NS (500 * MQ_MS)

struct proctor {
    struct mq_sitting sitting;
    struct mq_target *target;
    struct mq_progress progress;
    struct mq_timer redraw;
    bool finished;
};

static void finish(void *context)
{
    struct proctor *proctor = context;
    if (!proctor->finished) {
        proctor->finished = true;
        mq_timer_stop(&proctor->redraw);
        proctor->target->finish(proctor->target);
    }
}

static void on_exited(void *context, uint32_t broker, const char *failure)
{
    struct proctor *proctor = context;
    (void)broker;
    if (failure) {
        mq_sitting_abandon(&proctor->sitting, failure);
    }
}

static void on_interrupted(void *context, bool may_tidy)
{
    struct proctor *proctor = context;
    bool again = proctor->sitting.trouble;
    mq_sitting_abandon(&proctor->sitting, MQ_INTERRUPTED);
    if (again || !may_tidy) {
        finish(proctor);
    }
}

static void redraw(void *context)
{
    struct proctor *proctor = context;
    const struct mq_sitting *sitting = &proctor->sitting;
    mq_timer_start(&proctor->redraw, mq_env_now_ns(sitting->env) + 100 * MQ_MS);
    if (mq_progress_due(&proctor->progress)) {
        mq_progress_draw(&proctor->progress,
                         (double)sitting->finished_count /
                             (double)MQ_MAX(sitting->outcomes.count, 1),
                         "%zu of %zu cases", sitting->finished_count, sitting->outcomes.count);
    }
}

/* The word that names the target in a command for a case of that protocol. */
static char *target_word(const struct mq_target *target, enum mq_protocol protocol)
{
    if (!target->is_foreign) {
        return mq_format("%s", target->name);
    }
    struct mq_url url = target->urls[0][protocol];
    memcpy(url.endpoint.host, url.endpoint.name, sizeof url.endpoint.host);
    char *shown = mq_url_show(&url);
    const char *place = strstr(shown, "://") + 3;
    char *text =
        mq_format("%.*s%s%s%s%s%s", (int)(place - shown), shown, url.user,
                  url.user[0] ? ":PASSWORD@" : "", place, url.query[0] ? "?" : "", url.query);
    free(shown);
    struct mq_buffer quoted = {0};
    mq_text_make_printable(text);
    mq_put_shell_word(&quoted, text);
    free(text);
    text = mq_format("%s", mq_buffer_text(&quoted) + 1);
    mq_buffer_fini(&quoted);
    return text;
}

static char *play(const struct mq_suite *suite, struct mq_stage *stage,
                  struct mq_conformance *conformance)
{
    struct mq_target *target = &stage->target;
    struct proctor proctor = {.target = target};
    struct mq_sitting *sitting = &proctor.sitting;
    *sitting = (struct mq_sitting){.suite = suite,
                                   .env = target->env(target, 0),
                                   .urls = target->urls[0],
                                   .run_id = target->run_id,
                                   .startup_ns = target->is_foreign ? 0 : target->patience_ns,
                                   .patience_ns = PATIENCE_NS,
                                   .quiet_ns = QUIET_NS,
                                   .done = finish,
                                   .context = &proctor};
    MQ_EACH(outcome, conformance->outcomes)
    {
        MQ_PUSH(sitting->outcomes) = outcome;
    }
    target->director = (struct mq_director){&proctor, on_exited, NULL, on_interrupted, NULL};
    mq_sitting_start(sitting);
    mq_timer_init(&proctor.redraw, &sitting->env->process, redraw, &proctor);
    mq_timer_defer(&proctor.redraw);
    if (!target->is_foreign) {
        target->start_broker(target, 0);
    }
    stage->play(stage);
    mq_progress_erase(&proctor.progress);
    for (size_t i = 0; i < sitting->outcomes.count; i++) {
        struct mq_case_outcome *outcome = sitting->outcomes.items[i];
        outcome->target = target_word(target, outcome->item->protocol);
    }
    char *trouble = sitting->trouble ? mq_format("%s", sitting->trouble) : NULL;
    mq_sitting_fini(sitting);
    return trouble;
}

char *mq_conform_on(const struct mq_suite *suite, const struct mq_target_choice *choice,
                    const char *folder, struct mq_conformance *conformance)
{
    struct mq_scenario scenario = {0};
    struct mq_error error;
    MQ_ASSERT(mq_scenario_parse(&scenario, "conformance", mq_slice_of(setting), &error));
    struct mq_stage *stage =
        choice->where == MQ_ON_URL      ? mq_url_stage_new(&scenario, choice, folder, &error)
        : choice->where == MQ_ON_NATIVE ? mq_native_stage_new(&scenario, folder, NULL, &error)
                                        : mq_sim_stage_new(&scenario, NULL, 1, &error);
    char *trouble = stage ? play(suite, stage, conformance) : mq_format("%s", error.message);
    if (stage) {
        stage->free(stage);
    }
    mq_scenario_fini(&scenario);
    return trouble;
}
