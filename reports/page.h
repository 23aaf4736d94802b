/* page.h: what every HTML report shares. A page needs no other file and no network. */
#ifndef MQ_PAGE_H
#define MQ_PAGE_H

#include "broker/base/buffer.h"

/* Appends text so that it stays text in HTML or XML, within an attribute too. */
void mq_put_markup(struct mq_buffer *output, const char *text);

/* `before` and `after` are markup; `text` is not. */
void mq_page_put(struct mq_buffer *page, const char *before, const char *text, const char *after);

void mq_page_begin(struct mq_buffer *page, const char *title, struct mq_slice style);
/* The script runs once the page has been read, and is the only one that may. It must not contain
 * "</script" or "<!--". */
void mq_page_begin_scripted(struct mq_buffer *page, const char *title, struct mq_slice style,
                            struct mq_slice script);
void mq_page_put_header(struct mq_buffer *page, const char *kind, const char *title,
                        const char *about);

/* `verdict` is one of mq_verdict_names. */
void mq_page_put_verdict(struct mq_buffer *page, const char *verdict, const char *headline);

/* Within a <div class="tiles">. */
void mq_page_put_tile(struct mq_buffer *page, const char *value, const char *label);

/* Green for that share, from 0 to 1, and red for the rest. */
void mq_page_put_bar(struct mq_buffer *page, double share);
void mq_page_end(struct mq_buffer *page);

/* Appends a file of the assets, or the style sheet. */
bool mq_page_load_asset(const char *assets_folder, const char *name, struct mq_buffer *contents,
                        struct mq_error *error);
bool mq_page_load_style(const char *assets_folder, struct mq_buffer *style, struct mq_error *error);

/* Writes a file of a report, and empties the buffer. */
bool mq_report_save(struct mq_buffer *contents, const char *folder, const char *name,
                    struct mq_error *error);

#endif
