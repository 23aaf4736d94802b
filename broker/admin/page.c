#include "broker/admin/page.h"

#include "broker/admin/admin.h"

#define HOME "/admin/"

/* Where browsers send no Sec-Fetch-Site, it is the Referer that shows a request to be the page's.
 */
static const char safeguards[] =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'\r\n"
    "X-Frame-Options: DENY\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: same-origin\r\n";

static const char *type_of(const char *name)
{
    const char *ending = strrchr(name, '.');
    return strcmp(ending, ".html") == 0  ? "text/html; charset=utf-8"
           : strcmp(ending, ".css") == 0 ? "text/css; charset=utf-8"
           : strcmp(ending, ".js") == 0  ? "text/javascript; charset=utf-8"
                                         : "image/svg+xml";
}

void mq_admin_serve_page(struct mq_http_peer *peer)
{
    struct mq_buffer *headers = &mq_http_rooms_of(peer)->headers;
    struct mq_slice name = peer->parser.message.path;
    if (!mq_slice_take(&name, MQ_SLICE(HOME))) {
        mq_http_put(headers, "Location", MQ_SLICE(HOME));
        mq_http_answer(peer, HTTP_STATUS_FOUND, "text/plain", MQ_SLICE("see " HOME "\n"));
        return;
    }
    for (const struct mq_admin_page *page = mq_admin_pages; page->name; page++) {
        if (mq_slice_equal(name.size ? name : MQ_SLICE("index.html"), mq_slice_of(page->name))) {
            mq_buffer_add_text(headers, safeguards);
            mq_http_answer(peer, HTTP_STATUS_OK, type_of(page->name),
                           (struct mq_slice){page->bytes, page->size_bytes});
            return;
        }
    }
    struct mq_error error;
    mq_error_set(&error, "the console has no such file; it starts at " HOME);
    mq_http_refuse(peer, HTTP_STATUS_NOT_FOUND, &error);
}
