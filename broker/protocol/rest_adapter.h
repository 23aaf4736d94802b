/* rest_adapter.h: the broker's HTTP port, which serves its owner's `http_routes`. */
#ifndef MQ_REST_ADAPTER_H
#define MQ_REST_ADAPTER_H

#include "broker/protocol/connection.h"

extern const struct mq_adapter mq_rest_adapter;

#endif
