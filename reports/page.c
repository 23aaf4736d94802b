#include "reports/page.h"

#include <openssl/sha.h>

#include "broker/base/map.h"
#include "broker/wire/http_text.h"

void mq_put_markup(struct mq_buffer *output, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"'", *text)) {
            mq_buffer_printf(output, "&#%d;", *text);
        } else {
            /* XML has no way at all to write most control characters. */
            mq_buffer_add_byte(output,
                               (char)((unsigned char)*text < ' ' && *text != '\n' ? ' ' : *text));
        }
    }
}

void mq_page_put(struct mq_buffer *page, const char *before, const char *text, const char *after)
{
    mq_buffer_add_text(page, before);
    mq_put_markup(page, text);
    mq_buffer_add_text(page, after);
}

void mq_page_begin_scripted(struct mq_buffer *page, const char *title, struct mq_slice style,
                            struct mq_slice script)
{
    mq_buffer_add_text(page,
                       "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                       "base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'");
    if (script.size) {
        unsigned char digest[SHA256_DIGEST_LENGTH];
        SHA256((const unsigned char *)script.data, script.size, digest);
        mq_buffer_add_text(page, "; script-src 'sha256-");
        mq_http_put_base64(page, MQ_KEY(digest));
        mq_buffer_add_byte(page, '\'');
    }
    mq_page_put(page, "\">\n<title>", title, " &middot; mqlab</title>\n<style>\n");
    mq_buffer_add_slice(page, style);
    mq_buffer_add_text(page, "</style>\n");
    if (script.size) {
        mq_buffer_add_text(page, "<script type=\"module\">");
        mq_buffer_add_slice(page, script);
        mq_buffer_add_text(page, "</script>\n");
    }
    mq_buffer_add_text(page, "</head>\n<body>\n<main>\n");
}

void mq_page_begin(struct mq_buffer *page, const char *title, struct mq_slice style)
{
    mq_page_begin_scripted(page, title, style, (struct mq_slice){0});
}

void mq_page_put_header(struct mq_buffer *page, const char *kind, const char *title,
                        const char *about)
{
    mq_page_put(page, "<header><p class=\"eyebrow\">mqlab report &middot; ", kind, "</p>\n");
    mq_page_put(page, "<h1>", title, "</h1>\n");
    mq_page_put(page, "<p class=\"about\">", about, "</p></header>\n");
}

void mq_page_put_verdict(struct mq_buffer *page, const char *verdict, const char *headline)
{
    mq_buffer_printf(page, "<p class=\"verdict %1$s\"><span class=\"badge\">%1$s</span>", verdict);
    mq_page_put(page, "<span>", headline, "</span></p>\n");
}

void mq_page_put_tile(struct mq_buffer *page, const char *value, const char *label)
{
    mq_page_put(page, "<div><b>", value, "</b>");
    mq_page_put(page, "<span>", label, "</span></div>\n");
}

void mq_page_put_bar(struct mq_buffer *page, double share)
{
    mq_buffer_printf(page, "<span class=\"bar\"><i style=\"width:%.1f%%\"></i></span>",
                     share * 100);
}

void mq_page_end(struct mq_buffer *page)
{
    mq_buffer_add_text(page, "</main>\n</body>\n</html>\n");
}

bool mq_page_load_asset(const char *assets_folder, const char *name, struct mq_buffer *contents,
                        struct mq_error *error)
{
    char *path = mq_format("%s/%s", assets_folder, name);
    bool loaded = mq_buffer_load(contents, path, 1 << 20, error);
    free(path);
    return loaded;
}

bool mq_page_load_style(const char *assets_folder, struct mq_buffer *style, struct mq_error *error)
{
    return mq_page_load_asset(assets_folder, "report.css", style, error);
}

bool mq_report_save(struct mq_buffer *contents, const char *folder, const char *name,
                    struct mq_error *error)
{
    bool saved = mq_buffer_save_in(contents, folder, name, error);
    mq_buffer_fini(contents);
    return saved;
}
