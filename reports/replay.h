/* replay.h: a run's history as an animated section of a page. docs/replay.md describes it. */
#ifndef MQ_REPORTS_REPLAY_H
#define MQ_REPORTS_REPLAY_H

#include "broker/base/buffer.h"
#include "conformance/result.h"

struct mq_scenario;

/* Appends the replay's rules to a style sheet, and its code to `script`, which is for
 * mq_page_begin_scripted. */
bool mq_replay_load(const char *assets_folder, struct mq_buffer *style, struct mq_buffer *script,
                    struct mq_error *error);

/* Appends the section; a page may have several. `scenario` may be NULL. With `offers_why`, it shows
 * the `mqlab why` command of a message, for the folder that the page is read from. A link to
 * #replay-CHECK opens the page's first replay at the witness of that check. */
void mq_replay_put(const struct mq_result *result, const struct mq_scenario *scenario,
                   bool offers_why, struct mq_buffer *page);

#endif
