#include "scenarios/replay/table.h"

#include <csv.h>
#include <iconv.h>
#include <strings.h>
#include <sys/stat.h>

enum { FILE_BYTES_MAX = 1 << 30, COLUMNS_MAX = 16384 /* as in a spreadsheet */ };

struct walk {
    bool (*visit)(void *context, const struct mq_table_row *row);
    void *context;
    bool stopped, is_too_wide;
    size_t line; /* on which the row began; 0 between rows */
    size_t cell_count, filled_count;
    struct mq_buffer cells; /* each ends with a NUL */
    MQ_ARRAY(const char *) starts;
};

void mq_table_locate(const struct mq_table *table, size_t line, struct mq_error *error)
{
    mq_error_set(error, "%s:%zu: %s", table->path, line, error->message);
    mq_text_make_printable(error->message);
}

static bool decode_utf16(struct mq_table *table, struct mq_error *error)
{
    struct mq_buffer decoded = {0};
    char *from = table->text.data;
    size_t left = table->text.size;
    size_t room = left / 2 * 3;
    char *to = mq_buffer_extend(&decoded, room);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool ok = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    decoded.size -= room;
    mq_buffer_swap(&table->text, &decoded);
    mq_buffer_fini(&decoded);
    return ok || MQ_FAIL(error, "%s starts as UTF-16, but is damaged or cut short", table->path);
}

bool mq_table_load(struct mq_table *table, const char *path, struct mq_error *error)
{
    *table = (struct mq_table){.path = path};
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > FILE_BYTES_MAX) {
        return MQ_FAIL(error, "%s is larger than the limit of 1 GiB; sum its rows by interval",
                       path);
    }
    if (!mq_buffer_load(&table->text, path, FILE_BYTES_MAX, error)) {
        return false;
    }
    struct mq_slice text = mq_buffer_slice(&table->text);
    if (mq_slice_starts(text, MQ_SLICE("\xef\xbb\xbf"))) {
        mq_buffer_consume(&table->text, 3);
    } else if ((mq_slice_starts(text, MQ_SLICE("\xff\xfe")) ||
                mq_slice_starts(text, MQ_SLICE("\xfe\xff"))) &&
               !decode_utf16(table, error)) {
        return false;
    }
    const char *start = mq_buffer_text(&table->text);
    if (strlen(start) < table->text.size) {
        return MQ_FAIL(error,
                       "%s is not text: perhaps a workbook, an archive, or UTF-16 without its "
                       "byte-order mark. Save it as CSV in UTF-8",
                       path);
    }
    start += start[0] == '"';
    if (strncasecmp(start, "sep=", 4) == 0 && !strchr("\r\n", start[4])) {
        table->separator = start[4];
        mq_buffer_consume(&table->text, strcspn(table->text.data, "\r\n"));
        mq_buffer_text(&table->text);
    }
    return true;
}

void mq_table_fini(struct mq_table *table)
{
    mq_buffer_fini(&table->text);
}

static void on_cell(void *bytes, size_t size, void *context)
{
    struct walk *walk = context;
    struct mq_slice cell = mq_slice_trim((struct mq_slice){bytes ? bytes : "", size});
    if (walk->cell_count == COLUMNS_MAX) {
        walk->stopped = walk->is_too_wide = walk->is_too_wide || cell.size;
        return;
    }
    mq_buffer_add_slice(&walk->cells, cell);
    mq_buffer_add_byte(&walk->cells, '\0');
    walk->cell_count++;
    walk->filled_count = cell.size ? walk->cell_count : walk->filled_count;
}

static void on_row(int terminator, void *context)
{
    struct walk *walk = context;
    (void)terminator;
    if (walk->is_too_wide) {
        return;
    }
    walk->starts.count = 0;
    for (const char *cell = walk->cells.data; walk->starts.count < walk->filled_count;
         cell += strlen(cell) + 1) {
        MQ_PUSH(walk->starts) = cell;
    }
    if (walk->filled_count) {
        struct mq_table_row row = {walk->line, walk->filled_count, walk->starts.items};
        walk->stopped = !walk->visit(walk->context, &row);
    }
    walk->line = walk->cell_count = walk->filled_count = walk->cells.size = 0;
}

bool mq_table_each(const struct mq_table *table,
                   bool (*visit)(void *context, const struct mq_table_row *row), void *context,
                   struct mq_error *error)
{
    struct walk walk = {.visit = visit, .context = context};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)table->separator);
    /* The parser grows a cell by a fixed step, which must not be small beside a huge cell. */
    csv_set_blk_size(&parser, 4096 + table->text.size / 64);
    const char *rest = table->text.data;
    for (size_t line = 1; *rest && !walk.stopped; line++) {
        size_t size = strcspn(rest, "\r\n");
        bool is_comment = !walk.line && rest[0] == '#' && (size < 2 || rest[1] != table->separator);
        if (!is_comment) {
            walk.line = walk.line ? walk.line : line;
            MQ_ASSERT(csv_parse(&parser, rest, size, on_cell, on_row, &walk) == size);
            csv_parse(&parser, "\n", 1, on_cell, on_row, &walk);
        }
        rest += size;
        rest += *rest == '\r';
        rest += *rest == '\n';
    }
    csv_free(&parser);
    mq_buffer_fini(&walk.cells);
    MQ_RELEASE(walk.starts);
    if (walk.is_too_wide) {
        return MQ_TABLE_FAIL(table, walk.line, error, "a row may have at most %d columns",
                             COLUMNS_MAX);
    }
    return !walk.line ||
           MQ_TABLE_FAIL(table, walk.line, error, "a quote opens here and never closes");
}
