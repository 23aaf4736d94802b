#include "reports/json_text.h"

json_t *mq_json_text(const char *text)
{
    char *copy = mq_format("%s", text);
    mq_text_make_printable(copy);
    json_t *string = json_string(copy);
    free(copy);
    return string;
}

void mq_json_put(json_t *value, struct mq_buffer *output)
{
    char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    MQ_ASSERT(text);
    mq_buffer_printf(output, "%s\n", text);
    free(text);
    json_decref(value);
}
