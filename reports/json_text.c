#include "reports/json_text.h"

void mq_json_put(json_t *value, struct mq_buffer *output)
{
    char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    MQ_ASSERT(text);
    mq_buffer_printf(output, "%s\n", text);
    free(text);
    json_decref(value);
}
