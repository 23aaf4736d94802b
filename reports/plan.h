/* plan.h: the answer to a capacity question, for the terminal, programs, spreadsheets and a page.
 */
#ifndef MQ_REPORTS_PLAN_H
#define MQ_REPORTS_PLAN_H

#include "conformance/check/check.h"
#include "reports/page.h"
#include "scenarios/plan/plan.h"

struct mq_plan_report {
    const struct mq_plan *plan;
    const char *scenario, *about;
    const char *costs;   /* the sentence that says which were charged */
    const char *command; /* `mqlab run` with all but the varied parameters and the seed */
    bool assumes_expectations;

    /* Set by mq_plan_report_init. */
    enum mq_verdict verdict;
    const struct mq_plan_row *row;           /* the best */
    const struct mq_plan_boundary *boundary; /* NULL if there is none */
    const struct mq_plan_point *point;       /* whose figures are given; NULL if nothing was run */
    char *headline, *bottleneck;             /* sentences; the second may be empty */
    MQ_ARRAY(char *) notes;
};

void mq_plan_report_init(struct mq_plan_report *report);
void mq_plan_report_fini(struct mq_plan_report *report);

void mq_plan_terminal(const struct mq_plan_report *report, struct mq_buffer *output);
void mq_plan_json(const struct mq_plan_report *report, struct mq_buffer *output);
void mq_plan_csv(const struct mq_plan_report *report, struct mq_buffer *output);

/* Writes report.html, result.json, points.csv and the plots into an existing folder. If only the
 * plots fail, it returns true with `error` set. */
bool mq_plan_write(const struct mq_plan_report *report, const char *folder,
                   const char *assets_folder, struct mq_error *error);

/* The rest is what the forms share. */
bool mq_plan_draw(const struct mq_plan_report *report, const char *folder, struct mq_error *error);

extern const struct mq_plan_column {
    const char *key, *title;
    double divisor; /* from the figure to the unit that the key names */
} mq_plan_columns[MQ_PLAN_FIGURES];

/* A dash if it is unknown. */
struct mq_shown mq_plan_show_figure(const struct mq_plan_point *point, enum mq_plan_figure figure);
struct mq_shown mq_plan_show_use(const struct mq_plan_point *point, enum mq_suspect suspect);
struct mq_shown mq_plan_show_gain(const struct mq_plan_row *row, enum mq_suspect suspect);

struct mq_plan_phrase {
    char text[200];
};

/* "disk_sync"; and "disk sync (main)". */
const char *mq_suspect_key(enum mq_suspect suspect);
struct mq_plan_phrase mq_suspect_label(const struct mq_plan_point *point, enum mq_suspect suspect);

/* "up to 250/s", "from 4 up", "everywhere" or "nowhere"; and "240/s to 255/s", or a dash. */
struct mq_plan_phrase mq_plan_row_extent(const struct mq_plan *plan, const struct mq_plan_row *row);
struct mq_plan_phrase mq_plan_row_interval(const struct mq_plan *plan,
                                           const struct mq_plan_row *row);

/* "rate=250/s workers=4" */
struct mq_plan_phrase mq_plan_place(const struct mq_plan *plan, const struct mq_plan_row *row,
                                    double value);

/* The ends of a boundary's interval, in order. */
void mq_plan_interval(const struct mq_plan *plan, const struct mq_plan_row *row,
                      const struct mq_plan_boundary *boundary, double ends[2]);

#endif
