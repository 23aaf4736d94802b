/* libpq.h: PostgreSQL's client library, loaded on demand. It brings GnuTLS, Kerberos and LDAP with
 * it, which a broker on the journal should not pay for at every start. */
#ifndef MQ_POSTGRES_LIBPQ_H
#define MQ_POSTGRES_LIBPQ_H

#include <postgresql/libpq-fe.h>

#include "broker/base/error.h"

/* clang-format off */
#define MQ_LIBPQ_CALLS(X) \
    X(backendPID) X(clear) X(connectdbParams) X(conninfoFree) X(conninfoParse) X(consumeInput) \
    X(enterPipelineMode) X(errorMessage) X(finish) X(flush) X(getResult) X(getlength) \
    X(getvalue) X(isBusy) X(ntuples) X(pingParams) X(pipelineSync) X(resultErrorField) \
    X(resultStatus) X(sendQuery) X(sendQueryParams) X(sendQueryPrepared) X(setNoticeProcessor) \
    X(setnonblocking) X(socket) X(status)
/* clang-format on */

/* Each field is the function of that name after "PQ". */
struct mq_libpq {
#define MQ_LIBPQ_FIELD(name) __typeof__(PQ##name) *name;
    MQ_LIBPQ_CALLS(MQ_LIBPQ_FIELD)
};

/* It stays loaded. */
bool mq_libpq_load(struct mq_libpq *pq, struct mq_error *error);

#endif
