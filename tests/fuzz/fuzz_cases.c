/* An input is a file of conformance cases. It may use the bundled macros, and its first case is
 * played against a broker in memory. */
#include "tests/fuzz/rig.h"
#include "tests/fuzz/target.h"

static const struct mq_suite *bundled(void)
{
    static struct mq_suite suite;
    struct mq_error error;
    MQ_ASSERT(suite.cases.head || mq_suite_load(&suite, "conformance/cases", &error));
    return &suite;
}

static void borrow_macros(struct mq_suite *suite, enum mq_protocol protocol)
{
    MQ_MAP_EACH(struct mq_macro, macro, &bundled()->macros[protocol])
    {
        struct mq_macro *copy =
            mq_map_obtain(&suite->macros[protocol], mq_map_key(&macro->in_map), sizeof *copy);
        if (!copy->steps) {
            copy->defaults = macro->defaults;
            copy->steps = macro->steps;
        }
    }
}

static void run(struct mq_slice input)
{
    struct mq_suite suite = {0};
    struct mq_error error;
    char *path = fuzz_scratch_file("cases.yaml", input);
    bool is_loaded = mq_suite_load(&suite, path, &error);
    const struct mq_case *first = (const struct mq_case *)suite.cases.head;
    if (first) {
        borrow_macros(&suite, first->protocol);
    }
    if (is_loaded && mq_suite_check(&suite, &error) && first) {
        struct rig rig;
        rig_init(&rig);
        MQ_ASSERT(rig_start(&rig));
        rig_play(&rig, &suite, first, first->protocol);
        rig_fini(&rig);
    }
    mq_suite_fini(&suite);
    free(path);
}

static fuzz_use *add_seed;

static void add_each_case(struct mq_slice yaml)
{
    struct mq_document document = {0};
    struct mq_error error;
    struct mq_node *root = mq_document_parse(&document, "cases", yaml, &error);
    struct mq_node *cases = mq_node_get(root, "cases");
    size_t count = cases ? cases->children.count : 0;
    if (!count) {
        add_seed(yaml);
    }
    for (size_t i = 0; i < count; i++) {
        struct mq_buffer text = {0};
        cases->children.count = 1;
        cases->children.items[0] = cases->children.items[i];
        /* The bundled macros are there anyway, so one case in a file is enough to repeat them. */
        mq_node_remove(i ? root : NULL, "macros");
        mq_node_write(root, &text);
        add_seed(mq_buffer_slice(&text));
        mq_buffer_fini(&text);
    }
    mq_document_fini(&document);
}

static void sow(fuzz_use *add)
{
    add_seed = add;
    fuzz_each_file("conformance/cases/{*,*/*}/*.yaml", add_each_case);
}

const struct fuzz_target fuzz_cases = {"cases", run, sow};
