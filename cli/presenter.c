#include "cli/presenter.h"

#include <stdio.h>

#include "cli/installation.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/run_record.h"
#include "cli/why_answer.h"
#include "conformance/explain/diagnosis.h"
#include "reports/reports.h"

int mq_exit_for(enum mq_verdict verdict, bool written)
{
    return verdict == MQ_FAIL              ? MQ_EXIT_FAILED
           : verdict == MQ_PASS && written ? MQ_EXIT_HELD
                                           : MQ_EXIT_INCONCLUSIVE;
}

/* A large run is not made to wait for a diagnosis that nobody has asked for. */
static void point_to_why(const struct mq_result *result, const char *subject,
                         struct mq_buffer *output)
{
    struct mq_diagnosis diagnosis = {0};
    if (mq_run_is_small(result->history)) {
        mq_diagnose(&diagnosis, result);
    }
    bool went_wrong = result->verdict != MQ_PASS;
    MQ_EACH(symptom, diagnosis.symptoms)
    {
        went_wrong |= symptom->severity != MQ_REMARK;
        if (symptom->severity == MQ_PROBLEM && !result->trouble) {
            mq_buffer_printf(output, "Noticed: %s\n", symptom->headline);
        }
    }
    if (went_wrong) {
        mq_buffer_add_text(output, "To see why: ");
        mq_why_put_command(output, subject, NULL);
        mq_buffer_add_byte(output, '\n');
    }
    mq_diagnosis_fini(&diagnosis);
}

int mq_present(const struct mq_result *result, const struct mq_presentation *presentation)
{
    struct mq_summary summary;
    struct mq_buffer output = {0};
    struct mq_error error = {0};
    char *assets = mq_installation_path("share/assets");
    mq_summary_init(&summary, result);
    summary.scenario = presentation->scenario;
    bool written = !presentation->folder || mq_reports_write(&summary, presentation->folder, assets,
                                                             presentation->command, &error);
    if (presentation->comparison) {
        mq_comparison_enter_run(presentation->comparison, &summary);
    } else if (presentation->as_json) {
        mq_report_json(&summary, &output);
    } else if (!presentation->terse) {
        mq_report_terminal(&summary, mq_output_takes_colour(), &output);
        if (written && presentation->subject) {
            point_to_why(result, presentation->subject, &output);
        }
        if (written && presentation->folder) {
            mq_buffer_printf(&output, "Report: %s/report.html\n", presentation->folder);
        }
    }
    fputs(mq_buffer_text(&output), stdout);
    fflush(stdout);
    if (error.message[0]) {
        mq_exit_with(MQ_EXIT_INCONCLUSIVE, &error);
    }
    if (result->trouble && !presentation->comparison &&
        (presentation->as_json || presentation->terse)) {
        mq_error_set(&error, "%s", result->trouble);
        mq_exit_with(MQ_EXIT_INCONCLUSIVE, &error);
    }
    free(assets);
    mq_buffer_fini(&output);
    mq_summary_fini(&summary);
    return mq_exit_for(result->verdict, written);
}

void mq_present_notes(const struct mq_scenario *scenario)
{
    MQ_EACH(note, scenario->notes)
    {
        fprintf(stderr, "note: %s\n", *note);
    }
}
