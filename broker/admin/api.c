/* The table of the API's calls. */
#include "broker/admin/browse.h"
#include "broker/admin/chores.h"
#include "broker/admin/clients.h"
#include "broker/admin/compose.h"
#include "broker/admin/destinations.h"
#include "broker/admin/links.h"
#include "broker/admin/overview.h"
#include "broker/admin/subscribers.h"

#define LIST "search, name, sort, offset, limit"
#define PLACE "queue, subscriber, scheduled"

static const struct call {
    llhttp_method_t method;
    const char *path;
    const char *parameters;
    mq_admin_call *serve; /* or else: */
    const struct mq_list_kind *list;
} calls[] = {
    {HTTP_GET, "overview", "", mq_admin_overview, NULL},
    {HTTP_GET, "queues", LIST, NULL, &mq_queue_list},
    {HTTP_GET, "topics", LIST, NULL, &mq_topic_list},
    {HTTP_GET, "subscribers", LIST ", topic, id, advisory", NULL, &mq_subscriber_list},
    {HTTP_GET, "consumers", LIST ", queue, subscriber, connection, advisory", NULL,
     &mq_consumer_list},
    {HTTP_GET, "connections", LIST ", id", NULL, &mq_connection_list},
    {HTTP_GET, "links", LIST, NULL, &mq_link_list},
    {HTTP_GET, "messages", PLACE ", limit, cursor, offset, selector", mq_admin_browse, NULL},
    {HTTP_GET, "message", PLACE ", ref", mq_admin_show_message, NULL},
    {HTTP_GET, "message/body", PLACE ", ref", mq_admin_give_body, NULL},
    {HTTP_POST, "queues/create", "queue", mq_admin_create_queue, NULL},
    {HTTP_POST, "queues/delete", "queue", mq_admin_delete_queue, NULL},
    {HTTP_POST, "queues/purge", PLACE ", selector", mq_admin_purge, NULL},
    {HTTP_POST, "queues/move", PLACE ", selector, to", mq_admin_move_all, NULL},
    {HTTP_POST, "queues/retry", PLACE ", selector", mq_admin_retry_all, NULL},
    {HTTP_POST, "topics/create", "topic", mq_admin_create_topic, NULL},
    {HTTP_POST, "topics/delete", "topic", mq_admin_delete_topic, NULL},
    {HTTP_POST, "messages/send", "", mq_admin_send, NULL},
    {HTTP_POST, "messages/delete", PLACE ", ref", mq_admin_delete_message, NULL},
    {HTTP_POST, "messages/move", PLACE ", ref, to", mq_admin_move_message, NULL},
    {HTTP_POST, "messages/retry", PLACE ", ref", mq_admin_retry_message, NULL},
    {HTTP_POST, "subscribers/delete", "subscriber", mq_admin_delete_subscriber, NULL},
    {HTTP_POST, "connections/close", "connection", mq_admin_close_connection, NULL},
};

static bool make_call(struct mq_request *request, const struct call *call)
{
    const struct mq_http_message *asked = &request->peer->parser.message;
    const char *method = llhttp_method_name(call->method);
    if (asked->method != call->method) {
        mq_http_put(&mq_http_rooms_of(request->peer)->headers, "Allow", mq_slice_of(method));
        request->status = HTTP_STATUS_METHOD_NOT_ALLOWED;
        return MQ_FAIL(&request->error, "%s takes %s", call->path, method);
    }
    /* A selector that went unread would have a purge take everything. */
    if (call->serve != mq_admin_send && asked->body.size &&
        !mq_http_has_type(asked, MQ_HTTP_FORM)) {
        return MQ_FAIL(&request->error, "%s takes its parameters in the query or a form",
                       call->path);
    }
    if (call->serve == mq_admin_send && mq_http_has_type(asked, MQ_HTTP_FORM)) {
        return mq_admin_send(request); /* which says what it takes instead */
    }
    return mq_request_check_parameters(request, call->parameters) &&
           (call->serve ? call->serve(request) : mq_listing_serve(request, call->list));
}

static bool serve(struct mq_request *request)
{
    struct mq_slice path =
        mq_slice_from(request->peer->parser.message.path, strlen(request->peer->route->path));
    mq_slice_take(&path, MQ_SLICE("/"));
    for (size_t i = 0; i < MQ_COUNT(calls); i++) {
        if (mq_slice_equal(path, mq_slice_of(calls[i].path))) {
            return make_call(request, &calls[i]);
        }
    }
    return MQ_REFUSE(&request->error, NO_DESTINATION,
                     "the API has no '%.*s'; try /admin/api/overview or /admin/api/queues",
                     MQ_SHOW(path));
}

void mq_admin_serve_api(struct mq_http_peer *peer)
{
    struct mq_request request = mq_request_of(peer);
    mq_request_end(&request, serve(&request));
}
