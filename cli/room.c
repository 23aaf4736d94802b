#include "cli/room.h"

#include <libgen.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "broker/base/fields.h"
#include "broker/base/scratch.h"
#include "broker/base/units.h"
#include "scenarios/engine/extent.h"

/* Less than this stays in memory, and needs no scratch folder at all. */
#define IN_MEMORY_BYTES 64e6

/* The messages a second that a real broker is assumed to take, for want of knowing. */
#define BROKER_RATE 300e3

/* A key that the size of the run is in proportion to. */
struct lever {
    const struct mq_node *node; /* NULL if the scenario does not give it */
    const char *key, *unit;
    double value;
};

static const struct mq_node *sender_key(const struct mq_scenario *scenario,
                                        const struct mq_extent *extent, const char *key)
{
    const char *role = extent->send == &extent->client->send ? "send" : "request";
    return mq_scenario_stated(scenario, extent->client, role, key);
}

/* A value that is just $name shares that parameter's text. */
static const char *param_behind(const struct mq_scenario *scenario, const struct mq_node *node)
{
    const struct mq_node *params = mq_node_get(scenario->root, "params");
    for (size_t i = 0; node && params && i < params->children.count; i++) {
        if (node->kind == MQ_NODE_TEXT && params->children.items[i].value->text == node->text) {
            return params->children.items[i].key->text;
        }
    }
    return NULL;
}

/* Two digits of what leaves some room to spare. */
static double shortened(double value, double excess)
{
    double fitting = 0.8 * value / excess;
    double step = pow(10, floor(log10(fitting)) - 1);
    return fitting >= 1 ? floor(floor(fitting / step) * step) : floor(fitting / step) * step;
}

static void advise_on_scenario(const struct mq_scenario *scenario, const struct mq_extent *extent,
                               double excess, bool blames_outage, struct mq_error *error)
{
    const struct mq_send_plan *send = extent->send;
    bool is_counted = extent->send_count == (double)send->messages;
    struct lever levers[4] = {{0}};
    if (blames_outage) {
        const struct mq_node *fault =
            mq_node_at(mq_node_get(scenario->root, "timeline"),
                       (size_t)(extent->outage - scenario->timeline.items));
        levers[0] =
            (struct lever){mq_node_get(fault, "for"), "for", "s",
                           (double)(extent->outage->until_ns - extent->outage->at_ns) / 1e9};
    }
    if (is_counted) {
        levers[1] = (struct lever){sender_key(scenario, extent, "messages"), "messages", "",
                                   extent->send_count};
    } else {
        levers[1] = (struct lever){sender_key(scenario, extent, "for"), "for", "s",
                                   (double)send->for_ns / 1e9};
        levers[2] = (struct lever){send->shape ? NULL : sender_key(scenario, extent, "rate"),
                                   "rate", "/s", extent->send_count * 1e9 / (double)send->for_ns};
    }
    levers[3] = (struct lever){extent->client->node, is_counted ? "messages" : "for",
                               levers[1].unit, levers[1].value};
    const struct lever *chosen = NULL;
    for (const struct lever *lever = levers; lever < levers + MQ_COUNT(levers); lever++) {
        const char *param = param_behind(scenario, lever->node);
        if (param) {
            mq_error_set(error, "%s: %s; shorten it, as with --set %s=%.10g%s", scenario->name,
                         error->message, param, shortened(lever->value, excess), lever->unit);
            return;
        }
        chosen = chosen || !lever->node ? chosen : lever;
    }
    mq_error_set(error, "%s; shorten it here, as with `%s: %.10g%s`", error->message, chosen->key,
                 shortened(chosen->value, excess), chosen->unit);
    mq_node_locate(chosen->node, error);
}

/* Completes the error, for a run that is `excess` times too large. Yields false. */
static bool advise(const struct mq_scenario *scenario, const struct mq_extent *extent,
                   double excess, bool blames_backlog, struct mq_error *error)
{
    if (extent->assumed_rate > 0) {
        mq_error_set(error, "if the broker takes about %s messages a second, %s",
                     mq_show_count((uint64_t)extent->assumed_rate).text, error->message);
    }
    if (scenario->workload_ns) {
        /* The longest that fits may still take hours, so a first try is offered too. */
        double fitting_s = shortened((double)scenario->workload_ns / 1e9, excess);
        return MQ_FAIL(error,
                       "%s: %s; shorten it, as with --set duration=%.10gs (up to %.10gs fit)",
                       scenario->name, error->message, fmin(fitting_s, 10), fitting_s);
    }
    advise_on_scenario(scenario, extent, excess, blames_backlog && extent->outage, error);
    return false;
}

/* The free space where the folder is or will be, and whether scratch files go to the same disk. */
static double room_for(const char *folder, bool *is_scratch_disk)
{
    char *copy = mq_format("%s", folder);
    char *path = copy;
    struct stat own = {0};
    struct stat scratch;
    struct statvfs space;
    while (stat(path, &own) != 0 && strcmp(path, ".") != 0) {
        path = dirname(path);
    }
    *is_scratch_disk = stat(mq_scratch_folder(), &scratch) == 0 && scratch.st_dev == own.st_dev;
    double bytes =
        statvfs(path, &space) == 0 ? (double)space.f_bavail * (double)space.f_frsize : INFINITY;
    free(copy);
    return bytes;
}

static struct mq_shown show_bytes(double bytes)
{
    return mq_show_size((uint64_t)fmin(bytes, 1e19));
}

bool mq_room_check(const struct mq_scenario *scenario, enum mq_where where, bool has_profile,
                   const char *folder, struct mq_error *error)
{
    struct mq_extent extent =
        mq_scenario_extent(scenario, where == MQ_ON_SIM && !has_profile ? INFINITY : BROKER_RATE);
    double rows = fmax(extent.sends, extent.deliveries);
    double history_bytes = extent.sends * MQ_SCRATCH_BYTES_PER_SEND +
                           extent.deliveries * MQ_SCRATCH_BYTES_PER_DELIVERY;
    bool is_shared = where == MQ_ON_SIM;
    double data_room = where == MQ_ON_NATIVE ? room_for(folder, &is_shared) : INFINITY;
    double backlog_bytes = is_shared ? extent.backlog_bytes : 0;
    double scratch_bytes = history_bytes + backlog_bytes;
    double scratch_room = fmax((double)mq_scratch_free_bytes(), IN_MEMORY_BYTES);
    double excess = fmax(fmax(rows / MQ_MESSAGES_MAX, scratch_bytes / scratch_room),
                         extent.backlog_bytes / fmax(data_room, 1));
    if (excess <= 1) {
        return true;
    }
    struct mq_shown count = mq_show_count((uint64_t)fmin(rows, 1e19));
    const char *noun = extent.deliveries > extent.sends * 1.001 ? "deliveries" : "messages";
    if (rows > MQ_MESSAGES_MAX) {
        mq_error_set(error, "this makes %s %s, and a run may have at most %s", count.text, noun,
                     mq_show_count(MQ_MESSAGES_MAX).text);
    } else if (scratch_bytes > scratch_room) {
        mq_error_set(error, "%s %s%s%s need about %s of scratch space, and %s (TMPDIR) has %s free",
                     count.text, noun, backlog_bytes > 0 ? " and a backlog of " : "",
                     backlog_bytes > 0 ? show_bytes(backlog_bytes).text : "",
                     show_bytes(scratch_bytes).text, mq_scratch_folder(),
                     mq_show_size(mq_scratch_free_bytes()).text);
    } else {
        mq_error_set(error, "the broker's backlog needs about %s, and %s (--out) has %s free",
                     show_bytes(extent.backlog_bytes).text, folder, show_bytes(data_room).text);
    }
    /* A shorter outage helps only if the rest would fit. */
    bool blames_backlog = rows <= MQ_MESSAGES_MAX && history_bytes < 0.2 * scratch_room;
    return advise(scenario, &extent, excess, blames_backlog, error);
}
