#include "broker/admin/listing.h"

#include <strings.h>

enum { LIMIT_DEFAULT = 100, LIMIT_MAX = 1000 };

static int compare_names(struct mq_slice a, struct mq_slice b)
{
    size_t shared = MQ_MIN(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : MQ_COMPARE(a.size, b.size);
}

/* A falling figure's key is negated, so that its ties still have their names rising. */
static int compare_rows(const void *first, const void *second, void *context)
{
    const struct mq_row *a = first;
    const struct mq_row *b = second;
    const struct mq_listing *listing = context;
    int order = a->key != b->key                             ? MQ_COMPARE(a->key, b->key)
                : listing->figure < 0 && listing->is_falling ? compare_names(b->name, a->name)
                                                             : compare_names(a->name, b->name);
    return order ? order : MQ_COMPARE(a->arrival, b->arrival);
}

/* Moves the `wanted` first rows to the front, with the last of them last (Hoare's FIND). */
static void select_first(struct mq_listing *listing, size_t wanted)
{
    struct mq_row *rows = listing->rows.items;
    ptrdiff_t target = (ptrdiff_t)wanted - 1;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)listing->rows.count - 1; low < high;) {
        struct mq_row pivot = rows[low + (high - low) / 2];
        ptrdiff_t left = low;
        ptrdiff_t right = high;
        while (left <= right) {
            while (compare_rows(&rows[left], &pivot, listing) < 0) {
                left++;
            }
            while (compare_rows(&pivot, &rows[right], listing) < 0) {
                right--;
            }
            if (left <= right) {
                struct mq_row swapped = rows[left];
                rows[left++] = rows[right];
                rows[right--] = swapped;
            }
        }
        low = right < target ? left : low;
        high = target < left ? right : high;
    }
}

static bool contains(struct mq_slice text, struct mq_slice part)
{
    for (size_t at = 0; at + part.size <= text.size; at++) {
        if (strncasecmp(text.data + at, part.data, part.size) == 0) {
            return true;
        }
    }
    return false;
}

void mq_listing_offer(struct mq_listing *listing, const void *item, struct mq_slice name)
{
    if ((listing->name.data && !mq_slice_equal(name, listing->name)) ||
        (listing->search.size && !contains(name, listing->search))) {
        return;
    }
    struct mq_row row = {item, name, 0, listing->total++};
    if (listing->figure >= 0) {
        int64_t figures[MQ_FIGURES_MAX] = {0};
        if (listing->figure == 0 && listing->kind->first_figure) {
            figures[0] = listing->kind->first_figure(item);
        } else {
            listing->kind->measure(listing->request, item, figures);
        }
        row.key = listing->is_falling ? -figures[listing->figure] : figures[listing->figure];
    }
    size_t most = listing->count_max;
    if (!most ||
        (listing->is_cut && compare_rows(&row, &listing->rows.items[most - 1], listing) > 0)) {
        return;
    }
    MQ_PUSH(listing->rows) = row;
    if (listing->rows.count == 2 * most + LIMIT_DEFAULT) {
        select_first(listing, most);
        listing->rows.count = most;
        listing->is_cut = true;
    }
}

bool mq_listing_fill(struct mq_listing *listing)
{
    if (!listing->kind->gather(listing)) {
        return false;
    }
    if (listing->rows.count) {
        qsort_r(listing->rows.items, listing->rows.count, sizeof *listing->rows.items, compare_rows,
                listing);
    }
    listing->rows.count = MQ_MIN(listing->rows.count, listing->count_max);
    return true;
}

void mq_listing_fini(struct mq_listing *listing)
{
    MQ_EACH(owned, listing->owned)
    {
        free(*owned);
    }
    MQ_RELEASE(listing->owned);
    MQ_RELEASE(listing->rows);
}

static bool read_order(struct mq_listing *listing)
{
    struct mq_slice order = mq_request_text(listing->request, "sort");
    listing->is_falling = mq_slice_take(&order, MQ_SLICE("-"));
    listing->figure = -1;
    for (int i = 0; listing->kind->figures[i].name; i++) {
        if (mq_slice_equal(order, mq_slice_of(listing->kind->figures[i].name))) {
            listing->figure = i;
        }
    }
    return listing->figure >= 0 || !order.size || mq_slice_equal(order, MQ_SLICE("name")) ||
           MQ_FAIL(&listing->request->error,
                   "this list is sorted by name or by a figure, such as %s, and not by '%.*s'",
                   listing->kind->figures->name, MQ_SHOW(order));
}

static void write_row(struct mq_request *request, const struct mq_list_kind *kind,
                      const struct mq_row *row)
{
    int64_t figures[MQ_FIGURES_MAX] = {0};
    kind->measure(request, row->item, figures);
    mq_write_open(&request->json, NULL, '{');
    mq_write_text(&request->json, "name", row->name.data ? row->name : MQ_SLICE(""));
    for (int i = 0; kind->figures[i].name; i++) {
        if (figures[i] < 0) {
            mq_write_null(&request->json, kind->figures[i].name);
        } else {
            mq_write_number(&request->json, kind->figures[i].name, figures[i]);
        }
    }
    kind->describe(request, row->item);
    mq_write_close(&request->json, '}');
}

bool mq_listing_serve(struct mq_request *request, const struct mq_list_kind *kind)
{
    struct mq_listing listing = {.request = request,
                                 .kind = kind,
                                 .search = mq_request_text(request, "search"),
                                 .name = mq_request_text(request, "name")};
    uint64_t offset = 0;
    uint64_t limit = LIMIT_DEFAULT;
    if (!mq_request_number(request, "offset", INT32_MAX, &offset) ||
        !mq_request_number(request, "limit", LIMIT_MAX, &limit) || !read_order(&listing)) {
        return false;
    }
    listing.count_max = offset + limit;
    bool filled = mq_listing_fill(&listing);
    mq_request_write_now(request);
    mq_write_number(&request->json, "total", (int64_t)listing.total);
    mq_write_open(&request->json, "items", '[');
    for (size_t i = offset; i < listing.rows.count; i++) {
        write_row(request, kind, &listing.rows.items[i]);
    }
    mq_write_close(&request->json, ']');
    mq_listing_fini(&listing);
    return filled;
}
