/* target.h: the fuzz targets. libFuzzer drives them in `make fuzz`, and the unit tests replay the
 * inputs in tests/fuzz/found/NAME through them. All run from the root of the repository. */
#ifndef MQ_FUZZ_TARGET_H
#define MQ_FUZZ_TARGET_H

#include "tests/fuzz/seeds.h"

struct fuzz_target {
    const char *name;
    fuzz_use *run;              /* aborts on a finding */
    void (*sow)(fuzz_use *add); /* gives the inputs to start from */
};

/* Ended by NULL. */
extern const struct fuzz_target *const fuzz_targets[];

extern const struct fuzz_target fuzz_stomp, fuzz_mqtt, fuzz_openwire, fuzz_amqp, fuzz_http,
    fuzz_link, fuzz_frames, fuzz_selector, fuzz_journal, fuzz_scenario, fuzz_cases, fuzz_history,
    fuzz_arrivals, fuzz_recording;

/* An input can be made of parts, each of which starts with this and a letter that says what it is.
 * A mutation may then change a part's length without spoiling those behind it. */
#define FUZZ_MARK "~@~"

void fuzz_put_part(struct mq_buffer *input, char kind, struct mq_slice bytes);

/* Takes the first part off `rest`. What precedes the first mark is of kind 0. */
struct mq_slice fuzz_take_part(struct mq_slice *rest, char *kind);

void fuzz_save(const char *path, struct mq_slice bytes);

/* A folder of this process's own, which is removed when it exits. */
const char *fuzz_scratch_folder(void);

/* Writes a file there, and returns its path for the caller to free. */
char *fuzz_scratch_file(const char *name, struct mq_slice bytes);

#endif
