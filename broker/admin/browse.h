/* browse.h: shows messages without taking them. */
#ifndef MQ_ADMIN_BROWSE_H
#define MQ_ADMIN_BROWSE_H

#include "broker/admin/request.h"

mq_admin_call mq_admin_browse, mq_admin_show_message, mq_admin_give_body;

#endif
