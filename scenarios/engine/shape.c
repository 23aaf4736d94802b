#include "scenarios/engine/shape.h"

#include <math.h>

/* Keeps a message that is due just at the end of a piece from being rounded back into it. */
#define NUDGE (1 + 1e-13)

double mq_shape_total(const struct mq_shape *shape)
{
    return shape->piece_count ? shape->pieces[shape->piece_count - 1].count_through : 0;
}

void mq_shape_add(struct mq_shape *shape, double start_ns, double end_ns, double start_rate,
                  double end_rate)
{
    double sum = start_rate + end_rate;
    double count = sum * (end_ns - start_ns) / 2e9;
    if (count > 0) {
        struct mq_piece piece = {start_ns, end_ns - start_ns, mq_shape_total(shape) + count,
                                 (end_rate - start_rate) / sum};
        shape->pieces[shape->piece_count++] = piece;
    }
    shape->length_ns = end_ns;
    shape->final_rate = end_rate;
}

static void mark_rows(struct mq_shape *shape, const struct mq_arrival_log *log)
{
    double *by_group = mq_alloc((log->group_count + 1) * sizeof *by_group);
    double total = 0;
    shape->marks = mq_alloc(log->rows.count * sizeof *shape->marks);
    MQ_EACH(row, log->rows)
    {
        total += row->count;
        by_group[row->group] += row->count;
        shape->marks[shape->mark_count++] = (struct mq_mark){total, row->size_bytes, row->group};
    }
    for (uint32_t group = 1; group <= log->group_count; group++) {
        shape->top_group_share = fmax(shape->top_group_share, by_group[group] / total);
    }
    free(by_group);
}

void mq_shape_from_log(struct mq_shape *shape, const struct mq_arrival_log *log)
{
    const struct mq_logged *rows = log->rows.items;
    double total = 0;
    shape->pieces = mq_alloc(log->rows.count * sizeof *shape->pieces);
    for (size_t i = 0; i < log->rows.count; i++) {
        total += rows[i].count;
        if (i + 1 < log->rows.count && rows[i + 1].at_ns == rows[i].at_ns) {
            continue;
        }
        double start_ns = (double)(rows[i].at_ns - rows[0].at_ns);
        double length_ns = (double)mq_arrival_log_span_ns(log, i);
        shape->pieces[shape->piece_count++] = (struct mq_piece){start_ns, length_ns, total, 0};
        shape->length_ns = start_ns + fmax(length_ns, 1);
    }
    shape->is_exact = log->is_exact;
    shape->has_sizes = log->has_sizes;
    shape->group_count = log->group_count;
    if (log->has_sizes || log->group_count) {
        mark_rows(shape, log);
    }
}

static double count_before(const struct mq_shape *shape, const struct mq_piece *piece)
{
    return piece == shape->pieces ? 0 : piece[-1].count_through;
}

static double count_in(const struct mq_shape *shape, const struct mq_piece *piece)
{
    return piece->count_through - count_before(shape, piece);
}

double mq_shape_peak(const struct mq_shape *shape)
{
    double peak = 0;
    for (size_t i = 0; i < shape->piece_count; i++) {
        const struct mq_piece *piece = &shape->pieces[i];
        peak =
            fmax(peak, count_in(shape, piece) * 1e9 / piece->length_ns * (1 + fabs(piece->tilt)));
    }
    return peak;
}

/* The index of the first of `count` ascending values, `stride` bytes apart, that is above `value`;
 * the last if none is. */
static size_t first_above(const double *values, size_t stride, size_t count, double value)
{
    size_t low = 0;
    for (size_t high = count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (values[middle * (stride / sizeof *values)] > value) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

static const struct mq_piece *piece_with(const struct mq_shape *shape, double position)
{
    return shape->pieces + first_above(&shape->pieces->count_through, sizeof *shape->pieces,
                                       shape->piece_count, position);
}

/* A position counts the messages of the shape as written, through all its rounds. */
static double position_at(const struct mq_shape *shape, double time_ns)
{
    double total = mq_shape_total(shape);
    if (time_ns >= shape->length_ns && !shape->repeats) {
        return total +
               (shape->final_rate > 0 ? shape->final_rate * (time_ns - shape->length_ns) / 1e9 : 0);
    }
    if (isinf(time_ns) || time_ns == 0) {
        return time_ns;
    }
    double rounds = floor(time_ns / shape->length_ns);
    time_ns -= rounds * shape->length_ns;
    const struct mq_piece *piece =
        shape->pieces +
        first_above(&shape->pieces->start_ns, sizeof *piece, shape->piece_count, time_ns);
    piece -= piece > shape->pieces && piece->start_ns > time_ns;
    double along =
        time_ns > piece->start_ns ? fmin((time_ns - piece->start_ns) / piece->length_ns, 1) : 0;
    return rounds * total + count_before(shape, piece) +
           count_in(shape, piece) * along * (1 - piece->tilt + piece->tilt * along);
}

static double position_of(const struct mq_shape *shape, double number)
{
    return (position_at(shape, shape->from_ns) + number / shape->scale) * NUDGE;
}

double mq_shape_count_by(const struct mq_shape *shape, double time_ns)
{
    return shape->scale * (position_at(shape, shape->from_ns + time_ns * shape->speed) -
                           position_at(shape, shape->from_ns));
}

static double time_at(const struct mq_shape *shape, double position)
{
    double total = mq_shape_total(shape);
    if (position >= total && !shape->repeats) {
        return shape->final_rate > 0
                   ? shape->length_ns + (position - total) * 1e9 / shape->final_rate
                   : INFINITY;
    }
    double rounds = floor(position / total);
    position = fmax(position - rounds * total, 0);
    const struct mq_piece *piece = piece_with(shape, position);
    /* Solves share = (1 - tilt) along + tilt along^2, in the form that holds for a tilt of 0. */
    double share = fmin((position - count_before(shape, piece)) / count_in(shape, piece), 1);
    double level = 1 - piece->tilt;
    double along =
        share > 0 ? 2 * share / (level + sqrt(fmax(level * level + 4 * piece->tilt * share, 0)))
                  : 0;
    return rounds * shape->length_ns + piece->start_ns + along * piece->length_ns;
}

double mq_shape_time_of(const struct mq_shape *shape, double number)
{
    return fmax(time_at(shape, position_of(shape, number)) - shape->from_ns, 0) / shape->speed;
}

double mq_shape_duration_ns(const struct mq_shape *shape)
{
    return (shape->length_ns - (shape->repeats ? 0 : shape->from_ns)) / shape->speed;
}

struct mq_mark mq_shape_mark_of(const struct mq_shape *shape, double number,
                                struct mq_random *random)
{
    double position = fmod(position_of(shape, number), mq_shape_total(shape));
    if (!shape->is_exact) {
        const struct mq_piece *piece = piece_with(shape, position);
        position = count_before(shape, piece) + mq_random_unit(random) * count_in(shape, piece);
    }
    return shape->marks[first_above(&shape->marks->count_through, sizeof *shape->marks,
                                    shape->mark_count, position)];
}

static double bytes_before(const struct mq_shape *shape, double position, double usual_bytes)
{
    double rounds = floor(position / mq_shape_total(shape));
    double rest = position - rounds * mq_shape_total(shape);
    double bytes = 0;
    double before = 0;
    for (size_t i = 0; i < shape->mark_count; i++) {
        const struct mq_mark *mark = &shape->marks[i];
        double count = mark->count_through - before;
        bytes += (rounds * count + fmin(fmax(rest - before, 0), count)) *
                 (mark->size_bytes ? mark->size_bytes : usual_bytes);
        before = mark->count_through;
    }
    return bytes;
}

double mq_shape_mean_bytes(const struct mq_shape *shape, double count, double usual_bytes)
{
    double from = position_of(shape, 0);
    double to = position_of(shape, count);
    return shape->has_sizes && to > from
               ? (bytes_before(shape, to, usual_bytes) - bytes_before(shape, from, usual_bytes)) /
                     (to - from)
               : usual_bytes;
}
