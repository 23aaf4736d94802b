#include "broker/admin/links.h"

#include "broker/network/link.h"

/* One of the two may be NULL: a dialler that has reached nobody, or a broker that dials this one.
 */
struct link {
    const struct mq_neighbour *neighbour;
    const char *url;
};

static void offer(struct mq_listing *listing, const struct mq_neighbour *neighbour,
                  const struct mq_dialer *dialer)
{
    struct link *link = mq_alloc(sizeof *link);
    char *url =
        !dialer ? NULL
                : mq_url_show(neighbour && neighbour->links[MQ_DIALLED] ? mq_dialer_url(dialer)
                                                                        : dialer->plan->urls.items);
    *link = (struct link){neighbour, url};
    MQ_PUSH(listing->owned) = link;
    MQ_PUSH(listing->owned) = url;
    mq_listing_offer(listing, link, neighbour ? mq_map_key(&neighbour->in_map) : mq_slice_of(url));
}

static const struct mq_dialer *dialer_of(const struct mq_network *network,
                                         const struct mq_neighbour *neighbour)
{
    MQ_LIST_EACH(struct mq_dialer, dialer, &network->dialers, link)
    {
        if (dialer->reached == neighbour) {
            return dialer;
        }
    }
    return NULL;
}

static bool gather(struct mq_listing *listing)
{
    const struct mq_network *network = listing->request->admin->network;
    if (!mq_request_is_operator(listing->request)) {
        return true;
    }
    MQ_MAP_EACH(struct mq_neighbour, neighbour, &network->neighbours)
    {
        offer(listing, neighbour, dialer_of(network, neighbour));
    }
    MQ_LIST_EACH(struct mq_dialer, dialer, &network->dialers, link)
    {
        if (!dialer->reached) {
            offer(listing, NULL, dialer);
        }
    }
    return true;
}

int64_t mq_links_count(const struct mq_network *network)
{
    int64_t count = (int64_t)mq_map_count(&network->neighbours);
    MQ_LIST_EACH(struct mq_dialer, dialer, &network->dialers, link)
    {
        count += !dialer->reached;
    }
    return count;
}

static const struct mq_figure link_figures[] = {
    {"messages", "Messages that wait to cross the link, or for their receipt.", false},
    {"sent", "Messages that have crossed to the other broker.", true},
    {"received", "Messages that have come from the other broker.", true},
    {"connections", "Connections that carry the link; 0 while it is down.", false},
    {0},
};

static void measure(const struct mq_request *request, const void *item, int64_t *figures)
{
    const struct mq_neighbour *neighbour = ((const struct link *)item)->neighbour;
    (void)request;
    if (neighbour) {
        figures[0] = (int64_t)neighbour->outbox->backlog.count;
        figures[1] = (int64_t)neighbour->outbox->totals.enqueued - figures[0];
        figures[2] = (int64_t)neighbour->taken_count;
        figures[3] = !!neighbour->links[MQ_DIALLED] + !!neighbour->links[MQ_ACCEPTED];
    }
}

/* Messages go from the broker that dialled, and back if the link is duplex. */
static const char *direction_of(const struct mq_neighbour *neighbour)
{
    const struct mq_broker_link *dialled = neighbour->links[MQ_DIALLED];
    const struct mq_broker_link *accepted = neighbour->links[MQ_ACCEPTED];
    bool out = dialled || (accepted && neighbour->state.may_send[MQ_ACCEPTED]);
    bool in = accepted || (dialled && dialled->dialer->plan->duplex);
    return out && in ? "both" : out ? "out" : in ? "in" : NULL;
}

static void describe(struct mq_request *request, const void *item)
{
    const struct link *link = item;
    const char *direction = link->neighbour ? direction_of(link->neighbour) : NULL;
    mq_write_word(&request->json, "url", link->url);
    mq_write_flag(&request->json, "up", direction);
    mq_write_word(&request->json, "direction", direction);
}

const struct mq_list_kind mq_link_list = {link_figures, gather, measure, describe, NULL};
