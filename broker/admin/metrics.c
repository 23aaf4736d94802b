/* The figures of the overview and the lists, in Prometheus's text format, version 0.0.4. */
#include <inttypes.h>

#include "broker/admin/destinations.h"
#include "broker/admin/links.h"
#include "broker/admin/overview.h"
#include "broker/admin/subscribers.h"
#include "broker/core/filter.h"
#include "broker/protocol/plain.h"

enum { LIMIT_DEFAULT = 1000, LIMIT_MAX = 10000 };

static const struct family {
    const char *name; /* of its metrics, and of the label for an item's name */
    const struct mq_list_kind *kind;
} families[] = {{"queue", &mq_queue_list},
                {"topic", &mq_topic_list},
                {"subscriber", &mq_subscriber_list},
                {"link", &mq_link_list}};

/* Two names that are not UTF-8 could look alike, so their exact bytes are a label too. */
static void put_label(struct mq_buffer *labels, const char *name, struct mq_slice value)
{
    struct mq_buffer valid = {0};
    mq_plain_put_utf8(value.data ? value : MQ_SLICE(""), &valid);
    mq_buffer_printf(labels, "%s%s=\"", labels->size ? "," : "", name);
    for (size_t i = 0; i < valid.size; i++) {
        char byte = valid.data[i];
        if (byte == '\\' || byte == '"' || byte == '\n') {
            mq_buffer_add_byte(labels, '\\');
        }
        mq_buffer_add_byte(labels, (char)(byte == '\n' ? 'n' : byte));
    }
    mq_buffer_fini(&valid);
    if (!mq_slice_is_utf8(value)) {
        mq_buffer_printf(labels, "\",%s_base64=\"", name);
        mq_http_put_base64(labels, value);
    }
    mq_buffer_add_byte(labels, '"');
}

/* Returns the metric's name, for the caller to free. `family` may be empty. */
static char *put_head(struct mq_buffer *text, const char *family, const struct mq_figure *figure)
{
    char *name = mq_format("mqlab_%s%s%s%s", family, family[0] ? "_" : "", figure->name,
                           figure->is_total ? "_total" : "");
    mq_buffer_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, figure->help, name,
                     figure->is_total ? "counter" : "gauge");
    return name;
}

static void put_sample(struct mq_buffer *text, const char *name, struct mq_slice labels,
                       int64_t value)
{
    mq_buffer_add_text(text, name);
    if (labels.size) {
        mq_buffer_add_byte(text, '{');
        mq_buffer_add_slice(text, labels);
        mq_buffer_add_byte(text, '}');
    }
    mq_buffer_add_byte(text, ' ');
    mq_buffer_add_number(text, (uint64_t)value);
    mq_buffer_add_byte(text, '\n');
}

static void put_single(struct mq_buffer *text, struct mq_figure figure, const char *labels,
                       int64_t value)
{
    char *name = put_head(text, "", &figure);
    put_sample(text, name, mq_slice_of(labels), value);
    free(name);
}

static void put_broker(struct mq_buffer *text, const struct mq_request *request)
{
    put_single(text, (struct mq_figure){"build_info", "Always 1.", false},
               "version=\"" MQ_VERSION "\"", 1);
    put_single(text, (struct mq_figure){"start_time_seconds", "When it began to serve.", false}, "",
               request->admin->started_ms / 1000);
    put_single(text, (struct mq_figure){"disk_full", "1 while the disk is full.", false}, "",
               request->core->store->full);
    put_single(text,
               (struct mq_figure){"memory_full", "1 while large backlogs take no more.", false}, "",
               mq_admission_is_tight(request->core));
    int64_t figures[MQ_OVERVIEW_FIGURES] = {0};
    mq_overview_measure(request, figures);
    for (int i = 0; i < MQ_OVERVIEW_FIGURES; i++) {
        put_single(text, mq_overview_figures[i], "", figures[i]);
    }
}

static void put_labels(struct mq_buffer *labels, const struct family *family,
                       const struct mq_row *row)
{
    put_label(labels, family->name, row->name);
    if (family->kind == &mq_subscriber_list) {
        const struct mq_queue *queue = row->item;
        put_label(labels, "kind", mq_slice_of(mq_subscriber_kind(queue)));
        if (queue->share) {
            put_label(labels, "topic",
                      mq_filter_name_of(mq_map_key(&queue->share->in_map)).pattern);
        } else {
            put_label(labels, "client_id", mq_subscriber_client_id(queue));
        }
    }
}

/* A metric's samples must stand together. Returns how many items it has left out. */
static uint64_t put_family(struct mq_buffer *text, struct mq_request *request,
                           const struct family *family, size_t limit)
{
    const struct mq_list_kind *kind = family->kind;
    struct mq_listing listing = {.request = request,
                                 .kind = kind,
                                 .is_falling = true,
                                 .only_lasting = true,
                                 .count_max = limit};
    mq_listing_fill(&listing);
    struct mq_buffer samples[MQ_FIGURES_MAX] = {0};
    char *names[MQ_FIGURES_MAX] = {0};
    for (int i = 0; kind->figures[i].name; i++) {
        names[i] = put_head(&samples[i], family->name, &kind->figures[i]);
    }
    struct mq_buffer labels = {0};
    MQ_EACH(row, listing.rows)
    {
        int64_t figures[MQ_FIGURES_MAX] = {0};
        kind->measure(request, row->item, figures);
        labels.size = 0;
        put_labels(&labels, family, row);
        for (int i = 0; i < MQ_FIGURES_MAX && names[i]; i++) {
            put_sample(&samples[i], names[i], mq_buffer_slice(&labels), figures[i]);
        }
    }
    for (int i = 0; i < MQ_FIGURES_MAX; i++) {
        mq_buffer_add_slice(text, mq_buffer_slice(&samples[i]));
        mq_buffer_fini(&samples[i]);
        free(names[i]);
    }
    uint64_t unlisted = listing.total - listing.rows.count;
    mq_buffer_fini(&labels);
    mq_listing_fini(&listing);
    return unlisted;
}

static bool serve(struct mq_request *request)
{
    uint64_t limit = LIMIT_DEFAULT;
    if (!mq_request_check_parameters(request, "limit") ||
        !mq_request_number(request, "limit", LIMIT_MAX, &limit)) {
        return false;
    }
    struct mq_buffer text = {0};
    struct mq_buffer unlisted = {0};
    char *name = put_head(&unlisted, "",
                          &(struct mq_figure){"unlisted", "Items left out by the limit.", false});
    put_broker(&text, request);
    for (size_t i = 0; i < MQ_COUNT(families); i++) {
        mq_buffer_printf(&unlisted, "%s{list=\"%ss\"} %" PRIu64 "\n", name, families[i].name,
                         put_family(&text, request, &families[i], limit));
    }
    mq_buffer_add_slice(&text, mq_buffer_slice(&unlisted));
    mq_http_answer(request->peer, HTTP_STATUS_OK, "text/plain; version=0.0.4; charset=utf-8",
                   mq_buffer_slice(&text));
    request->is_passed_on = true;
    free(name);
    mq_buffer_fini(&unlisted);
    mq_buffer_fini(&text);
    return true;
}

void mq_admin_serve_metrics(struct mq_http_peer *peer)
{
    struct mq_request request = mq_request_of(peer);
    mq_request_end(&request, serve(&request));
}
