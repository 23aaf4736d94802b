/* status.h: how a public call fails. */
#ifndef MQ_LIBRARY_STATUS_H
#define MQ_LIBRARY_STATUS_H

#include "broker/base/error.h"
#include "library/mqlab.h"

/* Sets what mqlab_error gives this thread, and returns the status. */
mqlab_status mq_status_report(mqlab_status status, const char *reason);

#endif
