/* page.h: the console's files, which tools/embed_pages turns into a table. */
#ifndef MQ_ADMIN_PAGE_H
#define MQ_ADMIN_PAGE_H

#include <stddef.h>

struct mq_admin_page {
    const char *name; /* NULL ends the table */
    size_t size_bytes;
    const char *bytes;
};

extern const struct mq_admin_page mq_admin_pages[];

#endif
