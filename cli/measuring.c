#include "cli/measuring.h"

#include "broker/base/suggest.h"
#include "broker/base/units.h"

static bool read_time(int64_t *time_ns, struct mq_error *error)
{
    double value = 0;
    bool ok = mq_units_parse(MQ_DURATION, mq_slice_of(optarg), &value, error) ||
              MQ_FAIL(error, "--for: %s", error->message);
    *time_ns = (int64_t)value;
    return ok && ((value >= 10e6 && value <= 3600e9) ||
                  MQ_FAIL(error, "--for takes from 10ms to 1h, not %s", optarg));
}

static bool read_option(struct mq_measuring *request, int option)
{
    struct mq_error *error = &request->error;
    switch (option) {
    case 't':
        request->has_target = true;
        return mq_target_choice_read(&request->target, optarg, error) ||
               MQ_FAIL(error, "--on: %s", error->message);
    case 'P': {
        int protocol = mq_suggest_choose(mq_protocol_names, optarg, "protocol", error);
        request->protocol = MQ_MAX(protocol, 0);
        request->has_protocol = true;
        return protocol >= 0;
    }
    case 'b':
        request->sampler.broker = optarg;
        return true;
    case 'd':
        request->sampler.folder = optarg;
        return true;
    case 'o':
        request->out = optarg;
        return *optarg || MQ_FAIL(error, "--out needs a name");
    case 'c':
        request->profile = optarg;
        return true;
    case 'f':
        return read_time(&request->for_ns, error);
    case 'r':
        return mq_options_count("--rounds", 1, MQ_ROUNDS_MAX, &request->rounds, error);
    case 'j':
        request->json = true;
        return true;
    default:
        return false;
    }
}

static bool settle_target(struct mq_measuring *request)
{
    const struct mq_target_choice *target = &request->target;
    struct mq_error *error = &request->error;
    if (target->where == MQ_ON_SIM) {
        return MQ_FAIL(error, "--on takes a real broker here: native, or a URL");
    }
    if (target->where == MQ_ON_NATIVE) {
        return !request->sampler.broker || MQ_FAIL(error, "--broker is for a broker at a URL");
    }
    if (target->url_count > 1 ||
        (request->has_protocol && request->protocol != target->urls[0].protocol)) {
        return MQ_FAIL(error, "a profile is for one protocol, which is that of its one URL");
    }
    request->protocol = target->urls[0].protocol;
    request->has_protocol = true;
    return true;
}

int mq_measuring_read(struct mq_measuring *request, int count, char **arguments,
                      const struct mq_manual *manual)
{
    request->sampler = (struct mq_sampler){.target = &request->target, .folder = "."};
    for (int option; (option = mq_options_next(count, arguments, manual, &request->error)) != -1;) {
        if (!read_option(request, option)) {
            return mq_exit_with(MQ_EXIT_BAD_INPUT, &request->error);
        }
    }
    request->target.where = request->has_target ? request->target.where : MQ_ON_NATIVE;
    return settle_target(request) ? -1 : mq_exit_with(MQ_EXIT_BAD_INPUT, &request->error);
}
