/* comparison.h: one scenario, or the conformance suite, on several targets side by side.
 *
 * Each result is entered as its run ends, and leaves a column of cells that every form shows. */
#ifndef MQ_REPORTS_COMPARISON_H
#define MQ_REPORTS_COMPARISON_H

#include <jansson.h>

#include "reports/conformance.h"
#include "reports/latency_plots.h"
#include "reports/summary.h"

enum { MQ_COMPARED_MAX = 8 }; /* the colours that a plot can tell apart */

struct mq_cell {
    char *text;       /* NULL if the row does not apply to that target */
    char *detail;     /* may be NULL */
    const char *tone; /* a verdict's name, or NULL for a figure */
    double share;     /* of a bar under it, from 0 to 1 */
};

struct mq_comparison_row {
    struct mq_map_node in_map; /* by label */
    char *note;
    bool is_case; /* shown only if some target fails it */
    struct mq_cell cells[MQ_COMPARED_MAX];
};

struct mq_comparison_section {
    struct mq_map_node in_map; /* by title */
    struct mq_map rows;
};

struct mq_entrant {
    char *name, *target, *folder; /* the last holds its own report, within the comparison's */
    enum mq_verdict verdict;
    char *headline;
    json_t *result; /* NULL if it was never run */
};

/* Set `subject`, `about` and the entrants' three names, and leave the rest zeroed. */
struct mq_comparison {
    const char *subject, *about;
    struct mq_entrant entrants[MQ_COMPARED_MAX];
    size_t count, entered_count;
    struct mq_map sections;
    struct mq_latency_trace traces[MQ_COMPARED_MAX];
    MQ_ARRAY(struct mq_fault_result) faults; /* to be shaded in the plot */
};

/* Each fills the next column. */
void mq_comparison_enter_run(struct mq_comparison *comparison, const struct mq_summary *summary);
void mq_comparison_enter_suite(struct mq_comparison *comparison,
                               const struct mq_conformance *conformance);
void mq_comparison_enter_trouble(struct mq_comparison *comparison, const char *trouble);

/* The worst of the targets'. */
enum mq_verdict mq_comparison_verdict(const struct mq_comparison *comparison);

/* "2 of 3 targets passed." and the like. The caller frees it. */
char *mq_comparison_headline(const struct mq_comparison *comparison);
bool mq_comparison_shows(const struct mq_comparison *comparison,
                         const struct mq_comparison_row *row);
void mq_comparison_fini(struct mq_comparison *comparison);

void mq_comparison_terminal(const struct mq_comparison *comparison, struct mq_buffer *output);
void mq_comparison_json(const struct mq_comparison *comparison, struct mq_buffer *output);

/* Writes report.html, result.json and the plots, as mq_reports_write does. */
bool mq_comparison_write(const struct mq_comparison *comparison, const char *folder,
                         const char *assets_folder, struct mq_error *error);

#endif
