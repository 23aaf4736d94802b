/* wire_trace.h: what a tap saw, decoded into frames as the conformance suite shows them. */
#ifndef MQ_EXPLAIN_WIRE_TRACE_H
#define MQ_EXPLAIN_WIRE_TRACE_H

#include "conformance/client/tap.h"

enum { MQ_TRACE_FRAMES_MAX = 100000 };

struct mq_traced_frame {
    int64_t time_ns; /* on the history's clock */
    uint32_t client;
    uint32_t message; /* 0 in a trace of everything */
    enum mq_tap_event event;
    const char *protocol;
    char *text; /* one printable line */
};

struct mq_wire_trace {
    struct mq_tap tap; /* give it to a run, or call its `take` */
    bool is_limited;
    uint64_t sequence;
    struct mq_map lines;
    MQ_ARRAY(struct mq_traced_frame) frames; /* the tap is full at MQ_TRACE_FRAMES_MAX */
};

/* Which message a name means is known only after a run, so a limited trace keeps the frames of each
 * sender's message of that `sequence`. */
void mq_wire_trace_init(struct mq_wire_trace *trace, bool is_limited, uint64_t sequence);
void mq_wire_trace_fini(struct mq_wire_trace *trace);

#endif
