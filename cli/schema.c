/* mqlab schema */
#include "scenarios/schema/schema.h"

#include <stdio.h>

#include "broker/base/suggest.h"
#include "cli/commands.h"
#include "reports/json_text.h"

int mq_command_schema(int count, char **arguments)
{
    static const char *const kinds[] = {"scenario", "lesson", NULL};
    struct mq_error error;
    if (mq_options_next(count, arguments, &mq_manual_schema, &error) != -1) {
        return mq_exit_with(MQ_EXIT_BAD_INPUT, &error);
    }
    if (count - optind > 1) {
        return mq_options_misused(&mq_manual_schema);
    }
    int kind = optind < count ? mq_suggest_choose(kinds, arguments[optind], "schema", &error) : 0;
    if (kind < 0) {
        return mq_exit_with(MQ_EXIT_BAD_INPUT, &error);
    }
    struct mq_buffer text = {0};
    mq_json_put(mq_schema_new(kind == 1), &text);
    fputs(mq_buffer_text(&text), stdout);
    mq_buffer_fini(&text);
    return MQ_EXIT_HELD;
}
