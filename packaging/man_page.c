#include "packaging/describe.h"

/* Ends the line with the text. What stands in backquotes is bold. */
static void put_line(struct mq_buffer *page, const char *text)
{
    bool is_bold = false;
    mq_buffer_add_text(page, "\\&");
    for (; *text; text++) {
        if (*text == '`') {
            is_bold = !is_bold;
            mq_buffer_add_text(page, is_bold ? "\\fB" : "\\fR");
        } else if (*text == '\n') {
            mq_buffer_add_text(page, "\n.PP\n\\&");
        } else if (*text == '\'') {
            mq_buffer_add_text(page, "\\(aq");
        } else {
            mq_buffer_printf(page, *text == '-' || *text == '\\' ? "\\%c" : "%c", *text);
        }
    }
    mq_buffer_add_byte(page, '\n');
}

static void put_reference(struct mq_buffer *page, const struct mq_manual *manual, const char *after)
{
    mq_buffer_add_text(page, ".BR ");
    mq_manual_put_name(manual, '-', page);
    mq_buffer_printf(page, " (1)%s\n", after);
}

static void put_head(struct mq_buffer *page, const struct mq_manual *manual)
{
    mq_buffer_add_text(page, ".TH ");
    mq_manual_put_name(manual, '-', page);
    mq_buffer_add_text(page, " 1 \"\" \"mqlab " MQ_VERSION "\" \"User Commands\"\n");
    mq_buffer_add_text(page, ".nh\n.ad l\n.SH NAME\n");
    mq_manual_put_name(manual, '-', page);
    mq_buffer_printf(page, " \\- %s\n.SH SYNOPSIS\n", manual->purpose);
    for (const char *const *form = manual->forms; *form; form++) {
        mq_buffer_add_text(page, ".B ");
        mq_manual_put_name(manual, ' ', page);
        mq_buffer_add_byte(page, '\n');
        put_line(page, *form);
        mq_buffer_add_text(page, ".br\n");
    }
}

static void put_options(struct mq_buffer *page, const struct mq_manual *manual)
{
    mq_all_options options;
    mq_manual_options(manual, options);
    mq_buffer_add_text(page, ".SH OPTIONS\n");
    for (const struct mq_option *option = options; option->name; option++) {
        char *tag = mq_format("`--%s` %s", option->name, option->value ? option->value : "");
        mq_buffer_add_text(page, ".TP\n");
        put_line(page, tag);
        put_line(page, option->text);
        free(tag);
    }
}

void mq_put_man_page(const struct mq_manual *manual, const mq_manuals *all, struct mq_buffer *page)
{
    put_head(page, manual);
    mq_buffer_add_text(page, ".SH DESCRIPTION\n");
    put_line(page, manual->about);
    if (manual->commands) {
        mq_buffer_add_text(page, ".SH COMMANDS\n");
        for (const struct mq_manual *const *each = manual->commands; *each; each++) {
            mq_buffer_add_text(page, ".TP\n");
            put_reference(page, *each, "");
            put_line(page, (*each)->purpose);
        }
    }
    put_options(page, manual);
    mq_buffer_add_text(page, ".SH EXIT STATUS\n");
    put_line(page, manual->statuses);
    mq_buffer_add_text(page, ".SH EXAMPLES\n");
    for (const struct mq_example *example = manual->examples; example->command; example++) {
        mq_buffer_add_text(page, ".TP\n");
        put_line(page, example->purpose);
        mq_buffer_add_text(page, ".EX\n");
        put_line(page, example->command);
        mq_buffer_add_text(page, ".EE\n");
    }
    mq_buffer_add_text(page, ".SH SEE ALSO\n");
    MQ_EACH(other, *all)
    {
        if (*other != manual && !(*other)->command) {
            put_reference(page, *other, ",");
        }
    }
    put_line(page, "and the manual in share/doc/mqlab, under the installation's prefix.");
}
