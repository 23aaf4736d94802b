/* Each store is a column: its brokers side by side, the store beneath them, and its clients listed
 * below. Links are arcs above, the higher the further they reach, so no graph needs a layout. */
#include "reports/topology.h"

#include <unistr.h>

#include "reports/page.h"

enum { BOX_WIDTH = 124, BOX_HEIGHT = 46, CREW_GAP = 12, COLUMN_GAP = 56, MARGIN = 12, LINE = 20 };
enum {
    ARC_STEP = 22,
    ARC_STEPS_MAX = 6,
    STORE_DROP = 26,
    STORE_HEIGHT = 28,
    CLIENTS_MAX = 8,
    LABEL_MAX = 16
};

struct picture {
    const struct mq_scenario *scenario;
    struct mq_buffer *svg;
    int left[MQ_BROKERS_MAX], width[MQ_BROKERS_MAX], column[MQ_BROKERS_MAX]; /* by primary */
    int top, right, bottom;
};

static void put_label(struct picture *picture, int x, int y, const char *style, const char *text,
                      const char *more)
{
    const uint8_t *end = (const uint8_t *)text;
    for (int count = 0; *end && count < LABEL_MAX; count++) {
        end += MQ_MAX(u8_strmblen(end), 1);
    }
    char *shown =
        mq_format("%.*s%s%s", (int)((const char *)end - text), text, *end ? "\u2026" : "", more);
    mq_buffer_printf(picture->svg, "<text x=\"%d\" y=\"%d\" class=\"%s\">", x, y, style);
    mq_page_put(picture->svg, "<title>", text, "</title>");
    mq_page_put(picture->svg, "", shown, "</text>\n");
    free(shown);
    picture->bottom = MQ_MAX(picture->bottom, y + MARGIN);
}

static int rise_of(const struct picture *picture, uint32_t from, uint32_t to)
{
    /* Of two links between one pair, the one that points left goes higher. */
    int reach = picture->column[to] - picture->column[from];
    return ARC_STEP * MQ_MIN(abs(reach), ARC_STEPS_MAX) + (reach < 0 ? ARC_STEP / 2 : 0) +
           ARC_STEP / 2;
}

static void lay_out(struct picture *picture)
{
    const struct mq_scenario *scenario = picture->scenario;
    int columns = 0;
    picture->right = MARGIN + LINE - COLUMN_GAP;
    for (uint32_t i = 0; i < scenario->brokers.count; i++) {
        if (scenario->brokers.items[i].primary == i) {
            picture->column[i] = columns++;
            picture->left[i] = picture->right + COLUMN_GAP;
            picture->width[i] =
                (int)mq_scenario_crew(scenario, i).count * (BOX_WIDTH + CREW_GAP) - CREW_GAP;
            picture->right = picture->left[i] + picture->width[i];
        }
    }
    picture->right += MARGIN + LINE;
    picture->top = MARGIN;
    MQ_EACH(broker, scenario->brokers)
    {
        MQ_EACH(link, broker->links)
        {
            picture->top =
                MQ_MAX(picture->top, MARGIN + rise_of(picture, broker->primary, link->to));
        }
    }
}

static void put_links(struct picture *picture, uint32_t from)
{
    MQ_EACH(link, picture->scenario->brokers.items[from].links)
    {
        int rise = rise_of(picture, from, link->to);
        /* Higher arcs end nearer the middle of a box, so that they do not cross the lower ones. */
        int inset = MQ_MAX(BOX_WIDTH / 2 - 8 - (rise - ARC_STEP * 3 / 2), 4);
        inset *= picture->column[link->to] > picture->column[from] ? 1 : -1;
        int start = picture->left[from] + BOX_WIDTH / 2 + inset;
        int end = picture->left[link->to] + BOX_WIDTH / 2 - inset;
        int y = picture->top - 2;
        int peak = y - rise * 4 / 3;
        mq_buffer_printf(
            picture->svg,
            "<path class=\"link\" d=\"M%d %d C%d %d %d %d %d %d\" marker-end=\"url(#arrow)\"%s/>\n",
            start, y, start, peak, end, peak, end, y,
            link->duplex ? " marker-start=\"url(#arrow)\"" : "");
    }
}

static void put_crew(struct picture *picture, uint32_t primary)
{
    struct mq_crew crew = mq_scenario_crew(picture->scenario, primary);
    int store_y = picture->top + BOX_HEIGHT + STORE_DROP;
    for (size_t i = 0; i < crew.count; i++) {
        const struct mq_broker_plan *broker = &picture->scenario->brokers.items[crew.items[i]];
        const char *style = i ? "standby" : "primary";
        const struct mq_node *host = broker->settings.host;
        int left = picture->left[primary] + (int)i * (BOX_WIDTH + CREW_GAP);
        int middle = left + BOX_WIDTH / 2;
        mq_buffer_printf(picture->svg,
                         "<path class=\"%s\" d=\"M%d %d V%d\"/><rect class=\"%s\" x=\"%d\" "
                         "y=\"%d\" width=\"%d\" height=\"%d\" rx=\"8\"/>\n",
                         style, middle, picture->top + BOX_HEIGHT, store_y, style, left,
                         picture->top, BOX_WIDTH, BOX_HEIGHT);
        put_label(picture, middle, picture->top + 20, "title", broker->name, "");
        put_label(picture, middle, picture->top + 36, "faint",
                  i                     ? "standby"
                  : host && *host->text ? host->text
                  : crew.count > 1      ? "primary"
                                        : "broker",
                  "");
    }
    mq_buffer_printf(
        picture->svg,
        "<rect class=\"store\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"14\"/>\n",
        picture->left[primary] + 2 * MARGIN, store_y, picture->width[primary] - 4 * MARGIN,
        STORE_HEIGHT);
    put_label(picture, picture->left[primary] + picture->width[primary] / 2, store_y + 18, "faint",
              crew.count > 1 ? "shared store" : "store", "");
}

static void put_clients(struct picture *picture, uint32_t primary)
{
    const struct mq_scenario *scenario = picture->scenario;
    int x = picture->left[primary] + picture->width[primary] / 2;
    int y = picture->top + BOX_HEIGHT + STORE_DROP + STORE_HEIGHT + 6;
    size_t count = 0;
    MQ_EACH(client, scenario->clients)
    {
        bool uses = false;
        MQ_EACH(broker, client->brokers)
        {
            uses |= scenario->brokers.items[*broker].primary == primary;
        }
        if (uses && ++count <= CLIENTS_MAX) {
            bool is_first = scenario->brokers.items[client->brokers.items[0]].primary == primary;
            char *more = mq_format(" \u00d7%u", client->rows.count);
            put_label(picture, x, y += LINE, is_first ? "" : "faint", client->name,
                      client->rows.count > 1 ? more : "");
            free(more);
        }
    }
    if (count > CLIENTS_MAX) {
        char *more = mq_format("and %zu more", count - CLIENTS_MAX);
        put_label(picture, x, y + LINE, "faint", more, "");
        free(more);
    }
}

void mq_topology_put(const struct mq_scenario *scenario, struct mq_buffer *page)
{
    if (scenario->brokers.count < 2) {
        return;
    }
    struct mq_buffer svg = {0};
    struct picture picture = {.scenario = scenario, .svg = &svg};
    lay_out(&picture);
    for (uint32_t i = 0; i < scenario->brokers.count; i++) {
        if (scenario->brokers.items[i].primary == i) {
            put_links(&picture, i);
            put_crew(&picture, i);
            put_clients(&picture, i);
        }
    }
    mq_buffer_printf(page,
                     "<section><h2>Topology</h2>\n<p class=\"muted\">Arrows show where links carry "
                     "messages. Clients stand "
                     "under their broker, and in grey under those that they fail over "
                     "to.</p>\n<div class=\"scroll\">"
                     "<svg class=\"topology\" role=\"img\" aria-label=\"The brokers, their links "
                     "and their clients\" width=\"%d\" height=\"%d\">\n"
                     "<defs><marker id=\"arrow\" viewBox=\"0 0 10 10\" refX=\"9\" refY=\"5\" "
                     "markerWidth=\"6\" markerHeight=\"6\" "
                     "orient=\"auto-start-reverse\"><path d=\"M0 0 L10 5 L0 10 "
                     "z\"/></marker></defs>\n%s</svg></div></section>\n",
                     picture.right, picture.bottom, mq_buffer_text(&svg));
    mq_buffer_fini(&svg);
}
