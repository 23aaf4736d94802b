/* Finding, loading and playing lessons. */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "broker/base/suggest.h"
#include "cli/forks.h"
#include "cli/interrupt.h"
#include "cli/learn.h"
#include "cli/options.h"
#include "scenarios/engine/target.h"

#define FOLDER "share/scenarios/lessons"

bool mq_learn_course(mq_names *course, struct mq_error *error)
{
    char *folder = mq_installation_path(FOLDER);
    *course = mq_bundled_names(FOLDER);
    MQ_EACH(name, *course)
    {
        char *path = mq_format("%s/%s.yaml", folder, *name);
        free(*name);
        *name = path;
    }
    free(folder);
    return course->count ||
           MQ_FAIL(error, "the lessons are missing from `share`, beside the program");
}

struct mq_slice mq_learn_name(const char *path)
{
    const char *name = basename(path);
    size_t digits = strspn(name, "0123456789");
    name += digits && name[digits] == '-' ? digits + 1 : 0;
    return (struct mq_slice){name, strcspn(name, ".")};
}

/* Of the lesson that the words mean, or 0. */
static size_t find_number(const mq_names *course, const char *typed, struct mq_error *error)
{
    uint64_t number = 0;
    if (mq_slice_to_number(mq_slice_of(typed), &number)) {
        mq_error_set(error, "there is no lesson %s; they go from 1 to %zu", typed, course->count);
        return number <= course->count ? number : 0;
    }
    struct mq_suggest suggest = {.typed = mq_learn_name(typed)};
    char *wanted = mq_slice_copy(suggest.typed);
    struct mq_buffer partial = {0};
    size_t partial_count = 0;
    for (size_t i = 0; i < course->count; i++) {
        char *name = mq_slice_copy(mq_learn_name(course->items[i]));
        bool is_exact = strcasecmp(name, wanted) == 0;
        if (strlen(wanted) >= 3 && strcasestr(name, wanted)) {
            mq_buffer_printf(&partial, "%s%s", partial.size ? ", " : "", name);
            partial_count = is_exact ? 1 : partial_count + 1;
            number = i + 1;
        }
        mq_suggest_offer(&suggest, name);
        free(name);
        if (is_exact) {
            break;
        }
    }
    if (partial_count) {
        mq_error_set(error, "'%s' could be any of these lessons: %s", typed,
                     mq_buffer_text(&partial));
    } else {
        mq_suggest_fail(&suggest, "lesson", error);
    }
    mq_buffer_fini(&partial);
    free(wanted);
    return partial_count == 1 ? number : 0;
}

bool mq_learn_find(const mq_names *course, const char *typed, struct mq_learn_place *place,
                   struct mq_error *error)
{
    struct stat file;
    *place = (struct mq_learn_place){0};
    if (stat(typed, &file) == 0 && !S_ISDIR(file.st_mode)) {
        for (size_t i = 0; i < course->count; i++) {
            place->number = mq_is_same_file(typed, course->items[i]) ? i + 1 : place->number;
        }
        place->path = mq_format("%s", typed);
        return true;
    }
    if (strpbrk(typed, "/.")) {
        return MQ_FAIL(error, "there is no file %s", typed);
    }
    struct mq_error unknown;
    place->number = find_number(course, typed, &unknown);
    /* As in `mqlab run`, a file's ending may be left off. */
    place->path = place->number ? mq_format("%s", course->items[place->number - 1])
                                : mq_format("%s.yaml", typed);
    if (!place->number && access(place->path, F_OK) != 0) {
        free(place->path);
        place->path = NULL;
        *error = unknown;
    }
    return place->path;
}

char *mq_learn_command(const char *program, struct mq_learn_place place, const char *setting)
{
    struct mq_buffer command = {0};
    mq_put_shell_word(&command, program);
    mq_buffer_add_text(&command, " learn");
    if (place.number) {
        mq_buffer_printf(&command, " %zu", place.number);
    } else if (place.path) {
        mq_put_shell_word(&command, place.path);
    }
    if (setting) {
        mq_buffer_add_text(&command, " --set");
        mq_put_shell_word(&command, setting);
    }
    char *text = mq_slice_copy(mq_slice_from(mq_buffer_slice(&command), 1));
    mq_buffer_fini(&command);
    return text;
}

bool mq_learn_open(struct mq_learn_take *take, const char *path, struct mq_error *error)
{
    take->request.scenario_name = path;
    if (!mq_run_load(&take->request, &take->scenario)) {
        *error = take->request.error;
        return false;
    }
    return mq_lesson_read(&take->lesson, &take->scenario, error);
}

bool mq_learn_open_both(struct mq_learn_take takes[2], const char *path, struct mq_error *error)
{
    const struct mq_lesson *lesson = &takes[0].lesson;
    if (!mq_learn_open(&takes[0], path, error)) {
        return false;
    }
    MQ_PUSH(takes[1].request.settings) = lesson->setting;
    if (!mq_learn_open(&takes[1], path, error)) {
        /* What is wrong with the setting itself is blamed on an option that nobody typed. */
        return mq_slice_starts(mq_slice_of(error->message), MQ_SLICE("--set")) &&
               MQ_NODE_FAIL(lesson->setting_node, error, "%s", error->message);
    }
    return (!lesson->is_changed && takes[1].lesson.is_changed) ||
           MQ_NODE_FAIL(lesson->setting_node, error,
                        "set must give its param another value, and not a list or a map");
}

void mq_learn_close(struct mq_learn_take *take)
{
    mq_scenario_fini(&take->scenario);
    MQ_RELEASE(take->request.settings);
}

struct playing {
    struct mq_learn_take *take;
    mq_learn_teller *tell;
    void *context;
    char channel[32]; /* the path of a file in memory, which takes what is told */
};

struct ending {
    int status;
    struct mq_error error;
};

static void on_result(void *context, const struct mq_result *result)
{
    struct playing *playing = context;
    struct mq_buffer told = {0};
    playing->tell(playing->context, &playing->take->lesson, result, &told);
    mq_buffer_save(&told, playing->channel, &playing->take->request.error);
    mq_buffer_fini(&told);
}

static void play(void *context, size_t index, void *outcome)
{
    (void)index;
    struct playing *playing = context;
    struct mq_run_request *request = &playing->take->request;
    struct ending *ending = outcome;
    request->on_result = on_result;
    request->context = playing;
    ending->status = mq_run_play(request, &playing->take->scenario);
    ending->error = request->error;
}

int mq_learn_play(struct mq_learn_take *take, mq_learn_teller *tell, void *context,
                  struct mq_buffer *output, struct mq_error *error)
{
    struct playing playing = {take, tell, context, ""};
    struct ending ending = {0};
    struct mq_forks forks = {.count = 1,
                             .jobs = 1,
                             .work = play,
                             .context = &playing,
                             .outcomes = &ending,
                             .outcome_bytes = sizeof ending};
    int channel = memfd_create("lesson", MFD_CLOEXEC);
    if (channel < 0) {
        mq_error_set(error, "cannot set up the run: %s", strerror(errno));
        return MQ_EXIT_INCONCLUSIVE;
    }
    snprintf(playing.channel, sizeof playing.channel, "/proc/self/fd/%d", channel);
    bool ok =
        mq_forks_run(&forks, error) && mq_buffer_load(output, playing.channel, 1 << 30, error);
    close(channel);
    if (ok) {
        *error = ending.error;
    }
    if (mq_interrupted) {
        ok = MQ_FAIL(error, MQ_INTERRUPTED);
    }
    return ok ? ending.status : MQ_EXIT_INCONCLUSIVE;
}
