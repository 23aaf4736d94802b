#include "cli/sim_broker.h"

#include <errno.h>

#include "broker/store/format.h"

void mq_sim_broker_end(struct mq_sim_broker *broker)
{
    mq_sim_disk_abandon(&broker->hardware.disk);
    if (broker->standby) {
        mq_standby_free(broker->standby);
    } else if (broker->server) {
        mq_server_free(broker->server);
    }
    broker->standby = NULL;
    broker->server = NULL;
}

static void free_program(void *context)
{
    mq_sim_broker_end(context);
}

static void report_exit(const struct mq_sim_broker *broker, const char *failure)
{
    const struct mq_director *director = &broker->target->director;
    director->exited(director->context, broker->index, failure);
}

static void report_serving(const struct mq_sim_broker *broker, bool serves)
{
    const struct mq_director *director = &broker->target->director;
    if (director->serving) {
        director->serving(director->context, broker->index, serves);
    }
}

static void on_stopped(void *context, const char *failure)
{
    struct mq_sim_broker *broker = context;
    /* A broker that is told to stop while its disk is full may have to leave without a seal. */
    bool was_made_to = broker->hardware.disk.failed_syncs > broker->failed_syncs_at_start ||
                       (broker->told_to_stop && failure && strstr(failure, strerror(ENOSPC)));
    struct mq_error kept;
    mq_error_set(&kept, "%s", failure ? failure : "");
    if (failure) {
        mq_env_log(&broker->machine->env, "stopped: %s", failure);
    }
    mq_sim_broker_end(broker);
    report_exit(broker, was_made_to || !failure ? NULL : kept.message);
}

static void on_listening(void *context)
{
    report_serving(context, true);
}

static void on_changed(void *context, bool is_primary)
{
    if (!is_primary) {
        report_serving(context, false);
    }
}

void mq_sim_broker_start(struct mq_sim_broker *broker)
{
    struct mq_server_options options = {.env = &broker->machine->env,
                                        .disk = &broker->hardware.disk.disk,
                                        .settings = &broker->plan->settings,
                                        .urls = broker->target->urls[broker->index],
                                        .url_count = MQ_PROTOCOL_COUNT,
                                        .stopped = on_stopped,
                                        .context = broker};
    struct mq_error error;
    broker->failed_syncs_at_start = broker->hardware.disk.failed_syncs;
    broker->told_to_stop = false;
    if (broker->needs_lease) {
        broker->standby = mq_standby_start(
            &(struct mq_standby_options){.server = options, .changed = on_changed});
        return;
    }
    broker->server = mq_server_start(&options, &error);
    if (!broker->server) {
        report_exit(broker, error.message);
    }
}

void mq_sim_broker_halt(struct mq_sim_broker *broker, const struct mq_fault_plan *how)
{
    if (broker->standby && how->kind == MQ_FAULT_STOP) {
        broker->told_to_stop = true;
        mq_standby_stop(broker->standby);
    } else if (broker->server && how->kind == MQ_FAULT_STOP) {
        broker->told_to_stop = true;
        mq_server_stop(broker->server);
    } else if (broker->standby || broker->server) {
        mq_machine_kill(broker->machine, free_program, broker);
        report_exit(broker, NULL);
    }
    if (how->kind == MQ_FAULT_POWER_CUT) {
        mq_sim_disk_cut_power(&broker->hardware.disk,
                              how->torn ? &broker->machine->env.random : NULL);
    }
}

uint64_t mq_sim_broker_memory_bytes(const struct mq_sim_broker *broker)
{
    const struct mq_server *server =
        broker->standby ? mq_standby_server(broker->standby) : broker->server;
    return server ? mq_server_memory_bytes(server) : 0;
}

/* Tells from the journal's use of the disk what the broker is doing. */
static void watch_disk(struct mq_sim_disk *disk, const struct mq_disk_step *step)
{
    struct mq_sim_broker *broker = MQ_OWNER(disk, struct mq_sim_broker, hardware.disk);
    bool of_manifest = mq_slice_starts(mq_slice_of(step->name), MQ_SLICE(MQ_MANIFEST_NAME));
    enum mq_moment moment = MQ_ANY_MOMENT;
    if (step->action == MQ_DISK_REMOVE ||
        (of_manifest && step->action == MQ_DISK_WRITE && step == disk->job->steps)) {
        moment = MQ_DURING_COMPACTION;
    } else if (of_manifest && step->action == MQ_DISK_CREATE) {
        moment = MQ_DURING_RECOVERY;
    } else if (!of_manifest && step->action == MQ_DISK_WRITE) {
        moment = MQ_BEFORE_SYNC;
    } else if (!of_manifest && step->action == MQ_DISK_SYNC) {
        moment = MQ_BEFORE_CONFIRM;
    }
    const struct mq_director *director = &broker->target->director;
    if (moment && director->reached) {
        director->reached(director->context, broker->index, moment);
    }
}

void mq_sim_broker_init(struct mq_sim_broker *broker, const struct mq_target *target,
                        const struct mq_scenario *scenario, uint32_t index,
                        struct mq_machine *machine, const struct mq_costs *costs)
{
    *broker = (struct mq_sim_broker){.target = target,
                                     .plan = &scenario->brokers.items[index],
                                     .index = index,
                                     .needs_lease = mq_scenario_shares_store(scenario, index),
                                     .machine = machine};
    MQ_EACH(fault, scenario->timeline)
    {
        broker->needs_lease |= fault->of_store && fault->broker == index;
    }
    mq_sim_hardware_init(&broker->hardware, machine, broker->plan, costs);
    broker->hardware.disk.watch = watch_disk;
    machine->began_listening = on_listening;
    machine->context = broker;
}
