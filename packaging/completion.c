#include "packaging/describe.h"

static void begin_row(struct mq_buffer *script, const struct mq_manual *manual, const char *asked)
{
    mq_buffer_add_text(script, "    '");
    mq_manual_put_name(manual, ' ', script);
    mq_buffer_printf(script, ":%s') echo '", asked);
}

static void put_rows(struct mq_buffer *script, const struct mq_manual *manual)
{
    mq_all_options options;
    mq_manual_options(manual, options);
    begin_row(script, manual, "operands");
    mq_buffer_add_text(script, manual->operands ? manual->operands : "");
    for (const struct mq_manual *const *each = manual->commands; each && *each; each++) {
        mq_buffer_printf(script, "%s%s", each == manual->commands ? "" : "|", (*each)->command);
    }
    mq_buffer_add_text(script, "' ;;\n");

    begin_row(script, manual, "options");
    for (const struct mq_option *option = options; option->name; option++) {
        mq_buffer_printf(script, "%s--%s", option == options ? "" : "|", option->name);
    }
    mq_buffer_add_text(script, "' ;;\n");

    for (const struct mq_option *option = options; option->name; option++) {
        if (option->value) {
            char *asked = mq_format("--%s", option->name);
            begin_row(script, manual, asked);
            mq_buffer_printf(script, "%s' ;;\n", option->value);
            free(asked);
        }
    }
}

void mq_put_completion_table(const mq_manuals *all, struct mq_buffer *script)
{
    mq_buffer_add_text(script, "_mqlab_takes() {\n    case $1:$2 in\n");
    MQ_EACH(manual, *all)
    {
        put_rows(script, *manual);
    }
    mq_buffer_add_text(script, "    esac\n}\n");
}
