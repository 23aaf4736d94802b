/* measuring.h: the command line that `calibrate` and `validate` share. */
#ifndef MQ_MEASURING_H
#define MQ_MEASURING_H

#include "cli/options.h"
#include "cli/sample.h"

enum { MQ_ROUNDS_MAX = 100 };

struct mq_measuring {
    struct mq_target_choice target;
    struct mq_sampler sampler; /* for the real broker */
    enum mq_protocol protocol;
    bool has_target;
    bool has_protocol; /* by the URL or an option */
    const char *out, *profile;
    int64_t for_ns;
    uint64_t rounds;
    bool json;
    struct mq_error error;
};

/* Set `out`, `for_ns` and `rounds` to their defaults first. Returns -1 if the command should go on,
 * from `optind`, or else its exit status. */
int mq_measuring_read(struct mq_measuring *request, int count, char **arguments,
                      const struct mq_manual *manual);

#endif
