/* mqlab calibrate */
#include "cli/calibrate.h"

#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include "broker/base/units.h"
#include "cli/commands.h"
#include "cli/cost_fit.h"
#include "cli/interrupt.h"
#include "cli/measuring.h"
#include "reports/reports.h"

static void put_figure(size_t probe, const struct mq_sample *sample, struct mq_buffer *text)
{
    char *cell =
        mq_probes[probe].load > 0
            ? mq_format("p50 %s", mq_show_duration(sample->latency.at_ns[MQ_SPREAD_P50]).text)
            : mq_format("%s/s", mq_show_count((uint64_t)llround(sample->per_s)).text);
    mq_terminal_put_cell(text, 14, cell);
    free(cell);
}

/* Costs from a part of the probes would mislead whoever used them, so these stand alone. */
static void put_unfinished(const struct mq_probing *probing, struct mq_buffer *text)
{
    mq_buffer_add_text(text, "No profile was written. Measured until the interrupt:\n");
    for (size_t i = 0; i < MQ_PROBES && probing->measured[i].per_s > 0; i++) {
        mq_buffer_printf(text, "  %-24s", mq_probes[i].about);
        put_figure(i, &probing->measured[i], text);
        mq_buffer_add_byte(text, '\n');
    }
}

static void put_probes(const struct mq_probing *probing, const struct mq_sample *predicted,
                       struct mq_buffer *text)
{
    mq_buffer_printf(
        text,
        "\n# What was measured, in %zu rounds, and what these costs give in simulation.\n"
        "# %-24s%14s%14s\n",
        probing->steps / MQ_PROBES, "probe", "measured", "simulated");
    for (size_t i = 0; i < MQ_PROBES; i++) {
        mq_buffer_printf(text, "# %-24s", mq_probes[i].about);
        put_figure(i, &probing->measured[i], text);
        put_figure(i, &predicted[i], text);
        mq_buffer_add_byte(text, '\n');
    }
}

bool mq_calibrate(struct mq_probing *probing, int64_t for_ns, struct mq_costs *costs,
                  struct mq_buffer *text, struct mq_error *error)
{
    const struct mq_target_choice *target = probing->sampler->target;
    struct mq_progress progress = {0};
    struct mq_sample predicted[MQ_PROBES];
    char *shown = mq_target_choice_show(target);
    *costs = (struct mq_costs){0};
    snprintf(costs->name, sizeof costs->name, "%s",
             target->name[0]                 ? target->name
             : target->where == MQ_ON_NATIVE ? "mqlabd"
                                             : shown);
    snprintf(costs->protocol, sizeof costs->protocol, "%s", mq_protocol_names[probing->protocol]);
    free(shown);
    bool ok = mq_fit_costs(probing, for_ns, costs, predicted, &progress, error);
    mq_progress_erase(&progress);
    if (ok) {
        mq_costs_write(costs, text);
        put_probes(probing, predicted, text);
    }
    return ok;
}

static bool probe_for(struct mq_probing *probing, double for_ns, struct mq_error *error)
{
    struct mq_progress progress = {0};
    uint64_t began_ns = uv_hrtime();
    bool ok = true;
    for (double share = 0; ok && (share < 1 || probing->steps < MQ_PROBE_STEPS_MIN);
         share = (double)(uv_hrtime() - began_ns) / for_ns) {
        if (mq_progress_due(&progress)) {
            mq_progress_draw(&progress, MQ_MIN(share, 1), "measuring: %s",
                             mq_probes[probing->steps % MQ_PROBES].about);
        }
        ok = mq_probing_step(probing, error);
    }
    mq_progress_erase(&progress);
    return ok;
}

static int calibrate(struct mq_measuring *request)
{
    struct mq_probing probing;
    struct mq_costs costs;
    struct mq_buffer text = {0};
    int64_t fitting_ns = request->for_ns / MQ_FITTING_PARTS;
    mq_probing_init(&probing, &request->sampler, request->protocol, request->for_ns);
    bool ok = probe_for(&probing, (double)(request->for_ns - fitting_ns), &request->error) &&
              mq_calibrate(&probing, fitting_ns, &costs, &text, &request->error);
    if (!ok && mq_interrupted) {
        put_unfinished(&probing, &text);
    }
    mq_probing_fini(&probing);
    fputs(mq_buffer_text(&text), stdout);
    ok = ok && mq_buffer_save(&text, request->out, &request->error);
    if (ok) {
        printf("\nProfile: %s\n", request->out);
    }
    mq_buffer_fini(&text);
    return ok ? MQ_EXIT_HELD : mq_exit_with(MQ_EXIT_INCONCLUSIVE, &request->error);
}

/* So that a minute's work is not lost for want of a folder. */
static bool can_write(const char *path, struct mq_error *error)
{
    char *copy = mq_format("%s", path);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    bool ok = access(exists ? path : dirname(copy), W_OK) == 0 ||
              MQ_FAIL(error, "cannot write %s: %s", path, strerror(errno));
    free(copy);
    return ok && (!exists || !S_ISDIR(status.st_mode) ||
                  MQ_FAIL(error, "--out takes a file, and %s is a folder", path));
}

int mq_command_calibrate(int count, char **arguments)
{
    struct mq_measuring request = {.out = "profile.yaml", .for_ns = MQ_CALIBRATION_NS};
    int status = mq_measuring_read(&request, count, arguments, &mq_manual_calibrate);
    if (status < 0 && optind != count) {
        status = mq_options_misused(&mq_manual_calibrate);
    }
    if (status < 0 && !can_write(request.out, &request.error)) {
        status = mq_exit_with(MQ_EXIT_BAD_INPUT, &request.error);
    }
    return status < 0 ? calibrate(&request) : status;
}
