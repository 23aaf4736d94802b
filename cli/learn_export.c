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

struct book {
    const char *folder;
    struct chapter *chapters;
    size_t count;
    struct mq_course_site site;
    struct mq_error *error;
};

static bool may_write(const struct book *book, const char *name)
{
    char *path = mq_format("%s/%s", book->folder, name);
    struct mq_buffer old = {0};
    bool is_free = access(path, F_OK) != 0 ||
                   (mq_buffer_load(&old, path, 1 << 30, book->error) &&
                    memmem(mq_buffer_text(&old), old.size, MQ_COURSE_MARK, strlen(MQ_COURSE_MARK)));
    if (!is_free) {
        mq_error_set(book->error,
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

static bool prepare(struct book *book, const mq_names *course, char **typed)
{
    char *assets = mq_installation_path("share/assets");
    bool ok =
        mq_course_load_assets(&book->site, assets, book->error) && may_write(book, "index.html");
    free(assets);
    for (size_t i = 0; ok && i < book->count; i++) {
        struct chapter *chapter = &book->chapters[i];
        struct mq_learn_take *take = &chapter->takes[0];
        ok = mq_learn_find(course, typed[i], &chapter->place, book->error) &&
             mq_learn_open_both(chapter->takes, chapter->place.path, book->error);
        if (ok) {
            char *name =
                mq_document_keep(&take->scenario.document, page_name(i, chapter->place.path));
            MQ_PUSH(book->site.entries) =
                (struct mq_course_entry){take->lesson.title, take->scenario.about, name};
            ok = may_write(book, name);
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

static int compose(struct book *book, size_t index)
{
    struct chapter *chapter = &book->chapters[index];
    const struct mq_lesson *lesson = &chapter->takes[0].lesson;
    struct mq_buffer parts[2] = {0};
    int status = MQ_EXIT_HELD;
    for (size_t i = 0; status == MQ_EXIT_HELD && i < 2; i++) {
        status = mq_learn_play(&chapter->takes[i], tell, NULL, &parts[i], book->error);
        if (status != MQ_EXIT_HELD && !book->error->message[0]) {
            char *command = mq_learn_command("mqlab", chapter->place, i ? lesson->setting : NULL);
            mq_error_set(book->error,
                         "%s does not go as its text says, so nothing was written; see `%s`",
                         chapter->place.path, command);
            free(command);
        }
    }
    /* A page may be published, and a teacher's folders are nobody's business. */
    struct mq_learn_place shown = {basename(chapter->place.path), chapter->place.number};
    char *command = mq_learn_command("mqlab", shown, lesson->setting);
    mq_course_put_page(&book->site, index, lesson, parts, command, &chapter->page);
    free(command);
    mq_buffer_fini(&parts[0]);
    mq_buffer_fini(&parts[1]);
    return status;
}

static bool save(struct book *book)
{
    bool ok = mq_folder_make(book->folder, 0777, book->error);
    for (size_t i = 0; ok && i < book->count; i++) {
        ok = mq_report_save(&book->chapters[i].page, book->folder, book->site.entries.items[i].file,
                            book->error);
    }
    struct mq_buffer index = {0};
    mq_course_put_index(&book->site, &index);
    ok = ok && mq_report_save(&index, book->folder, "index.html", book->error);
    mq_buffer_fini(&index);
    return ok;
}

int mq_learn_export(const mq_names *course, char **typed, size_t typed_count, const char *folder,
                    struct mq_error *error)
{
    struct book book = {
        .folder = folder, .count = typed_count ? typed_count : course->count, .error = error};
    book.chapters = mq_alloc(book.count * sizeof *book.chapters);
    int status = prepare(&book, course, typed_count ? typed : course->items) ? MQ_EXIT_HELD
                                                                             : MQ_EXIT_BAD_INPUT;
    for (size_t i = 0; status == MQ_EXIT_HELD && i < book.count; i++) {
        status = compose(&book, i);
    }
    if (status == MQ_EXIT_HELD && !save(&book)) {
        status = MQ_EXIT_INCONCLUSIVE;
    }
    if (status == MQ_EXIT_HELD) {
        printf("Wrote %zu %s. Open %s/index.html\n", book.count,
               book.count == 1 ? "lesson" : "lessons", folder);
    }
    for (struct chapter *chapter = book.chapters; chapter < book.chapters + book.count; chapter++) {
        mq_learn_close(&chapter->takes[0]);
        mq_learn_close(&chapter->takes[1]);
        mq_buffer_fini(&chapter->page);
        free(chapter->place.path);
    }
    free(book.chapters);
    MQ_RELEASE(book.site.entries);
    mq_buffer_fini(&book.site.style);
    mq_buffer_fini(&book.site.script);
    return status;
}
