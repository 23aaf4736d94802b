/* shape.h: a rate that changes with time, as a cumulative count and its inverse.
 *
 * Message number n falls due when the count reaches n. Whole numbers give steady arrivals, and the
 * sums of exponential draws give exactly a Poisson process of that changing rate. */
#ifndef MQ_ENGINE_SHAPE_H
#define MQ_ENGINE_SHAPE_H

#include "broker/base/random.h"
#include "scenarios/replay/arrival_log.h"

/* A stretch of time over which the rate is a straight line. Between pieces nothing is sent. */
struct mq_piece {
    double start_ns, length_ns;
    double count_through; /* its messages, and those of the pieces before it */
    double tilt;          /* -1 falls to nothing, 0 is level, 1 rises from nothing */
};

/* What the messages of one row of a log are like. */
struct mq_mark {
    double count_through;
    uint32_t size_bytes, group; /* 0 where the log does not say */
};

struct mq_shape {
    /* As written. */
    struct mq_piece *pieces;
    struct mq_mark *marks; /* NULL unless a log gives sizes or groups */
    size_t piece_count, mark_count;
    double length_ns;
    double final_rate; /* holds after the end, unless it repeats */
    bool is_exact;     /* a log of single messages, whose times are not left to chance */
    bool has_sizes;
    uint32_t group_count;
    double top_group_share;

    /* As played. */
    bool repeats;
    bool is_shared; /* the instances of a client take its messages in turn */
    double from_ns; /* of the shape as written */
    double scale;   /* of the number of messages */
    double speed;   /* by which times are divided */
};

/* Appends a piece, for which `pieces` must have room. Rates are a second. */
void mq_shape_add(struct mq_shape *shape, double start_ns, double end_ns, double start_rate,
                  double end_rate);

/* Fills in what is written. The caller frees `pieces` and `marks`. */
void mq_shape_from_log(struct mq_shape *shape, const struct mq_arrival_log *log);

/* Of the shape as written: its messages, and its highest rate. */
double mq_shape_total(const struct mq_shape *shape);
double mq_shape_peak(const struct mq_shape *shape);

/* The rest is of the shape as played. This is how many messages fall due before that time. */
double mq_shape_count_by(const struct mq_shape *shape, double time_ns);

/* When message `number` falls due, from 0; infinite if it never does. */
double mq_shape_time_of(const struct mq_shape *shape, double number);

/* How long it takes to play once. */
double mq_shape_duration_ns(const struct mq_shape *shape);

/* For a shape with marks. Rows of counts that share a time are drawn from, so that they mix. */
struct mq_mark mq_shape_mark_of(const struct mq_shape *shape, double number,
                                struct mq_random *random);

/* The mean size of the first `count` messages, where `usual_bytes` stands for an unknown one. */
double mq_shape_mean_bytes(const struct mq_shape *shape, double count, double usual_bytes);

#endif
