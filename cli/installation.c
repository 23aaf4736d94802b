#include "cli/installation.h"

#include <dirent.h>
#include <libgen.h>
#include <sys/stat.h>
#include <uv.h>

#include "broker/base/suggest.h"

char *mq_installation_path(const char *relative)
{
    char program[PATH_MAX] = "";
    uv_exepath(program, &(size_t){sizeof program});
    return mq_format("%s/%s", dirname(program), relative);
}

mq_names mq_bundled_names(const char *relative)
{
    mq_names names = {0};
    char *folder = mq_installation_path(relative);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *ending = strrchr(entries[i]->d_name, '.');
        if (ending && strcmp(ending, ".yaml") == 0) {
            MQ_PUSH(names) = mq_slice_copy(
                (struct mq_slice){entries[i]->d_name, (size_t)(ending - entries[i]->d_name)});
        }
        free(entries[i]);
    }
    free(entries);
    free(folder);
    return names;
}

mq_names mq_bundled_scenarios(void)
{
    return mq_bundled_names("share/scenarios");
}

void mq_names_free(mq_names *names)
{
    MQ_EACH(name, *names)
    {
        free(*name);
    }
    MQ_RELEASE(*names);
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

bool mq_is_same_file(const char *one, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static void fail_unknown(const char *name, struct mq_error *error)
{
    if (strpbrk(name, "/.")) {
        mq_error_set(error, "there is no file %s", name);
        return;
    }
    struct mq_suggest suggest = {.typed = mq_slice_of(name)};
    mq_names names = mq_bundled_scenarios();
    MQ_EACH(bundled, names)
    {
        mq_suggest_offer(&suggest, *bundled);
    }
    mq_suggest_fail(&suggest, "scenario", error);
    mq_names_free(&names);
}

char *mq_find_scenario(const char *name, struct mq_error *error)
{
    if (is_file(name)) {
        return mq_format("%s", name);
    }
    char *own = mq_format("%s.yaml", name);
    char *relative = mq_format("share/scenarios/%s", own);
    char *bundled = mq_installation_path(relative);
    char *found = NULL;
    if (is_file(own) && is_file(bundled) && !mq_is_same_file(own, bundled)) {
        mq_error_set(error, "'%s' could be your %s or the bundled %s; give one of those paths",
                     name, own, bundled);
    } else if (is_file(own) || is_file(bundled)) {
        found = mq_format("%s", is_file(bundled) ? bundled : own);
    } else {
        fail_unknown(name, error);
    }
    free(own);
    free(relative);
    free(bundled);
    return found;
}
