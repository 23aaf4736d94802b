/* Prints what an installation needs of the manuals: describe pages | PAGE | completion */
#include <stdio.h>

#include "packaging/describe.h"

int main(int count, char **arguments)
{
    mq_manuals all = {0};
    MQ_PUSH(all) = &mq_manual_mqlab;
    for (const struct mq_manual *const *each = mq_manual_mqlab.commands; *each; each++) {
        MQ_PUSH(all) = *each;
    }
    MQ_PUSH(all) = &mq_manual_mqlabd;

    const char *wanted = count == 2 ? arguments[1] : "";
    struct mq_buffer output = {0};
    if (strcmp(wanted, "completion") == 0) {
        mq_put_completion_table(&all, &output);
    }
    MQ_EACH(manual, all)
    {
        struct mq_buffer page = {0};
        mq_manual_put_name(*manual, '-', &page);
        if (strcmp(wanted, "pages") == 0) {
            mq_buffer_printf(&output, "%s\n", mq_buffer_text(&page));
        } else if (strcmp(wanted, mq_buffer_text(&page)) == 0) {
            mq_put_man_page(*manual, &all, &output);
        }
        mq_buffer_fini(&page);
    }
    bool printed =
        output.size && fputs(mq_buffer_text(&output), stdout) >= 0 && fflush(stdout) == 0;
    mq_buffer_fini(&output);
    MQ_RELEASE(all);
    return printed ? 0 : 1;
}
