/* mqlab learn */
#include "cli/learn.h"

#include <errno.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/learn_dialogue.h"

struct session {
    mq_names course;
    struct mq_learn_place place;
    struct mq_learn_take takes[2]; /* as it is written, and with its change */
    struct mq_learn_take own;      /* with the learner's options */
    const char *answer, *export_folder;
    struct mq_learner learner;
    struct mq_screen screen;
    struct mq_error error;
};

static void put_command(struct session *session, struct mq_learn_place place, const char *setting)
{
    char *command = mq_learn_command(program_invocation_name, place, setting);
    mq_screen_put_command(&session->screen, command);
    free(command);
}

static void say(struct session *session, const char *sentence)
{
    mq_buffer_add_byte(&session->screen.text, '\n');
    mq_screen_put(&session->screen, MQ_TONE_PLAIN, "", "%s", sentence);
}

/* "  3  Topics" */
static bool put_entry(struct session *session, size_t number, bool names_it)
{
    struct mq_learn_take take = {0};
    const char *path = session->course.items[number - 1];
    bool ok = mq_learn_open(&take, path, &session->error);
    if (ok && names_it) {
        char *lead = mq_format("%4zu  %-*.*s", number, session->screen.width < 60 ? 0 : 22,
                               session->screen.width < 60 ? 0 : (int)mq_learn_name(path).size,
                               mq_learn_name(path).data);
        mq_screen_put(&session->screen, MQ_TONE_PLAIN, lead, "%s", take.lesson.title);
        free(lead);
    } else if (ok) {
        mq_screen_put(&session->screen, MQ_TONE_STRONG, "", "Next is lesson %zu: %s", number,
                      take.lesson.title);
    }
    mq_learn_close(&take);
    return ok;
}

static int list(struct session *session)
{
    mq_screen_put_heading(&session->screen, "Messaging, by experiment");
    mq_screen_put(&session->screen, MQ_TONE_PLAIN, "",
                  "Each lesson sets a scene, asks you to predict, and shows what a real broker "
                  "did. They take a few minutes each, and the first assumes nothing.");
    mq_buffer_add_byte(&session->screen.text, '\n');
    for (size_t number = 1; number <= session->course.count; number++) {
        if (!put_entry(session, number, true)) {
            return MQ_EXIT_INCONCLUSIVE;
        }
    }
    say(session, "Choose a lesson by its number or name. To start with the first, run:");
    put_command(session, (struct mq_learn_place){.number = 1}, NULL);
    return MQ_EXIT_HELD;
}

static void tell(void *context, const struct mq_lesson *lesson, const struct mq_result *result,
                 struct mq_buffer *output)
{
    struct session *session = context;
    mq_screen_put_outcome(&session->screen, lesson, result, session->learner);
    mq_buffer_swap(&session->screen.text, output);
}

/* A changed run has a folder of its own, so that the two reports can be compared. */
static int play(struct session *session, struct mq_learn_take *take, const char *folder)
{
    bool is_plain = !take->lesson.is_changed && !session->learner.experiments;
    take->request.folder =
        folder ? folder
               : mq_document_keep(
                     &take->scenario.document,
                     mq_results_folder(take->scenario.name, is_plain ? "lesson" : "changed"));
    mq_dialogue_show(&session->screen);
    return mq_learn_play(take, tell, session, &session->screen.text, &session->error);
}

static void put_report(struct session *session, const struct mq_learn_take *take,
                       const char *sentence)
{
    char *path = mq_format("%s/report.html", take->request.folder);
    mq_screen_put(&session->screen, MQ_TONE_PLAIN, "", "%s", sentence);
    mq_screen_put_command(&session->screen, path);
    free(path);
}

static void introduce(struct session *session)
{
    struct mq_screen *screen = &session->screen;
    struct mq_learner *learner = &session->learner;
    const struct mq_lesson *lesson = &session->own.lesson;
    char *title = session->place.number ? mq_format("Lesson %zu of %zu: %s", session->place.number,
                                                    session->course.count, lesson->title)
                                        : mq_format("%s", lesson->title);
    mq_screen_put_heading(screen, title);
    free(title);
    /* The question was written for the lesson as it stands, and may have no right choice now. */
    bool asks = !lesson->is_changed && (!learner->experiments || learner->has_predicted);
    mq_screen_put_prose(screen, "",
                        asks                   ? lesson->scene
                        : learner->experiments ? "The same scene, with your settings:"
                                               : lesson->invitation);
    mq_screen_put_outline(screen, lesson);
    if (asks) {
        mq_screen_put_question(screen, lesson);
    }
    if (asks && learner->has_predicted) {
        mq_screen_put(screen, MQ_TONE_PLAIN, "", "Your prediction: %c",
                      (int)('a' + learner->prediction));
    } else if (asks) {
        learner->has_predicted = mq_dialogue_predict(screen, lesson, &learner->prediction);
    }
}

static int offer_change(struct session *session, const char *folder)
{
    const struct mq_lesson *lesson = &session->own.lesson;
    mq_screen_put_heading(&session->screen, "Change one thing");
    mq_screen_put_prose(&session->screen, "", lesson->invitation);
    mq_screen_put(&session->screen, MQ_TONE_PLAIN, "",
                  "What do you expect now? This command finds out:");
    put_command(session, session->place, lesson->setting);
    if (!mq_dialogue_offer(&session->screen, "Run it now?")) {
        return MQ_EXIT_HELD;
    }
    mq_screen_put_outline(&session->screen, &session->takes[1].lesson);
    char *inner =
        folder ? mq_document_keep(&session->own.scenario.document, mq_format("%s/changed", folder))
               : NULL;
    return play(session, &session->takes[1], inner);
}

static bool take_leave(struct session *session)
{
    size_t number = session->place.number;
    mq_screen_put_heading(&session->screen, "From here");
    put_report(session, &session->own,
               "To watch the messages move, open this run's report in a web browser:");
    if (session->takes[1].request.folder) {
        put_report(session, &session->takes[1], "The changed run has one too:");
    }
    if (!number || number == session->course.count) {
        say(session, number ? "That was the last lesson. `mqlab new NAME` starts a scenario of "
                              "your own, and this lists the course again:"
                            : "This lists the course:");
        put_command(session, (struct mq_learn_place){0}, NULL);
        return true;
    }
    mq_buffer_add_byte(&session->screen.text, '\n');
    bool ok = put_entry(session, number + 1, false);
    put_command(session, (struct mq_learn_place){.number = number + 1}, NULL);
    return ok;
}

static int teach(struct session *session, const char *typed)
{
    struct mq_learn_take *own = &session->own;
    struct mq_learner *learner = &session->learner;
    struct mq_error *error = &session->error;
    const char *folder = own->request.folder;
    if (!mq_learn_find(&session->course, typed, &session->place, error) ||
        !mq_learn_open_both(session->takes, session->place.path, error) ||
        !mq_learn_open(own, session->place.path, error) ||
        (session->answer && !mq_lesson_choose(&own->lesson, mq_slice_of(session->answer),
                                              &learner->prediction, error))) {
        return MQ_EXIT_BAD_INPUT;
    }
    learner->has_predicted = session->answer;
    learner->experiments =
        own->request.has_seed || own->request.settings.count > own->lesson.is_changed;
    introduce(session);
    int status = play(session, own, folder);
    if (status == MQ_EXIT_HELD && !own->request.has_seed && !own->request.settings.count) {
        status = offer_change(session, folder);
    }
    if (error->message[0]) {
        return status == MQ_EXIT_HELD ? MQ_EXIT_INCONCLUSIVE : status;
    }
    if (!take_leave(session)) {
        return MQ_EXIT_INCONCLUSIVE;
    }
    /* An experiment that turns out otherwise has not failed. */
    return status == MQ_EXIT_FAILED && learner->experiments ? MQ_EXIT_HELD : status;
}

static int dispatch(struct session *session, int count, char **operands, bool has_options)
{
    if (session->export_folder ? has_options || !*session->export_folder
                               : count > 1 || (!count && has_options)) {
        return mq_options_misused(&mq_manual_learn);
    }
    if (!mq_learn_course(&session->course, &session->error)) {
        return MQ_EXIT_INCONCLUSIVE;
    }
    if (session->export_folder) {
        return mq_learn_export(&session->course, operands, (size_t)count, session->export_folder,
                               &session->error);
    }
    return count ? teach(session, operands[0]) : list(session);
}

int mq_command_learn(int count, char **arguments)
{
    struct session session = {.screen = mq_dialogue_screen()};
    struct mq_run_request *request = &session.own.request;
    bool has_options = false;
    int status = -1;
    for (int option; status < 0 && (option = mq_options_next(count, arguments, &mq_manual_learn,
                                                             &request->error)) != -1;) {
        has_options |= option != 'e';
        if (option == 'a') {
            session.answer = optarg;
        } else if (option == 'e') {
            session.export_folder = optarg;
        } else if (!mq_run_read_option(request, option)) {
            status = mq_exit_with(MQ_EXIT_BAD_INPUT, &request->error);
        }
    }
    status =
        status < 0 ? dispatch(&session, count - optind, arguments + optind, has_options) : status;
    mq_dialogue_show(&session.screen);
    if (status != MQ_EXIT_HELD && session.error.message[0]) {
        mq_exit_with(status, &session.error);
    }
    mq_learn_close(&session.own);
    mq_learn_close(&session.takes[0]);
    mq_learn_close(&session.takes[1]);
    free(session.place.path);
    mq_names_free(&session.course);
    return status;
}
