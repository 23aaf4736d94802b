/* broker.h: the brokers that run in this process. */
#ifndef MQ_LIBRARY_BROKER_H
#define MQ_LIBRARY_BROKER_H

#include "library/worker.h"

/* A reference to the worker of the broker of that name, or NULL after reporting why. */
struct mq_worker *mq_broker_find_worker(const char *name);

#endif
