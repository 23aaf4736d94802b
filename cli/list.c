/* mqlab list */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/installation.h"
#include "scenarios/engine/scenario.h"

static bool print_scenario(const char *name, struct mq_error *error)
{
    char *relative = mq_format("share/scenarios/%s.yaml", name);
    char *path = mq_installation_path(relative);
    struct mq_scenario scenario;
    bool loaded = mq_scenario_load(&scenario, path, NULL, 0, error);
    if (loaded) {
        printf("%-19s%s\n", name, scenario.about);
    }
    mq_scenario_fini(&scenario);
    free(path);
    free(relative);
    return loaded;
}

int mq_command_list(int count, char **arguments)
{
    int status = mq_options_plain(count, arguments, &mq_manual_list, 0);
    if (status >= 0) {
        return status;
    }
    struct mq_error error;
    mq_names names = mq_bundled_scenarios();
    bool ok = names.count ||
              MQ_FAIL(&error, "the bundled scenarios are missing from `share`, beside the program");
    MQ_EACH(name, names)
    {
        ok = ok && print_scenario(*name, &error);
    }
    mq_names_free(&names);
    return ok ? MQ_EXIT_HELD : mq_exit_with(MQ_EXIT_INCONCLUSIVE, &error);
}
