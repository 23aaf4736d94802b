#include "cli/manual.h"

enum { WIDTH = 80, OPTION_TEXT_COLUMN = 24, COMMAND_TEXT_COLUMN = 13, FORM_COLUMN = 11 };

void mq_manual_options(const struct mq_manual *manual, mq_all_options options)
{
    for (const struct mq_option *own = manual->options; own->name; own++) {
        *options++ = *own;
    }
    options[0] = (struct mq_option){"help", NULL, 'h', "prints this help"};
    options[1] = (struct mq_option){"version", NULL, 'V', "prints the version"};
    options[2] = (struct mq_option){0};
}

void mq_manual_put_name(const struct mq_manual *manual, char separator, struct mq_buffer *output)
{
    mq_buffer_add_text(output, manual->program);
    if (manual->command) {
        mq_buffer_printf(output, "%c%s", separator, manual->command);
    }
}

static size_t column_of(const struct mq_buffer *output)
{
    struct mq_slice text = mq_buffer_slice(output);
    const char *newline = memrchr(text.data, '\n', text.size);
    return text.size - (newline ? (size_t)(newline + 1 - text.data) : 0);
}

/* Ends the line with the text, no word of which stands left of the margin. */
static void put_wrapped(struct mq_buffer *output, size_t margin, struct mq_slice text)
{
    while (text.data) {
        struct mq_slice word = mq_slice_split(&text, ' ');
        size_t column = column_of(output);
        size_t start = column ? MQ_MAX(column + 1, margin) : margin;
        if (start > margin && start + word.size > WIDTH) {
            mq_buffer_add_byte(output, '\n');
            column = 0;
            start = margin;
        }
        mq_buffer_printf(output, "%*s%.*s", (int)(start - column), "", MQ_SHOW(word));
    }
    mq_buffer_add_byte(output, '\n');
}

void mq_manual_put_usage(const struct mq_manual *manual, struct mq_buffer *output)
{
    for (const char *const *form = manual->forms; *form; form++) {
        mq_buffer_add_text(output, form == manual->forms ? "Usage: " : "       ");
        mq_manual_put_name(manual, ' ', output);
        put_wrapped(output, FORM_COLUMN, mq_slice_of(**form ? *form : NULL));
    }
}

static void put_options(const struct mq_manual *manual, struct mq_buffer *output)
{
    mq_all_options options;
    mq_manual_options(manual, options);
    mq_buffer_add_text(output, "\nOptions:\n");
    for (const struct mq_option *option = options; option->name; option++) {
        mq_buffer_printf(output, "  --%s", option->name);
        if (option->value) {
            mq_buffer_printf(output, " %s", option->value);
        }
        if (column_of(output) + 2 > OPTION_TEXT_COLUMN) {
            mq_buffer_add_byte(output, '\n');
        }
        put_wrapped(output, OPTION_TEXT_COLUMN, mq_slice_of(option->text));
    }
}

void mq_manual_put_help(const struct mq_manual *manual, struct mq_buffer *output)
{
    mq_manual_put_usage(manual, output);
    for (struct mq_slice about = mq_slice_of(manual->about); about.data;) {
        mq_buffer_add_byte(output, '\n');
        put_wrapped(output, 0, mq_slice_split(&about, '\n'));
    }
    if (manual->commands) {
        mq_buffer_add_text(output, "\nCommands:\n");
        for (const struct mq_manual *const *each = manual->commands; *each; each++) {
            mq_buffer_printf(output, "  %s", (*each)->command);
            put_wrapped(output, COMMAND_TEXT_COLUMN, mq_slice_of((*each)->purpose));
        }
    }
    put_options(manual, output);
    mq_buffer_add_text(output, "\nExamples:\n");
    for (const struct mq_example *example = manual->examples; example->command; example++) {
        mq_buffer_printf(output, "  # %s\n  %s\n", example->purpose, example->command);
    }
    mq_buffer_add_text(output, "\nExit status:");
    put_wrapped(output, 0, mq_slice_of(manual->statuses));
}
