/* script.h: what clients do to a broker, as an input in parts. Each part's letter is acted on, and
 * then its bytes are sent on the present line, which connects if it has to.
 *
 *     a to d   that line becomes the present one
 *     0 to 5   from now on, lines connect to that door
 *     x        the line is closed
 *     h        the line stops reading, or starts again
 *     t        this part is sent a byte at a time
 *     w, W     a second passes, or a minute
 *     r        the broker crashes, and must start again from its journal */
#ifndef MQ_FUZZ_SCRIPT_H
#define MQ_FUZZ_SCRIPT_H

#include "tests/fuzz/rig.h"
#include "tests/fuzz/target.h"

/* What follows the path in a request of the administrator's, short of the empty line. */
#define SCRIPT_HTTP_HEAD " HTTP/1.1\r\nHost: rig\r\nAuthorization: Basic YWRtaW46YWRtaW4=\r\n"

/* Its lines connect to `door` at first, and are closed at the end. */
void script_play(struct rig *rig, int door, struct mq_slice script);

/* Reads what the broker holds, as a consumer in that protocol. */
void script_read_back(struct rig *rig, enum mq_protocol protocol);

/* The input of most targets: plays the script on a new broker, and reads back in a protocol that
 * its size picks. */
void script_try(int door, struct mq_slice script);

/* What one of the bundled cases left behind, on a broker of its own. */
struct script_take {
    struct rig rig;
    enum mq_protocol protocol;
    struct mq_buffer script;  /* of what its clients did */
    struct mq_buffer traffic; /* of its first line, in parts: > from the client, < to it */
    int64_t last_ns;
};

/* Starts the rig of a zeroed take, and records what happens there. */
void script_take_start(struct script_take *take);
void script_take_fini(struct script_take *take);

/* Plays each bundled case of the protocol. */
void script_record_cases(enum mq_protocol protocol, fuzz_use *add,
                         void (*use)(struct script_take *take, fuzz_use *add));

#endif
