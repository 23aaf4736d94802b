/* mqlab conform */
#include "cli/conform.h"

#include <stdio.h>

#include "broker/base/suggest.h"
#include "broker/native/folder.h"
#include "cli/commands.h"
#include "cli/conform_stage.h"
#include "cli/installation.h"
#include "cli/presenter.h"
#include "reports/page.h"
#include "scenarios/engine/target.h"

enum { BASELINE_BYTES_MAX = 16 << 20 };

bool mq_conform_init(struct mq_conform_request *request)
{
    char *bundled = mq_document_keep(&request->suite.document, mq_installation_path("share/cases"));
    return mq_suite_load(&request->suite, bundled, &request->error);
}

bool mq_conform_add_cases(struct mq_conform_request *request, const char *path)
{
    mq_buffer_add_text(&request->options, " --cases");
    mq_put_shell_word(&request->options, path);
    return mq_suite_load(&request->suite, path, &request->error);
}

static bool read_option(struct mq_conform_request *request, int option)
{
    request->json |= option == 'j';
    request->lists |= option == 'l';
    request->covers |= option == 'C';
    request->folder = option == 'o' ? optarg : request->folder;
    if (option == 'c') {
        return mq_conform_add_cases(request, optarg);
    }
    return option == 'b'
               ? mq_buffer_load(&request->baseline, optarg, BASELINE_BYTES_MAX, &request->error)
               : option != '?';
}

static bool read_operand(struct mq_conform_request *request, char *text)
{
    if (strstr(text, "://") || strcmp(text, "native") == 0 || strcmp(text, "sim") == 0) {
        return mq_target_choice_read(&request->target, text, &request->error);
    }
    MQ_PUSH(request->prefixes) = text;
    return true;
}

static bool is_served(const struct mq_conform_request *request, const struct mq_case *item)
{
    return !request->protocols || request->protocols & 1U << item->protocol;
}

static bool check_prefix(struct mq_conform_request *request, const char *prefix)
{
    struct mq_suggest suggest = {.typed = mq_slice_of(prefix)};
    struct mq_slice last_group = {0};
    MQ_MAP_EACH(struct mq_case, item, &request->suite.cases)
    {
        if (is_served(request, item) && mq_case_is_under(item, prefix)) {
            return true;
        }
        if (is_served(request, item) && !mq_slice_equal(mq_case_group(item), last_group)) {
            last_group = mq_case_group(item);
            mq_suggest_offer(&suggest,
                             mq_document_keep(&request->suite.document, mq_slice_copy(last_group)));
        }
    }
    /* It may be a URL that lacks its scheme, with a password in it. */
    if (strpbrk(prefix, ":@")) {
        return MQ_FAIL(&request->error, "expected a URL such as stomp://127.0.0.1:61613");
    }
    mq_suggest_fail(&suggest, "case", &request->error);
    return false;
}

bool mq_conform_check(struct mq_conform_request *request)
{
    bool ok = mq_suite_check(&request->suite, &request->error);
    for (size_t i = 0; ok && i < request->prefixes.count; i++) {
        ok = check_prefix(request, request->prefixes.items[i]);
    }
    return ok;
}

static void select_cases(struct mq_conform_request *request, struct mq_conformance *conformance)
{
    MQ_MAP_EACH(struct mq_case, item, &request->suite.cases)
    {
        bool wanted = !request->prefixes.count;
        for (size_t i = 0; i < request->prefixes.count; i++) {
            wanted |= mq_case_is_under(item, request->prefixes.items[i]);
        }
        if (wanted && is_served(request, item)) {
            MQ_PUSH(conformance->outcomes) = (struct mq_case_outcome){.item = item};
        }
    }
}

/* Lines hold an id, a # comment, or both. */
static bool read_baseline(struct mq_conform_request *request, struct mq_map *known)
{
    struct mq_slice rest = mq_buffer_slice(&request->baseline);
    mq_slice_take(&rest, MQ_SLICE("\uFEFF"));
    for (size_t number = 1; rest.data; number++) {
        struct mq_slice line = mq_slice_split(&rest, '\n');
        struct mq_slice id = mq_slice_trim(mq_slice_split(&line, '#'));
        if (id.size && !mq_map_find(&request->suite.cases, id)) {
            return MQ_FAIL(&request->error, "line %zu of the baseline: there is no case '%.*s'%s",
                           number, MQ_SHOW(id),
                           memchr(id.data, '\0', id.size) ? "; save the file as UTF-8" : "");
        }
        mq_map_obtain(known, id, sizeof(struct mq_map_node));
    }
    return true;
}

static bool save_reports(const char *folder, const struct mq_conformance *conformance,
                         struct mq_error *error)
{
    struct mq_buffer style = {0};
    struct mq_buffer files[4] = {0};
    static const char *const names[] = {"result.json", "junit.xml", "report.html", "failures.txt"};
    char *assets = mq_installation_path("share/assets");
    bool saved = mq_page_load_style(assets, &style, error);
    mq_conformance_json(conformance, &files[0]);
    mq_conformance_junit(conformance, &files[1]);
    mq_conformance_html(conformance, mq_buffer_slice(&style), &files[2]);
    MQ_EACH(outcome, conformance->outcomes)
    {
        if (outcome->verdict == MQ_CASE_FAIL) {
            mq_buffer_printf(&files[3], "%s\n", outcome->item->id);
        }
    }
    for (size_t i = 0; i < MQ_COUNT(files); i++) {
        saved = saved && mq_report_save(&files[i], folder, names[i], error);
        mq_buffer_fini(&files[i]);
    }
    mq_buffer_fini(&style);
    free(assets);
    return saved;
}

static int present(struct mq_conform_request *request, struct mq_conformance *conformance,
                   const struct mq_map *known)
{
    int status = MQ_EXIT_HELD;
    MQ_EACH(outcome, conformance->outcomes)
    {
        bool listed = mq_map_find(known, mq_slice_of(outcome->item->id));
        outcome->known = listed && outcome->verdict == MQ_CASE_FAIL;
        if (listed && outcome->verdict == MQ_CASE_PASS) {
            MQ_PUSH(conformance->stale) = outcome->item->id;
        }
        if (outcome->verdict == MQ_CASE_BROKEN) {
            mq_error_set(&request->error, "the case %s is wrong: %s", outcome->item->id,
                         outcome->actual);
            status = mq_exit_with(MQ_EXIT_BAD_INPUT, &request->error);
        }
    }
    struct mq_conformance_counts counts = mq_conformance_count(conformance, MQ_SLICE(""));
    struct mq_buffer output = {0};
    bool saved = save_reports(request->folder, conformance, &request->error);
    if (request->comparison) {
        mq_comparison_enter_suite(request->comparison, conformance);
    } else if (request->json) {
        mq_conformance_json(conformance, &output);
    } else if (counts.unplayed < conformance->outcomes.count) {
        mq_conformance_terminal(conformance, &output);
        if (saved) {
            mq_buffer_printf(&output, "Report: %s/report.html\n", request->folder);
        }
    }
    fputs(mq_buffer_text(&output), stdout);
    fflush(stdout);
    mq_buffer_fini(&output);
    if (conformance->trouble) {
        mq_error_set(&request->error, "%s", conformance->trouble);
    }
    if ((conformance->trouble && !request->comparison) || !saved) {
        return mq_exit_with(MQ_EXIT_INCONCLUSIVE, &request->error);
    }
    return status ? status : mq_exit_for(mq_conformance_verdict(conformance), saved);
}

static int play(struct mq_conform_request *request, struct mq_conformance *conformance,
                const struct mq_map *known)
{
    char *shown = mq_target_choice_show(&request->target);
    char *trouble =
        conformance->outcomes.count
            ? mq_conform_on(&request->suite, &request->target, request->folder, conformance)
            : mq_format("none of the chosen cases is for %s", shown);
    conformance->name = request->target.name;
    conformance->target = request->target.where == MQ_ON_URL      ? shown
                          : request->target.where == MQ_ON_NATIVE ? "mqlabd"
                                                                  : "mqlabd in simulation";
    conformance->trouble = trouble;
    conformance->options = mq_buffer_text(&request->options);
    mq_text_make_printable(request->options.data);
    int status = present(request, conformance, known);
    free(shown);
    free(trouble);
    return status;
}

static void describe(const struct mq_conform_request *request,
                     const struct mq_conformance *conformance)
{
    struct mq_buffer output = {0};
    if (request->covers) {
        mq_conformance_coverage(&request->suite, &output);
    }
    for (size_t i = 0; request->lists && i < conformance->outcomes.count; i++) {
        const struct mq_case *item = conformance->outcomes.items[i].item;
        mq_buffer_printf(&output, "%-36s %-9s %s\n", item->id, mq_case_level_names[item->level],
                         item->rule);
    }
    fputs(mq_buffer_text(&output), stdout);
    mq_buffer_fini(&output);
}

int mq_conform(struct mq_conform_request *request)
{
    struct mq_conformance conformance = {0};
    struct mq_map known = {0};
    int status = MQ_EXIT_HELD;
    bool describes = request->lists || request->covers;
    select_cases(request, &conformance);
    if (!read_baseline(request, &known) ||
        (!describes && !mq_folder_make(request->folder, 0777, &request->error))) {
        status = mq_exit_with(MQ_EXIT_BAD_INPUT, &request->error);
    } else if (describes) {
        describe(request, &conformance);
    } else {
        status = play(request, &conformance, &known);
    }
    MQ_EACH(outcome, conformance.outcomes)
    {
        mq_case_outcome_fini(outcome);
    }
    MQ_RELEASE(conformance.outcomes);
    MQ_RELEASE(conformance.stale);
    mq_map_clear(&known);
    return status;
}

void mq_conform_fini(struct mq_conform_request *request)
{
    mq_suite_fini(&request->suite);
    MQ_RELEASE(request->prefixes);
    mq_buffer_fini(&request->baseline);
    mq_buffer_fini(&request->options);
}

int mq_command_conform(int count, char **arguments)
{
    struct mq_conform_request request = {.folder = "results/conformance"};
    bool ok = mq_conform_init(&request);
    int option = 0;
    while (ok &&
           (option = mq_options_next(count, arguments, &mq_manual_conform, &request.error)) != -1) {
        ok = option == 't' ? mq_target_choice_read(&request.target, optarg, &request.error)
                           : read_option(&request, option);
    }
    for (int i = optind; ok && i < count; i++) {
        ok = read_operand(&request, arguments[i]);
    }
    request.protocols = mq_target_choice_protocols(&request.target);
    ok = ok && mq_conform_check(&request);
    int status = ok ? mq_conform(&request) : mq_exit_with(MQ_EXIT_BAD_INPUT, &request.error);
    mq_conform_fini(&request);
    return status;
}
