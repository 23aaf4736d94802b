/* reports.h: the forms that a result takes. Each appends to a buffer. */
#ifndef MQ_REPORTS_REPORTS_H
#define MQ_REPORTS_REPORTS_H

#include "reports/summary.h"

void mq_report_terminal(const struct mq_summary *summary, bool coloured, struct mq_buffer *output);
void mq_report_json(const struct mq_summary *summary, struct mq_buffer *output);
void mq_report_junit(const struct mq_summary *summary, struct mq_buffer *output);

/* "PASS", "FAIL" or "INCONCLUSIVE", with which the last line of a report starts. */
const char *mq_terminal_verdict(enum mq_verdict verdict);

/* Pads the text on its left to that many characters, or on its right if `width` is negative. */
void mq_terminal_put_cell(struct mq_buffer *output, int width, const char *text);

struct mq_page_parts {
    struct mq_slice style, script;
    const char *command;       /* that repeats the run */
    const char *plots_folder;  /* where mq_plots_draw left them */
    const char *plots_trouble; /* why there are none, or NULL */
};

void mq_report_html(const struct mq_summary *summary, const struct mq_page_parts *parts,
                    struct mq_buffer *output);

/* Writes report.html, result.json, junit.xml and the plots into an existing folder, replacing those
 * of an earlier run and nothing else. If only the plots fail, it returns true with `error` set. */
bool mq_reports_write(const struct mq_summary *summary, const char *folder,
                      const char *assets_folder, const char *command, struct mq_error *error);

#endif
