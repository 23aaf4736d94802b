/* mqlab learn --export */
#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "broker/native/folder.h"
#include "cli/learn.h"
#include "cli/options.h"
#include "reports/page.h"

struct chapter {
    struct mq_learn_place place;
    struct mq_learn_take takes[2];
    struct mq_buffer page;
};

struct export
{
    const char *folder;
    struct chapter *chapters;
    size_t count;
    struct mq_course_site site;
    struct mq_error *error;
};

static bool may_write(const struct export *export, const char *name)
{
    char *path = mq_format("%s/%s", export->folder, name);
    struct mq_buffer old = {0};
    bool is_free = access(path, F_OK) != 0 ||
                   (mq_buffer_load(&old, path, 1 << 30, export->error) &&
                    memmem(mq_buffer_text(&old), old.size, MQ_COURSE_MARK, strlen(MQ_COURSE_MARK)));
    if (!is_free) {
        mq_error_set(export->error,
                     "%s is not a page of an earlier export, so nothing was written; move it, or "
                     "choose another folder",
                     path);
    }
    mq_buffer_fini(&old);
    free(path);
    return is_free;
}

/* The number keeps names apart, and what is left of the name needs no escaping in a link. */
static char *page_name(size_t index, const char *path)
{
    char *name = mq_format("%02zu-%.*s.html", index + 1, MQ_SHOW(mq_learn_name(path)));
    for (char *at = name; *at != '.'; at++) {
        *at = (char)(isalnum((unsigned char)*at) ? *at : '-');
    }
    return name;
}

static bool prepare(struct export *export, const mq_names *course, char **typed)
{
    char *assets = mq_installation_path("share/assets");
    bool ok = mq_course_load_assets(&export->site, assets, export->error) &&
              may_write(export, "index.html");
    free(assets);
    for (size_t i = 0; ok && i < export->count; i++) {
        struct chapter *chapter = &export->chapters[i];
        struct mq_learn_take *take = &chapter->takes[0];
        ok = mq_learn_find(course, typed[i], &chapter->place, export->error) &&
             mq_learn_open_both(chapter->takes, chapter->place.path, export->error);
        if (ok) {
            char *name =
                mq_document_keep(&take->scenario.document, page_name(i, chapter->place.path));
            MQ_PUSH(export->site.entries) =
                (struct mq_course_entry){take->lesson.title, take->scenario.about, name};
            ok = may_write(export, name);
        }
    }
    return ok;
}

static void tell(void *context, const struct mq_lesson *lesson, const struct mq_result *result,
                 struct mq_buffer *output)
{
    (void)context;
    if (result->verdict == MQ_PASS) {
        mq_course_put_outcome(lesson, result, output);
    }
}

static int compose(struct export *export, size_t index)
{
    struct chapter *chapter = &export->chapters[index];
    const struct mq_lesson *lesson = &chapter->takes[0].lesson;
    struct mq_buffer parts[2] = {0};
    int status = MQ_EXIT_HELD;
    for (size_t i = 0; status == MQ_EXIT_HELD && i < 2; i++) {
        status = mq_learn_play(&chapter->takes[i], tell, NULL, &parts[i], export->error);
        if (status != MQ_EXIT_HELD && !export->error->message[0]) {
            char *command = mq_learn_command("mqlab", chapter->place, i ? lesson->setting : NULL);
            mq_error_set(export->error,
                         "%s does not go as its text says, so nothing was written; see `%s`",
                         chapter->place.path, command);
            free(command);
        }
    }
    /* A page may be published, and a teacher's folders are nobody's business. */
    struct mq_learn_place shown = {basename(chapter->place.path), chapter->place.number};
    char *command = mq_learn_command("mqlab", shown, lesson->setting);
    mq_course_put_page(&export->site, index, lesson, parts, command, &chapter->page);
    free(command);
    mq_buffer_fini(&parts[0]);
    mq_buffer_fini(&parts[1]);
    return status;
}

static bool save(struct export *export)
{
    bool ok = mq_folder_make(export->folder, 0777, export->error);
    for (size_t i = 0; ok && i < export->count; i++) {
        ok = mq_report_save(&export->chapters[i].page, export->folder,
                            export->site.entries.items[i].file, export->error);
    }
    struct mq_buffer index = {0};
    mq_course_put_index(&export->site, &index);
    ok = ok && mq_report_save(&index, export->folder, "index.html", export->error);
    mq_buffer_fini(&index);
    return ok;
}

int mq_learn_export(const mq_names *course, char **typed, size_t typed_count, const char *folder,
                    struct mq_error *error)
{
    struct export export = {
        .folder = folder, .count = typed_count ? typed_count : course->count, .error = error};
    export.chapters = mq_alloc(export.count * sizeof *export.chapters);
    int status = prepare(&export, course, typed_count ? typed : course->items) ? MQ_EXIT_HELD
                                                                               : MQ_EXIT_BAD_INPUT;
    for (size_t i = 0; status == MQ_EXIT_HELD && i < export.count; i++) {
        status = compose(&export, i);
    }
    if (status == MQ_EXIT_HELD && !save(&export)) {
        status = MQ_EXIT_INCONCLUSIVE;
    }
    if (status == MQ_EXIT_HELD) {
        printf("Wrote %zu %s. Open %s/index.html\n", export.count,
               export.count == 1 ? "lesson" : "lessons", folder);
    }
    for (struct chapter *chapter = export.chapters; chapter < export.chapters + export.count;
         chapter++) {
        mq_learn_close(&chapter->takes[0]);
        mq_learn_close(&chapter->takes[1]);
        mq_buffer_fini(&chapter->page);
        free(chapter->place.path);
    }
    free(export.chapters);
    MQ_RELEASE(export.site.entries);
    mq_buffer_fini(&export.site.style);
    mq_buffer_fini(&export.site.script);
    return status;
}
