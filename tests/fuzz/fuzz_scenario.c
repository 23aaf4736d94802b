/* An input is YAML, which is read as a scenario with its lesson, as a broker's configuration, as a
 * cost profile and as a broker profile. Nothing is played, and no link is dialled. */
#include "broker/network/plan.h"
#include "scenarios/course/lesson.h"
#include "scenarios/engine/profile.h"
#include "sim/costs.h"
#include "tests/fuzz/target.h"

/* A scenario can name other files, and should find none outside the scratch folder. */
static bool stays_in_folder(const struct mq_document *document)
{
    bool stays = true;
    for (size_t i = 0; i < document->nodes.count; i++) {
        const char *text = document->nodes.items[i]->text;
        stays &= text[0] != '/' && !strstr(text, "../");
    }
    return stays;
}

static void read_scenario(const char *path)
{
    struct mq_scenario scenario;
    struct mq_lesson lesson;
    struct mq_error error;
    if (mq_scenario_load(&scenario, path, NULL, 0, &error) &&
        mq_node_get(scenario.root, "lesson")) {
        mq_lesson_read(&lesson, &scenario, &error);
    }
    mq_scenario_fini(&scenario);
}

static void read_configuration(const struct mq_node *root)
{
    struct mq_settings settings;
    struct mq_network_plan plan = {0};
    struct mq_error error;
    if (mq_settings_read(&settings, root, &error)) {
        mq_network_plan_read(&plan, settings.links, &error);
    }
    mq_network_plan_fini(&plan);
    mq_settings_fini(&settings);
}

static void read_profiles(const char *path)
{
    struct mq_costs costs;
    struct mq_broker_profiles profiles = {0};
    struct mq_error error;
    mq_costs_init(&costs);
    mq_costs_load(&costs, path, &error);
    mq_broker_profiles_add(&profiles, path, &error);
    mq_broker_profiles_fini(&profiles);
}

static void run(struct mq_slice input)
{
    struct mq_document document = {0};
    struct mq_error error;
    const struct mq_node *root = mq_document_parse(&document, "input", input, &error);
    if (root && stays_in_folder(&document)) {
        char *path = fuzz_scratch_file("input.yaml", input);
        read_scenario(path);
        read_configuration(root);
        /* Each reading parses the file again, so these are spared what is plainly a scenario. */
        if (!mq_node_get(root, "clients")) {
            read_profiles(path);
        }
        free(path);
    }
    mq_document_fini(&document);
}

static void sow(fuzz_use *add)
{
    fuzz_each_file("{scenarios,scenarios/*,tests/regressions}/*.yaml", add);
    fuzz_each_block("docs/*.md", "yaml", add);
    struct mq_costs costs;
    struct mq_buffer yaml = {0};
    mq_costs_init(&costs);
    mq_costs_write(&costs, &yaml);
    add(mq_buffer_slice(&yaml));
    mq_buffer_fini(&yaml);
}

const struct fuzz_target fuzz_scenario = {"scenario", run, sow};
