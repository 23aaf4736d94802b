/* overview.h: the figures and the health of the broker as a whole. */
#ifndef MQ_ADMIN_OVERVIEW_H
#define MQ_ADMIN_OVERVIEW_H

#include "broker/admin/listing.h"

enum { MQ_OVERVIEW_FIGURES = 15 };

extern const struct mq_figure mq_overview_figures[MQ_OVERVIEW_FIGURES + 1];

/* They must start as 0. */
void mq_overview_measure(const struct mq_request *request, int64_t figures[MQ_OVERVIEW_FIGURES]);

mq_admin_call mq_admin_overview;

#endif
