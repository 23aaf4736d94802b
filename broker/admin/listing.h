/* listing.h: the first few of a list of any length, in some order, for the API and the metrics. */
#ifndef MQ_ADMIN_LISTING_H
#define MQ_ADMIN_LISTING_H

#include "broker/admin/request.h"

enum { MQ_FIGURES_MAX = 8 };

struct mq_figure {
    const char *name; /* NULL ends a table */
    const char *help; /* for its metric */
    bool is_total;
};

struct mq_row {
    const void *item;
    struct mq_slice name;
    int64_t key;
    uint64_t arrival;
};

struct mq_listing;

struct mq_list_kind {
    const struct mq_figure *figures;
    /* Offers each item that the user may see and the request's own filters pass. */
    bool (*gather)(struct mq_listing *listing);
    /* The figures start as 0. One below that is null. */
    void (*measure)(const struct mq_request *request, const void *item, int64_t *figures);
    /* Writes the fields but for the name and the figures. */
    void (*describe)(struct mq_request *request, const void *item);
    /* The first figure alone, to sort by, where the others are slow to measure. May be NULL. */
    int64_t (*first_figure)(const void *item);
};

struct mq_listing {
    struct mq_request *request;
    const struct mq_list_kind *kind;
    struct mq_slice search, name; /* either may be absent */
    int figure;                   /* to sort by; -1 for the name */
    bool is_falling;
    bool only_lasting; /* leaves out what goes with its connection */
    size_t count_max;

    uint64_t total;
    MQ_ARRAY(struct mq_row) rows;
    bool is_cut;            /* so a row behind rows[count_max - 1] cannot be among the first */
    MQ_ARRAY(void *) owned; /* what `gather` has allocated for its items */
};

/* Gathers and sorts the rows. */
bool mq_listing_fill(struct mq_listing *listing);
void mq_listing_fini(struct mq_listing *listing);

/* For `gather`. The item and its name must last as long as the listing. */
void mq_listing_offer(struct mq_listing *listing, const void *item, struct mq_slice name);

/* Serves a request for that list. */
bool mq_listing_serve(struct mq_request *request, const struct mq_list_kind *kind);

#endif
