#include "broker/admin/request.h"

struct mq_request mq_request_of(struct mq_http_peer *peer)
{
    struct mq_request request = {.peer = peer,
                                 .core = mq_http_core_of(peer),
                                 .admin = peer->connection.owner->http_context,
                                 .session = &peer->connection.session};
    mq_write_open(&request.json, NULL, '{');
    return request;
}

static void answer(struct mq_request *request, int status)
{
    mq_buffer_add_text(&request->json, "}\n");
    mq_http_answer(request->peer, status, "application/json", mq_buffer_slice(&request->json));
}

void mq_request_end(struct mq_request *request, bool succeeded)
{
    if (!succeeded) {
        mq_http_refuse(request->peer, request->status, &request->error);
    } else if (!request->is_passed_on) {
        answer(request, request->status ? request->status : HTTP_STATUS_OK);
    }
    mq_buffer_fini(&request->json);
}

void mq_admin_refuse(struct mq_http_peer *peer, int status, const char *reason)
{
    /* A challenge would have the browser put its own dialog over the console's form. */
    if (status == HTTP_STATUS_UNAUTHORIZED &&
        !mq_http_find(&peer->parser.message, "X-Requested-With").data) {
        mq_http_challenge(peer);
    }
    struct mq_request request = mq_request_of(peer);
    mq_write_word(&request.json, "error", reason);
    answer(&request, status);
    mq_buffer_fini(&request.json);
}

bool mq_request_check_parameters(struct mq_request *request, const char *known)
{
    const struct mq_http_form *form = &mq_http_rooms_of(request->peer)->form;
    MQ_EACH(field, form->fields)
    {
        if (!mq_http_list_has(known, field->name)) {
            return MQ_FAIL(&request->error,
                           "'%.*s' is not a parameter of this call, which takes %s",
                           MQ_SHOW(field->name), known[0] ? known : "none");
        }
        for (const struct mq_http_field *other = form->fields.items; other < field; other++) {
            if (mq_slice_equal(other->name, field->name)) {
                return MQ_FAIL(&request->error, "'%.*s' is given twice", MQ_SHOW(field->name));
            }
        }
    }
    return true;
}

struct mq_slice mq_request_text(const struct mq_request *request, const char *name)
{
    return mq_http_form_find(&mq_http_rooms_of(request->peer)->form, name);
}

bool mq_request_number(struct mq_request *request, const char *name, uint64_t most,
                       uint64_t *number)
{
    struct mq_slice text = mq_request_text(request, name);
    return !text.data || (mq_slice_to_number(text, number) && *number <= most) ||
           MQ_FAIL(&request->error, "%s must be a whole number from 0 to %llu, not '%.*s'", name,
                   (unsigned long long)most, MQ_SHOW(text));
}

bool mq_request_flag(struct mq_request *request, const char *name, bool *flag)
{
    struct mq_slice text = mq_request_text(request, name);
    if (!text.data) {
        return true;
    }
    *flag = mq_slice_equal_ignoring_case(text, "true");
    return *flag || mq_slice_equal_ignoring_case(text, "false") ||
           MQ_FAIL(&request->error, "%s must be true or false, not '%.*s'", name, MQ_SHOW(text));
}

void mq_request_write_id(struct mq_request *request, const char *key, const uint64_t *numbers,
                         size_t count)
{
    struct mq_buffer id = {0};
    mq_buffer_add_number(&id, request->core->origin);
    for (size_t i = 0; i < count; i++) {
        mq_buffer_add_byte(&id, '-');
        mq_buffer_add_number(&id, numbers[i]);
    }
    mq_write_text(&request->json, key, mq_buffer_slice(&id));
    mq_buffer_fini(&id);
}

bool mq_request_id(struct mq_request *request, const char *name, uint64_t *numbers, size_t count)
{
    struct mq_slice rest = mq_request_text(request, name);
    uint64_t origin = 0;
    bool valid = rest.data && mq_slice_to_number(mq_slice_split(&rest, '-'), &origin);
    for (size_t i = 0; i < count && valid; i++) {
        valid = rest.data && mq_slice_to_number(mq_slice_split(&rest, '-'), &numbers[i]);
    }
    if (!valid || rest.data) {
        return MQ_FAIL(&request->error, "%s must be given, just as an earlier answer had it", name);
    }
    if (origin != request->core->origin) {
        request->status = HTTP_STATUS_GONE;
        return MQ_FAIL(&request->error, "this %s is from before the broker restarted", name);
    }
    return true;
}

bool mq_request_optional_id(struct mq_request *request, const char *name, uint64_t *number)
{
    return !mq_request_text(request, name).data || mq_request_id(request, name, number, 1);
}

struct mq_address mq_request_parse_address(struct mq_slice text, enum mq_address_kind kind)
{
    enum mq_address_kind temporary =
        kind == MQ_ADDRESS_QUEUE ? MQ_ADDRESS_TEMPORARY : MQ_ADDRESS_TEMPORARY_TOPIC;
    bool is_temporary = mq_slice_take(&text, mq_slice_of(mq_address_prefix(temporary)));
    return (struct mq_address){is_temporary ? temporary : kind, text};
}

bool mq_request_address(struct mq_request *request, enum mq_address_kind kind,
                        struct mq_address *address)
{
    const char *key = kind == MQ_ADDRESS_QUEUE ? "queue" : "topic";
    *address = mq_request_parse_address(mq_request_text(request, key), kind);
    return address->name.size || MQ_FAIL(&request->error, "name the %s, as in %s=NAME", key, key);
}

bool mq_request_check_name(struct mq_request *request, struct mq_slice name)
{
    const char *fault = mq_address_parse(name, MQ_ADDRESS_NONE).kind
                            ? "give the name alone, without a prefix"
                            : mq_address_name_fault(name);
    return !fault || MQ_REFUSE(&request->error, BAD_DESTINATION, "bad destination '%.*s': %s",
                               MQ_SHOW(name), fault);
}

bool mq_request_may(const struct mq_request *request, enum mq_right right,
                    struct mq_address address)
{
    return mq_rights_check(request->session->user, right, mq_addresses_of(address, true), NULL);
}

bool mq_request_demand(struct mq_request *request, enum mq_right right, struct mq_address address)
{
    return mq_rights_check(request->session->user, right, mq_addresses_of(address, true),
                           &request->error);
}

bool mq_request_is_operator(const struct mq_request *request)
{
    const struct mq_user *user = request->session->user;
    return mq_user_may(user, MQ_RIGHT_ADMIN,
                       (struct mq_address){MQ_ADDRESS_QUEUE, MQ_SLICE(">")}) &&
           mq_user_may(user, MQ_RIGHT_ADMIN, (struct mq_address){MQ_ADDRESS_TOPIC, MQ_SLICE(">")});
}

bool mq_request_demand_operator(struct mq_request *request)
{
    return mq_request_is_operator(request) ||
           MQ_REFUSE(&request->error, FORBIDDEN, "this takes a user with the right admin: '>'");
}

void mq_request_write_rights(struct mq_request *request, const bool rights[MQ_RIGHTS])
{
    static const char *const names[MQ_RIGHTS] = {"read", "write", "admin"};
    mq_write_open(&request->json, "may", '{');
    for (int right = 0; right < MQ_RIGHTS; right++) {
        mq_write_flag(&request->json, names[right], rights[right]);
    }
    mq_write_close(&request->json, '}');
}

void mq_request_write_now(struct mq_request *request)
{
    mq_write_number(&request->json, "now_ms", mq_env_wall_ns(request->core->env) / MQ_MS);
}
