#include "reports/comparison.h"
#include "reports/reports.h"

enum { ROWS_MAX = 40, LABEL_WIDTH = 36, CELL_WIDTH = 14 };

static int width_of(const struct mq_entrant *entrant)
{
    return MQ_MAX(CELL_WIDTH, (int)strlen(entrant->name) + 2);
}

static void put_row(const struct mq_comparison *comparison, const struct mq_comparison_row *row,
                    struct mq_buffer *output)
{
    struct mq_slice label = mq_map_key(&row->in_map);
    mq_buffer_add_text(output, "  ");
    if (label.size > LABEL_WIDTH) {
        mq_buffer_printf(output, "%s\n  ", label.data);
    }
    mq_terminal_put_cell(output, -LABEL_WIDTH, label.size > LABEL_WIDTH ? "" : label.data);
    for (size_t i = 0; i < comparison->count; i++) {
        const char *text = row->cells[i].text ? row->cells[i].text : "-";
        mq_terminal_put_cell(output, width_of(&comparison->entrants[i]),
                             strcmp(text, "fail") == 0 ? "FAIL" : text);
    }
    mq_buffer_add_byte(output, '\n');
}

static void put_section(const struct mq_comparison *comparison,
                        const struct mq_comparison_section *section, struct mq_buffer *output)
{
    size_t count = 0;
    MQ_MAP_EACH(struct mq_comparison_row, row, &section->rows)
    {
        if (!mq_comparison_shows(comparison, row) || count++ >= ROWS_MAX) {
            continue;
        }
        if (count == 1) {
            mq_buffer_printf(output, "\n%-*s", LABEL_WIDTH + 2, mq_map_key(&section->in_map).data);
            for (size_t i = 0; i < comparison->count; i++) {
                mq_terminal_put_cell(output, width_of(&comparison->entrants[i]),
                                     comparison->entrants[i].name);
            }
            mq_buffer_add_byte(output, '\n');
        }
        put_row(comparison, row, output);
    }
    if (count > ROWS_MAX) {
        mq_buffer_printf(output, "  and %zu more in the report\n", count - ROWS_MAX);
    }
}

void mq_comparison_terminal(const struct mq_comparison *comparison, struct mq_buffer *output)
{
    mq_buffer_printf(output, "%s on %zu targets\n", comparison->subject, comparison->count);
    MQ_MAP_EACH(struct mq_comparison_section, section, &comparison->sections)
    {
        put_section(comparison, section, output);
    }
    mq_buffer_add_byte(output, '\n');
    for (const struct mq_entrant *entrant = comparison->entrants;
         entrant < comparison->entrants + comparison->count; entrant++) {
        mq_buffer_printf(output, "%s  %s: %s\n", mq_terminal_verdict(entrant->verdict),
                         entrant->name, entrant->headline);
    }
}
