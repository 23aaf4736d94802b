/* request.h: one call of the API: its parameters, its user's rights, and its answer. */
#ifndef MQ_ADMIN_REQUEST_H
#define MQ_ADMIN_REQUEST_H

#include "broker/admin/admin.h"
#include "broker/admin/writer.h"

struct mq_request {
    struct mq_http_peer *peer;
    struct mq_core *core;
    const struct mq_admin *admin;
    struct mq_session *session;
    struct mq_buffer json; /* the answer's object, which is open */
    struct mq_error error;
    int status;        /* 0: 200, or what suits the error's cause */
    bool is_passed_on; /* something else answers it */
};

/* Writes its answer and returns true, or sets its error. */
typedef bool mq_admin_call(struct mq_request *request);

struct mq_request mq_request_of(struct mq_http_peer *peer);

/* Answers, unless it is passed on, and frees what the request holds. */
void mq_request_end(struct mq_request *request, bool succeeded);

/* Refuses a parameter that is not among the `known`, which have commas between them. */
bool mq_request_check_parameters(struct mq_request *request, const char *known);

/* Absent if it is not given. Parameters last only for the turn in which the request came. */
struct mq_slice mq_request_text(const struct mq_request *request, const char *name);

/* These leave the result as it is if the parameter is not given. */
bool mq_request_number(struct mq_request *request, const char *name, uint64_t most,
                       uint64_t *number);
bool mq_request_flag(struct mq_request *request, const char *name, bool *flag);

/* An id is some numbers behind the core's origin, so that none from before a restart names
 * something else. */
void mq_request_write_id(struct mq_request *request, const char *key, const uint64_t *numbers,
                         size_t count);

/* Fails if the parameter is not given. */
bool mq_request_id(struct mq_request *request, const char *name, uint64_t *numbers, size_t count);

/* For a filter: leaves `*number` as it is if the parameter is not given. */
bool mq_request_optional_id(struct mq_request *request, const char *name, uint64_t *number);

/* A name of that kind, unless it has the prefix of the kind's temporary destinations. */
struct mq_address mq_request_parse_address(struct mq_slice text, enum mq_address_kind kind);

/* The parameter `queue` or `topic`, as `kind` says, which may name a temporary one. */
bool mq_request_address(struct mq_request *request, enum mq_address_kind kind,
                        struct mq_address *address);

/* Whether it is a name that a new destination may have. */
bool mq_request_check_name(struct mq_request *request, struct mq_slice name);

/* Of one destination, or a pattern. The second sets the error. */
bool mq_request_may(const struct mq_request *request, enum mq_right right,
                    struct mq_address address);
bool mq_request_demand(struct mq_request *request, enum mq_right right, struct mq_address address);

bool mq_request_is_operator(const struct mq_request *request);
bool mq_request_demand_operator(struct mq_request *request);

/* The fields `may`, and `now_ms`. */
void mq_request_write_rights(struct mq_request *request, const bool rights[MQ_RIGHTS]);
void mq_request_write_now(struct mq_request *request);

#endif
