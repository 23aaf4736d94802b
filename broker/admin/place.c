#include "broker/admin/place.h"

#include "broker/admin/subscribers.h"

struct mq_destination *mq_place_find_destination(struct mq_request *request,
                                                 enum mq_address_kind kind, unsigned rights)
{
    struct mq_address address;
    if (!mq_request_address(request, kind, &address)) {
        return NULL;
    }
    /* Rights come first, so that a refusal does not tell whether the name exists. */
    for (enum mq_right right = 0; right < MQ_RIGHTS; right++) {
        if (rights >> right & 1 && !mq_request_demand(request, right, address)) {
            return NULL;
        }
    }
    struct mq_destination *destination = mq_destination_find(request->core, address);
    if (!destination) {
        (void)MQ_REFUSE(&request->error, NO_DESTINATION, "there is no %s%.*s",
                        mq_address_prefix(address.kind), MQ_SHOW(address.name));
    }
    return destination;
}

bool mq_place_find(struct mq_request *request, unsigned rights, struct mq_queue **queue)
{
    bool is_scheduled = false;
    bool is_named = mq_request_text(request, "queue").data;
    bool is_subscriber = mq_request_text(request, "subscriber").data;
    if (!mq_request_flag(request, "scheduled", &is_scheduled)) {
        return false;
    }
    if (is_scheduled + is_named + is_subscriber != 1) {
        return MQ_FAIL(&request->error, "give one of queue=NAME, subscriber=ID and scheduled=true");
    }
    if (!is_named) {
        *queue = is_scheduled ? request->core->delayed : mq_subscriber_find(request, rights);
        return *queue;
    }
    const struct mq_destination *destination =
        mq_place_find_destination(request, MQ_ADDRESS_QUEUE, rights);
    *queue = destination ? destination->queue : NULL;
    return destination;
}
