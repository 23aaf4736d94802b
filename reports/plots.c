#include "reports/plots.h"

#include <math.h>

#include "reports/latency_plots.h"

enum { SERIES_MAX = 8, BARS_MAX = 48, SVG_BYTES_MAX = 4 << 20 };

const struct mq_plot_caption mq_plot_captions[] = {
    {"latency", "Latency over time",
     "From the moment a message was due to be sent until the application got it, by the time it "
     "was due. Solid lines are the median and dashed ones the 99th percentile."},
    {"percentiles", "Latency by percentile",
     "The share of messages that arrived within a given time."},
    {"throughput", "Throughput",
     "Messages a second: received, or confirmed for a client that only sends."},
    {"backlog", "Backlog",
     "Messages that were confirmed and not yet acknowledged, at the peak of each slice of time."},
    {"shares", "Share per consumer", "Messages received by each instance."},
};

/* A team or a destination, with what decides whether it is among the few that are drawn. */
struct candidate {
    size_t index;
    uint64_t weight;
};

typedef MQ_ARRAY(struct candidate) candidate_list;

struct drawing {
    const struct mq_summary *summary;
    candidate_list teams;
    int64_t span_ns;
    struct mq_latency_trace traces[SERIES_MAX];
};

static int compare_weights(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return a->weight != b->weight ? MQ_COMPARE(b->weight, a->weight)
                                  : MQ_COMPARE(a->index, b->index);
}

static int compare_indexes(const void *left, const void *right)
{
    return MQ_COMPARE(((const struct candidate *)left)->index,
                      ((const struct candidate *)right)->index);
}

static void keep_heaviest(candidate_list *candidates)
{
    MQ_SORT(*candidates, compare_weights);
    candidates->count = MQ_MIN(candidates->count, SERIES_MAX);
    MQ_SORT(*candidates, compare_indexes);
}

static const struct mq_team_summary *team_at(const struct drawing *drawing, size_t colour)
{
    return &drawing->summary->teams.items[drawing->teams.items[colour].index];
}

static void put_time_axis(const struct drawing *drawing, struct mq_buffer *script)
{
    const struct mq_result *result = drawing->summary->result;
    mq_put_time_axis(drawing->span_ns, result->faults.items, result->faults.count, script);
}

static void plot_latency(const struct drawing *drawing, struct mq_plot *plot)
{
    put_time_axis(drawing, &plot->script);
    mq_plot_latency(plot, drawing->traces, drawing->teams.count);
}

static void plot_percentiles(const struct drawing *drawing, struct mq_plot *plot)
{
    mq_plot_percentiles(plot, drawing->traces, drawing->teams.count);
}

static void plot_throughput(const struct drawing *drawing, struct mq_plot *plot)
{
    const struct mq_figures *figures = &drawing->summary->result->figures;
    put_time_axis(drawing, &plot->script);
    mq_buffer_add_text(&plot->script, "set yrange [0:1e-4<*]\nset format y '%h/s'\n");
    /* Slices with only a few messages each would show chance and not load. */
    size_t slices = 10;
    MQ_EACH(team, drawing->teams)
    {
        slices = MQ_MAX(slices, MQ_MIN(team->weight / 25, MQ_SLICES / 2));
    }
    for (size_t colour = 0; colour < drawing->teams.count; colour++) {
        const struct mq_team_summary *team = team_at(drawing, colour);
        bool receives = team->counts.received > 0;
        uint64_t counts[MQ_SLICES] = {0};
        for (uint32_t client = team->clients.first;
             client < team->clients.first + team->clients.count; client++) {
            for (size_t i = 0;
                 i < (receives ? figures->receipts[client].count : figures->confirms[client].count);
                 i++, mq_spill_step()) {
                counts[mq_slice_of_time(drawing->span_ns, slices,
                                        receives ? figures->receipts[client].items[i].handed_ns
                                                 : figures->confirms[client].items[i])]++;
            }
        }
        mq_plot_add_series(
            plot, receives ? "with lines linewidth 1.8" : "with lines linewidth 1.4 dashtype (6,3)",
            colour, team->name);
        mq_buffer_add_text(&plot->data, "# seconds, messages a second\n");
        for (size_t slice = 0; slice < slices; slice++) {
            mq_buffer_printf(
                &plot->data, "%.6g %.6g\n", mq_slice_middle_s(drawing->span_ns, slices, slice),
                (double)counts[slice] * (double)slices * 1e9 / (double)drawing->span_ns);
        }
    }
}

static void plot_backlog(const struct drawing *drawing, struct mq_plot *plot)
{
    const struct mq_result *result = drawing->summary->result;
    candidate_list destinations = {0};
    int64_t at_ns = 0;
    uint64_t highest = 0;
    MQ_EACH_ROW(row, result->history->destinations)
    {
        uint64_t peak = mq_backlog_peak(&result->backlogs[row], MQ_ALWAYS, &at_ns);
        if (peak && result->history->destinations.items[row].kind != MQ_ADDRESS_TEMPORARY) {
            MQ_PUSH(destinations) = (struct candidate){row, peak};
            struct mq_window drawn = {0, drawing->span_ns + 1};
            highest = MQ_MAX(highest, mq_backlog_peak(&result->backlogs[row], drawn, &at_ns));
        }
    }
    keep_heaviest(&destinations);
    put_time_axis(drawing, &plot->script);
    mq_buffer_printf(&plot->script, "set yrange [0:%s]\nset format y '%%.0f'\n",
                     highest < 5 ? "5" : "*");
    for (size_t colour = 0; colour < destinations.count; colour++) {
        size_t row = destinations.items[colour].index;
        mq_plot_add_series(plot, "with lines linewidth 1.8", colour,
                           result->history->destinations.items[row].name);
        mq_buffer_add_text(&plot->data, "# seconds, messages\n");
        double slice_ns = (double)drawing->span_ns / MQ_SLICES;
        for (size_t slice = 0; slice < MQ_SLICES; slice++) {
            struct mq_window window = {llround(slice_ns * (double)slice),
                                       llround(slice_ns * (double)(slice + 1)) +
                                           (slice + 1 == MQ_SLICES)};
            mq_buffer_printf(
                &plot->data, "%.6g %llu\n", mq_slice_middle_s(drawing->span_ns, MQ_SLICES, slice),
                (unsigned long long)mq_backlog_peak(&result->backlogs[row], window, &at_ns));
        }
    }
    MQ_RELEASE(destinations);
}

/* A team with too many instances for a bar each is shown by some from across its range. */
static void plot_shares(const struct drawing *drawing, struct mq_plot *plot)
{
    const struct mq_figures *figures = &drawing->summary->result->figures;
    struct mq_buffer tics = {0};
    struct mq_plot bars = {.name = plot->name};
    size_t position = 0;
    size_t receiving = 0;
    for (size_t i = 0; i < drawing->teams.count; i++) {
        receiving += team_at(drawing, i)->counts.received > 0;
    }
    for (size_t colour = 0; colour < drawing->teams.count; colour++) {
        const struct mq_team_summary *team = team_at(drawing, colour);
        if (!team->counts.received) {
            continue;
        }
        candidate_list instances = {0};
        for (uint32_t i = 0; i < team->clients.count; i++) {
            MQ_PUSH(instances) =
                (struct candidate){i + 1, figures->counts[team->clients.first + i].received};
        }
        size_t count = MQ_MIN(instances.count, BARS_MAX / receiving);
        if (count < instances.count) {
            MQ_SORT(instances, compare_weights);
        }
        char *title = count < instances.count
                          ? mq_format("%s (%zu of %zu)", team->name, count, instances.count)
                          : mq_format("%s", team->name);
        mq_plot_add_series(&bars, "using 1:2 with boxes", colour, title);
        mq_buffer_add_text(&bars.data, "# position, messages, instance\n");
        for (size_t i = 0; i < count; i++) {
            const struct candidate *instance =
                &instances.items[count > 1 ? i * (instances.count - 1) / (count - 1) : 0];
            mq_buffer_printf(&bars.data, "%zu %llu %zu\n", ++position,
                             (unsigned long long)instance->weight, instance->index);
            mq_buffer_printf(&tics, "%s'%.0zu' %zu", tics.size ? ", " : "",
                             instances.count > 1 ? instance->index : 0, position);
        }
        position++;
        free(title);
        MQ_RELEASE(instances);
    }
    mq_buffer_printf(
        &plot->script,
        "set style fill solid 0.85 noborder\nset boxwidth 0.75\nset yrange [0:1<*]\nset "
        "format y '%%h'\n"
        "set xrange [0:%zu]\nset xtics font ',%d' (%s)\n%s",
        MQ_MAX(position, 6), position > 24 ? 8 : 12, mq_buffer_text(&tics),
        mq_buffer_text(&bars.script));
    plot->data = bars.data;
    plot->series_count = bars.series_count;
    mq_buffer_fini(&bars.script);
    mq_buffer_fini(&tics);
}

bool mq_plots_draw(const struct mq_summary *summary, const char *folder, struct mq_error *error)
{
    static void (*const plotters[])(const struct drawing *, struct mq_plot *) = {
        plot_latency, plot_percentiles, plot_throughput, plot_backlog, plot_shares};
    struct drawing drawing = {.summary = summary,
                              .span_ns = MQ_MAX(summary->result->duration_ns, MQ_US)};
    for (size_t i = 0; i < summary->teams.count; i++) {
        const struct mq_client_figures *counts = &summary->teams.items[i].counts;
        if (counts->received || counts->confirmed) {
            MQ_PUSH(drawing.teams) =
                (struct candidate){i, counts->received ? counts->received : counts->confirmed};
        }
    }
    keep_heaviest(&drawing.teams);
    for (size_t i = 0; i < drawing.teams.count; i++) {
        const struct mq_team_summary *team = team_at(&drawing, i);
        mq_latency_trace_init(&drawing.traces[i], team->name, summary->result, team->clients,
                              &team->latencies);
    }
    struct mq_plot plots[MQ_PLOTS];
    for (size_t i = 0; i < MQ_PLOTS; i++) {
        mq_plot_begin(&plots[i], mq_plot_captions[i].name, i ? 300 : 380);
        plotters[i](&drawing, &plots[i]);
    }
    MQ_RELEASE(drawing.teams);
    return mq_plots_finish(plots, MQ_PLOTS, folder, error);
}

/* gnuplot gives each series a <title>, which a browser would show as a meaningless tooltip. */
static void put_svg(struct mq_buffer *page, const char *svg)
{
    for (const char *start; (start = strstr(svg, "<title>")) && strstr(start, "</title>");) {
        mq_buffer_add(page, svg, (size_t)(start - svg));
        svg = strstr(start, "</title>") + strlen("</title>");
    }
    mq_buffer_add_text(page, svg);
}

void mq_plots_put(struct mq_buffer *page, const char *folder,
                  const struct mq_plot_caption *captions, size_t count, const char *trouble)
{
    if (trouble) {
        mq_page_put(page, "<section><h2>Plots</h2><p class=\"muted\">Note: ", trouble,
                    "</p></section>\n");
    }
    for (const struct mq_plot_caption *caption = captions; caption < captions + count; caption++) {
        struct mq_buffer file = {0};
        struct mq_error error;
        char *path = mq_format("%s/%s.svg", folder, caption->name);
        const char *svg = mq_buffer_load(&file, path, SVG_BYTES_MAX, &error)
                              ? strstr(mq_buffer_text(&file), "<svg")
                              : NULL;
        if (svg && strstr(svg, "</svg>")) {
            mq_buffer_printf(page,
                             "<section><h2>%s</h2>\n<p class=\"muted\">%s</p>\n<div class=\"plot\" "
                             "role=\"img\" aria-label=\"%s\">",
                             caption->title, caption->explanation, caption->title);
            put_svg(page, svg);
            mq_buffer_add_text(page, "</div></section>\n");
        }
        free(path);
        mq_buffer_fini(&file);
    }
}
