#include "sim/machine.h"

#include "sim/tcp.h"

/* Every simulation starts on 1 January 2030. */
#define START_WALL_NS (INT64_C(1893456000) * MQ_SECOND)

enum { LOG_BYTES_MAX = 1 << 20 };

static bool start_listening(struct mq_env *env, struct mq_listener *listener,
                            struct mq_error *error)
{
    (void)error;
    struct mq_machine *machine = mq_machine_of(env);
    MQ_PUSH(machine->listeners) = listener;
    if (machine->listeners.count == 1 && machine->began_listening) {
        machine->began_listening(machine->context);
    }
    return true;
}

static void stop_listening(struct mq_env *env, struct mq_listener *listener)
{
    struct mq_machine *machine = mq_machine_of(env);
    MQ_EACH(slot, machine->listeners)
    {
        if (*slot == listener) {
            *slot = machine->listeners.items[--machine->listeners.count];
        }
    }
}

static void log_line(struct mq_env *env, const char *line)
{
    struct mq_machine *machine = mq_machine_of(env);
    if (machine->world->log.size < LOG_BYTES_MAX) {
        mq_buffer_printf(&machine->world->log, "%.6f %s: %s\n", (double)mq_env_now_ns(env) / 1e9,
                         mq_map_key(&machine->in_map).data, line);
    }
}

struct mq_machine *mq_world_add_machine(struct mq_world *world, const char *name,
                                        struct mq_host *host)
{
    static const struct mq_env_calls calls = {start_listening, stop_listening, mq_tcp_connect,
                                              log_line, NULL};
    struct mq_machine *machine =
        mq_map_insert(&world->machines, mq_slice_of(name), sizeof *machine);
    machine->env = (struct mq_env){
        .process.loop = &world->network.loop,
        .calls = &calls,
        .random = mq_random_stream(~world->seed, name),
        .wall_offset_ns = START_WALL_NS,
    };
    machine->splitting = mq_random_stream(world->seed + 1, name);
    machine->world = world;
    machine->host = host;
    return machine;
}

void mq_world_fini(struct mq_world *world)
{
    MQ_MAP_EACH(struct mq_machine, machine, &world->machines)
    {
        mq_tcp_free_all(machine);
        MQ_RELEASE(machine->listeners);
        MQ_RELEASE(machine->unreached);
    }
    mq_map_clear(&world->machines);
    mq_buffer_fini(&world->log);
    mq_network_fini(&world->network);
}

void mq_machine_isolate(struct mq_machine *machine, bool inbound, bool outbound, bool isolated)
{
    machine->mute = isolated ? machine->mute + outbound : machine->mute - outbound;
    machine->deaf = isolated ? machine->deaf + inbound : machine->deaf - inbound;
    mq_tcp_review(machine);
}

void mq_machine_partition(struct mq_machine *from, struct mq_machine *to, bool parted)
{
    if (parted) {
        MQ_PUSH(from->unreached) = to;
        return;
    }
    size_t index = 0;
    while (from->unreached.items[index] != to) {
        index++;
    }
    from->unreached.items[index] = from->unreached.items[--from->unreached.count];
    mq_tcp_review(to);
}

bool mq_machine_hears(const struct mq_machine *machine, const struct mq_machine *sender)
{
    for (size_t i = 0; i < sender->unreached.count; i++) {
        if (sender->unreached.items[i] == machine) {
            return false;
        }
    }
    return !machine->deaf;
}

void mq_machine_kill(struct mq_machine *machine, void (*free_program)(void *program), void *program)
{
    machine->dying = true;
    free_program(program);
    mq_tcp_reset_all(machine);
    machine->dying = false;
}
