#include "reports/gnuplot.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LABEL_BYTES_MAX = 40 };

void mq_plot_begin(struct mq_plot *plot, const char *name, int height)
{
    *plot = (struct mq_plot){.name = name};
    mq_buffer_printf(
        &plot->script,
        "# Run `gnuplot %1$s.gp` in this folder to draw %1$s.svg from %1$s.dat.\n"
        "reset\n"
        "set encoding utf8\n"
        "set terminal svg size 960,%2$d dynamic noenhanced font 'sans-serif,13' name 'plot_%1$s' "
        "background '#ffffff'\n"
        "set output '%1$s.svg'\n"
        "set border 3 linecolor '#98a2b3'\n"
        "set tics nomirror out scale 0.5,0 textcolor '#475467'\n"
        "set grid ytics linetype 1 linewidth 0.7 linecolor '#e4e7ec'\n"
        "set key below left horizontal Left reverse samplen 2 width 1 textcolor '#344054'\n"
        "set lmargin 11\n"
        "set rmargin 4\n"
        "set tmargin 2\n",
        name, height);
}

void mq_plot_put_text(struct mq_buffer *script, const char *text)
{
    size_t size = MQ_MIN(strlen(text), LABEL_BYTES_MAX);
    while ((text[size] & 0xc0) == 0x80) {
        size--;
    }
    mq_buffer_add_byte(script, '\'');
    for (size_t i = 0; i < size; i++) {
        /* gnuplot's SVG driver lets entities through, and its scanner takes a backslash before a
         * quote for an escape when it looks for macros. These look the same and do neither. */
        const char *twin = text[i] == '\''   ? "\u2019"
                           : text[i] == '&'  ? "\uff06"
                           : text[i] == '\\' ? "\u2216"
                                             : NULL;
        if (twin) {
            mq_buffer_add_text(script, twin);
        } else {
            mq_buffer_add_byte(script, (char)((unsigned char)text[i] < ' ' ? ' ' : text[i]));
        }
    }
    mq_buffer_add_text(script, text[size] ? "\u2026'" : "'");
}

const char *mq_plot_colour(size_t colour)
{
    static const char *const colours[] = {"2563eb", "e8710a", "0f9d76", "9333ea",
                                          "d6336c", "0891b2", "7c6f00", "475467"};
    return colours[colour % MQ_COUNT(colours)];
}

void mq_plot_add_series(struct mq_plot *plot, const char *style, size_t colour, const char *title)
{
    mq_buffer_add_text(&plot->data, plot->series_count ? "\n\n" : "");
    mq_buffer_printf(&plot->script, "%s '%s.dat' index %zu %s linecolor '#%s' %s",
                     plot->series_count ? ", \\\n    " : "plot", plot->name, plot->series_count,
                     style, mq_plot_colour(colour), title ? "title " : "notitle");
    if (title) {
        mq_plot_put_text(&plot->script, title);
    }
    plot->series_count++;
}

static bool save(struct mq_plot *plot, const char *folder, struct mq_error *error)
{
    const struct {
        const char *ending;
        const struct mq_buffer *contents;
    } files[] = {{"svg", NULL}, {"gp", &plot->script}, {"dat", &plot->data}};
    bool saved = true;
    mq_buffer_add_byte(&plot->script, '\n');
    for (size_t i = 0; i < MQ_COUNT(files); i++) {
        char *path = mq_format("%s/%s.%s", folder, plot->name, files[i].ending);
        unlink(path);
        saved = saved && (!files[i].contents || !plot->series_count ||
                          mq_buffer_save(files[i].contents, path, error));
        free(path);
    }
    mq_buffer_fini(&plot->script);
    mq_buffer_fini(&plot->data);
    return saved;
}

static bool run_gnuplot(const char *folder, const char *const *names, size_t count,
                        struct mq_error *error)
{
    /* No start-up file is read: the plots must not depend on one, or run one that lies about. */
    MQ_ARRAY(char *) arguments = {0};
    MQ_PUSH(arguments) = mq_format("gnuplot");
    MQ_PUSH(arguments) = mq_format("--default-settings");
    for (size_t i = 0; i < count; i++) {
        MQ_PUSH(arguments) = mq_format("%s.gp", names[i]);
    }
    MQ_PUSH(arguments) = NULL;
    /* In the C locale, which cron and containers give, `set encoding utf8` brings a warning. */
    MQ_ARRAY(char *) environment = {0};
    MQ_PUSH(environment) = "LC_ALL=C.UTF-8";
    for (char **variable = environ; *variable; variable++) {
        if (strncmp(*variable, "LC_ALL=", strlen("LC_ALL=")) != 0) {
            MQ_PUSH(environment) = *variable;
        }
    }
    MQ_PUSH(environment) = NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, folder);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child = 0;
    int failure =
        posix_spawnp(&child, "gnuplot", &actions, NULL, arguments.items, environment.items);
    posix_spawn_file_actions_destroy(&actions);
    MQ_EACH(argument, arguments)
    {
        free(*argument);
    }
    MQ_RELEASE(arguments);
    MQ_RELEASE(environment);
    if (failure) {
        return MQ_FAIL(error, "there are no plots, because gnuplot cannot be run: %s",
                       strerror(failure));
    }
    int status = -1;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status == 0 || MQ_FAIL(error, "some plots are missing, because gnuplot failed");
}

bool mq_plots_finish(struct mq_plot *plots, size_t count, const char *folder,
                     struct mq_error *error)
{
    MQ_ARRAY(const char *) names = {0};
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        if (plots[i].series_count) {
            MQ_PUSH(names) = plots[i].name;
        }
        ok = save(&plots[i], folder, error) && ok;
    }
    ok = ok && (!names.count || run_gnuplot(folder, names.items, names.count, error));
    MQ_RELEASE(names);
    return ok;
}
