/* compose.h: sends the message that a request's JSON describes. */
#ifndef MQ_ADMIN_COMPOSE_H
#define MQ_ADMIN_COMPOSE_H

#include "broker/admin/request.h"

mq_admin_call mq_admin_send;

#endif
