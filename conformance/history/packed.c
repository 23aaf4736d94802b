/* A row is a mask of its columns, and then those that did not change by as much as they did in the
 * row before, as zigzag differences in groups of seven bits. */
#include "conformance/history/packed.h"

#include <sys/stat.h>

#include "broker/base/hash.h"
#include "conformance/history/columns.h"

enum { COLUMNS_MAX = 32, TEXT_BYTES_MAX = 64 << 20 };

uint64_t mq_pack_number(struct mq_packer *packer, uint64_t number)
{
    if (packer->reads) {
        number = 0;
        int byte = 0x80;
        for (unsigned shift = 0; byte & 0x80 && !packer->is_broken; shift += 7) {
            byte = getc_unlocked(packer->file);
            packer->is_broken = byte == EOF || shift > 63;
            number = packer->is_broken ? 0 : number | (uint64_t)(byte & 0x7f) << shift;
        }
    } else {
        uint64_t rest = number;
        for (; rest > 0x7f; rest >>= 7) {
            putc_unlocked((int)(rest & 0x7f) | 0x80, packer->file);
        }
        putc_unlocked((int)rest, packer->file);
    }
    packer->check = (packer->check ^ number) * UINT64_C(0x100000001b3) + 1;
    return number;
}

void mq_pack_bytes(struct mq_packer *packer, void *bytes, size_t size)
{
    if (packer->reads) {
        packer->is_broken |= fread(bytes, 1, size, packer->file) != size;
    } else {
        fwrite(bytes, 1, size, packer->file);
    }
    packer->check = packer->is_broken ? 0 : XXH3_64bits_withSeed(bytes, size, packer->check);
}

/* So that a damaged length claims no more memory than the file has bytes. */
static bool may_hold(FILE *file, uint64_t size)
{
    struct stat status;
    return size <= BUFSIZ ||
           (fstat(fileno(file), &status) == 0 && size <= (uint64_t)status.st_size);
}

struct mq_slice mq_pack_text(struct mq_packer *packer, struct mq_slice text)
{
    uint64_t room = mq_pack_number(packer, text.data ? text.size + 1 : 0);
    packer->is_broken |= room > TEXT_BYTES_MAX || (packer->reads && !may_hold(packer->file, room));
    if (!room || packer->is_broken) {
        return (struct mq_slice){0};
    }
    text = packer->reads ? (struct mq_slice){mq_alloc(room), room - 1} : text;
    mq_pack_bytes(packer, (char *)text.data, text.size);
    return text;
}

void mq_pack_constant(struct mq_packer *packer, uint64_t number)
{
    bool is_same = mq_pack_number(packer, number) == number;
    packer->is_broken |= !is_same;
}

#define ADD_BLANK(array) memset(&MQ_PUSH(array), 0, sizeof *(array).items)

static void *add_row(struct mq_history *history, enum mq_table table)
{
    switch (table) {
    case MQ_TABLE_CLIENT:
        return ADD_BLANK(history->clients);
    case MQ_TABLE_DESTINATION:
        return ADD_BLANK(history->destinations);
    case MQ_TABLE_CONNECTION:
        return ADD_BLANK(history->connections);
    case MQ_TABLE_SUBSCRIPTION:
        return ADD_BLANK(history->subscriptions);
    case MQ_TABLE_TRANSACTION:
        return ADD_BLANK(history->transactions);
    case MQ_TABLE_SEND:
        return ADD_BLANK(history->sends);
    case MQ_TABLE_DELIVERY:
        return ADD_BLANK(history->deliveries);
    case MQ_TABLE_OUTAGE:
        return ADD_BLANK(history->outages);
    case MQ_TABLE_LINK:
        return ADD_BLANK(history->links);
    case MQ_TABLE_DISRUPTION:
        return ADD_BLANK(history->disruptions);
    default:
        return history;
    }
}

/* Frees the text, and returns the history's copy. */
static const char *intern(struct mq_history *history, struct mq_slice text)
{
    uint32_t row = mq_history_intern(history, text);
    free((char *)text.data);
    return history->properties.items[row].data;
}

static void pack_text_cell(struct mq_packer *packer, struct mq_history *history,
                           enum mq_table table, const char **cell)
{
    struct mq_slice text = mq_pack_text(packer, mq_slice_of(*cell));
    if (packer->reads) {
        *cell = text.data && table == MQ_TABLE_SUBSCRIPTION ? intern(history, text) : text.data;
    }
}

struct trend {
    uint64_t value, step;
};

static uint64_t number_in(const char *row, const struct mq_column *column)
{
    const void *cell = row + column->offset;
    return column->size == sizeof(uint64_t)   ? *(const uint64_t *)cell
           : column->size == sizeof(uint32_t) ? *(const uint32_t *)cell
                                              : *(const uint8_t *)cell;
}

static void pack_row(struct mq_packer *packer, struct mq_history *history, enum mq_table table,
                     char *row, struct trend *trends)
{
    const struct mq_column *columns = mq_table_forms[table].columns;
    uint64_t mask = 0;
    for (size_t i = 0; !packer->reads && columns[i].key; i++) {
        uint64_t step =
            columns[i].type == MQ_COLUMN_TEXT ? 0 : number_in(row, &columns[i]) - trends[i].value;
        mask |= (uint64_t)(step != trends[i].step) << i;
        trends[i].step = step;
    }
    mask = mq_pack_number(packer, mask);
    for (size_t i = 0; columns[i].key; i++) {
        struct trend *trend = &trends[i];
        if (columns[i].type == MQ_COLUMN_TEXT) {
            pack_text_cell(packer, history, table, (const char **)(row + columns[i].offset));
            continue;
        }
        if (mask >> i & 1) {
            uint64_t zigzag = mq_pack_number(packer, trend->step << 1 ^ -(trend->step >> 63));
            trend->step = zigzag >> 1 ^ -(zigzag & 1);
        }
        trend->value += trend->step;
        if (packer->reads) {
            memcpy(row + columns[i].offset, &trend->value, columns[i].size);
        }
    }
}

static void pack_table(struct mq_packer *packer, struct mq_history *history, enum mq_table table)
{
    const struct mq_column *columns = mq_table_forms[table].columns;
    for (size_t i = 0; columns[i].key; i++) {
        MQ_ASSERT(i < COLUMNS_MAX);
        mq_pack_constant(packer, (uint8_t)XXH3_64bits(columns[i].key, strlen(columns[i].key)));
    }
    struct trend trends[COLUMNS_MAX] = {0};
    for (size_t number = 1;; number++, mq_spill_step()) {
        char *row = packer->reads ? NULL : mq_history_row(history, table, number);
        if (!mq_pack_number(packer, row != NULL)) {
            return;
        }
        row = packer->reads ? add_row(history, table) : row;
        MQ_ASSERT(row);
        pack_row(packer, history, table, row, trends);
    }
}

void mq_pack_history(struct mq_packer *packer, struct mq_history *history)
{
    uint64_t count = mq_pack_number(packer, history->properties.count);
    for (size_t row = 1; row < count && !packer->is_broken; row++) {
        struct mq_slice set =
            mq_pack_text(packer, history->properties.items[packer->reads ? 0 : row]);
        if (packer->reads) {
            intern(history, set);
        }
    }
    for (int table = 0; table < MQ_TABLES; table++) {
        pack_table(packer, history, table);
    }
}
