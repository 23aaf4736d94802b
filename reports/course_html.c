/* A course as static pages. The question needs no script: the style sheet marks the prediction. */
#include "broker/base/units.h"
#include "reports/course.h"
#include "reports/page.h"
#include "reports/replay.h"

bool mq_course_load_assets(struct mq_course_site *site, const char *assets_folder,
                           struct mq_error *error)
{
    return mq_page_load_style(assets_folder, &site->style, error) &&
           mq_replay_load(assets_folder, &site->style, &site->script, error) &&
           mq_page_load_asset(assets_folder, "course.css", &site->style, error);
}

/* Each paragraph goes between `before` and `after`, which are markup. */
static void put_prose(struct mq_buffer *page, const char *before, const char *prose,
                      const char *after)
{
    static const char *const tags[][2] = {{"", ""}, {"<dfn>", "</dfn>"}, {"<code>", "</code>"}};
    for (struct mq_slice rest = mq_slice_of(prose); rest.data;) {
        mq_buffer_add_text(page, before);
        for (struct mq_slice paragraph = mq_slice_split(&rest, '\n'); paragraph.size;) {
            enum mq_span kind;
            char *span = mq_slice_copy(mq_lesson_take_span(&paragraph, &kind));
            mq_page_put(page, tags[kind][0], span, tags[kind][1]);
            free(span);
        }
        mq_buffer_add_text(page, after);
    }
}

static void end_page(struct mq_buffer *page)
{
    mq_buffer_add_text(page, "</div>\n");
    mq_page_end(page);
    mq_buffer_add_text(page, MQ_COURSE_MARK);
}

void mq_course_put_index(const struct mq_course_site *site, struct mq_buffer *page)
{
    mq_page_begin(page, "Messaging, by experiment", mq_buffer_slice(&site->style));
    mq_buffer_add_text(
        page,
        "<div class=\"course\"><header><p class=\"eyebrow\">mqlab course</p>\n"
        "<h1>Messaging, by experiment</h1>\n"
        "<p class=\"about\">Each lesson sets a scene, asks you to predict, and shows what a real "
        "broker did. They take a few minutes each, and the first assumes nothing.</p></header>\n"
        "<ol class=\"contents\">\n");
    MQ_EACH(entry, site->entries)
    {
        mq_page_put(page, "<li><a href=\"", entry->file, "\">");
        mq_page_put(page, "<b>", entry->title, "</b>");
        put_prose(page, "<span>", entry->about, "</span></a></li>\n");
    }
    mq_buffer_add_text(page, "</ol>\n");
    end_page(page);
}

static void put_story(const struct mq_result *result, struct mq_buffer *part)
{
    struct mq_story story;
    mq_course_story(&story, result);
    char *legend = mq_course_legend(result);
    mq_page_put(part, "<section><h2>What happened</h2>\n<div class=\"muted\">", legend,
                "</div>\n<ol class=\"story\">\n");
    free(legend);
    MQ_EACH(event, story.events)
    {
        mq_page_put(part, "<li><span>", mq_course_show_time(event).text, "</span>");
        mq_page_put(part, "<span>", event->text, "</span></li>\n");
    }
    if (story.left_out) {
        mq_page_put(part, "<li><span>&hellip;</span><span>and ", mq_show_count(story.left_out).text,
                    " more events</span></li>\n");
    }
    MQ_EACH(conclusion, story.conclusions)
    {
        mq_page_put(part, "<li><span></span><span>", *conclusion, "</span></li>\n");
    }
    mq_buffer_add_text(
        part,
        "</ol>\n<details class=\"claims\"><summary>What was checked in this run</summary><ul>\n");
    MQ_EACH(claim, result->expectations)
    {
        mq_page_put(part, "<li>", claim->expected, ": ");
        mq_page_put(part, "<b>", claim->observed, "</b></li>\n");
    }
    mq_buffer_add_text(part, "</ul></details></section>\n");
    mq_story_fini(&story);
}

void mq_course_put_outcome(const struct mq_lesson *lesson, const struct mq_result *result,
                           struct mq_buffer *part)
{
    mq_buffer_add_text(part, "<section class=\"conclusion\">\n");
    if (lesson->is_changed) {
        mq_buffer_add_text(part, "<h2>With the change</h2>\n");
    } else {
        mq_buffer_printf(
            part,
            "<h2><span class=\"if-right\">You were right. </span><span class=\"if-wrong\">Not this "
            "time. </span>The answer is %c.</h2>\n",
            (int)('a' + lesson->answer));
    }
    char *conclusion = mq_lesson_conclude(lesson, result);
    put_prose(part, "<p>", conclusion, "</p>\n");
    free(conclusion);
    mq_buffer_add_text(part, "</section>\n");
    mq_replay_put(result, lesson->scenario, false, part);
    put_story(result, part);
}

static void put_question(const struct mq_lesson *lesson, struct mq_buffer *page)
{
    mq_buffer_add_text(page, "<section><h2>Predict</h2>\n<fieldset class=\"choices\">\n");
    put_prose(page, "<legend>", lesson->question, "</legend>\n");
    for (size_t i = 0; i < lesson->choice_count; i++) {
        mq_buffer_printf(page,
                         "<label class=\"%s\"><input type=\"radio\" name=\"prediction\"><b>%c</b>",
                         i == lesson->answer ? "right" : "wrong", (int)('a' + i));
        put_prose(page, "<span>", lesson->choices[i], "</span></label>\n");
    }
    mq_buffer_add_text(page, "</fieldset></section>\n");
}

/* A line that wraps on a phone hangs under its own start. */
static void put_outline(const struct mq_lesson *lesson, struct mq_buffer *page)
{
    mq_buffer_add_text(page, "<pre class=\"outline\">");
    for (struct mq_slice rest = mq_slice_of(lesson->outline); rest.data;) {
        char *line = mq_slice_copy(mq_slice_split(&rest, '\n'));
        mq_buffer_printf(page, "<span style=\"--hang:%zuch\">", strspn(line, " ") + 2);
        mq_page_put(page, "", line, "</span>");
        free(line);
    }
    mq_buffer_add_text(page, "</pre>\n");
}

static void put_link(const struct mq_course_entry *entry, const char *relation, const char *label,
                     struct mq_buffer *page)
{
    mq_buffer_printf(page, "<a rel=\"%s\" ", relation);
    mq_page_put(page, "href=\"", entry->file, "\">");
    mq_page_put(page, "<small>", label, "</small>");
    mq_page_put(page, "", entry->title, "</a>\n");
}

void mq_course_put_page(const struct mq_course_site *site, size_t index,
                        const struct mq_lesson *lesson, const struct mq_buffer parts[2],
                        const char *change_command, struct mq_buffer *page)
{
    mq_page_begin_scripted(page, lesson->title, mq_buffer_slice(&site->style),
                           mq_buffer_slice(&site->script));
    mq_buffer_printf(page,
                     "<div class=\"course\"><header><p class=\"eyebrow\"><a "
                     "href=\"index.html\">mqlab course</a> "
                     "&middot; lesson %zu of %zu</p>\n",
                     index + 1, site->entries.count);
    mq_page_put(page, "<h1>", lesson->title, "</h1></header>\n<section class=\"scene\">\n");
    put_prose(page, "<p>", lesson->scene, "</p>\n");
    put_outline(lesson, page);
    mq_buffer_add_text(page, "</section>\n");
    put_question(lesson, page);
    mq_buffer_add_text(
        page, "<details class=\"reveal\" id=\"answer\"><summary>Show what happens</summary>\n");
    mq_buffer_add_slice(page, mq_buffer_slice(&parts[0]));
    mq_buffer_add_text(page, "<section><h2>Change one thing</h2>\n");
    put_prose(page, "<p>", lesson->invitation, " What do you expect now?</p>\n");
    mq_page_put(page, "<pre>", change_command, "</pre></section>\n");
    mq_buffer_add_text(
        page, "<details class=\"reveal\" id=\"change\"><summary>Show the changed run</summary>\n");
    mq_buffer_add_slice(page, mq_buffer_slice(&parts[1]));
    mq_buffer_add_text(page, "</details></details>\n<nav class=\"turn\" aria-label=\"Lessons\">\n");
    if (index > 0) {
        put_link(&site->entries.items[index - 1], "prev", "Previous", page);
    }
    bool is_last = index + 1 == site->entries.count;
    put_link(is_last ? &(struct mq_course_entry){.title = "All lessons", .file = "index.html"}
                     : &site->entries.items[index + 1],
             "next", is_last ? "The end" : "Next", page);
    mq_buffer_add_text(page, "</nav>\n");
    end_page(page);
}
