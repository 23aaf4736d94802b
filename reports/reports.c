#include "reports/reports.h"

#include "reports/plots.h"
#include "reports/replay.h"

bool mq_reports_write(const struct mq_summary *summary, const char *folder,
                      const char *assets_folder, const char *command, struct mq_error *error)
{
    struct mq_buffer contents = {0};
    error->message[0] = '\0';
    mq_report_json(summary, &contents);
    if (!mq_report_save(&contents, folder, "result.json", error)) {
        return false;
    }
    mq_report_junit(summary, &contents);
    if (!mq_report_save(&contents, folder, "junit.xml", error)) {
        return false;
    }
    struct mq_buffer style = {0};
    struct mq_buffer script = {0};
    bool ok = mq_page_load_style(assets_folder, &style, error) &&
              mq_replay_load(assets_folder, &style, &script, error);
    if (ok) {
        bool drawn = mq_plots_draw(summary, folder, error);
        struct mq_page_parts parts = {mq_buffer_slice(&style), mq_buffer_slice(&script), command,
                                      folder, drawn ? NULL : error->message};
        mq_report_html(summary, &parts, &contents);
        ok = mq_report_save(&contents, folder, "report.html", error);
    }
    mq_buffer_fini(&style);
    mq_buffer_fini(&script);
    return ok;
}
