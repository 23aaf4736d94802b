#include "broker/store/annex.h"

#include <inttypes.h>
#include <stdio.h>

#include "broker/base/hash.h"
#include "broker/base/map.h"

struct mq_segment_name mq_annex_name(uint64_t id, uint64_t generation)
{
    struct mq_segment_name name;
    if (generation) {
        snprintf(name.text, sizeof name.text, "%010" PRIu64 "-%" PRIu64 ".page", id, generation);
    } else {
        snprintf(name.text, sizeof name.text, "%010" PRIu64 ".page", id);
    }
    return name;
}

struct mq_stowing *mq_annex_add(struct mq_annex *annex, uint64_t id, struct mq_buffer *bytes,
                                uint64_t order)
{
    struct mq_stowing *stowing = mq_alloc(sizeof *stowing);
    *stowing = (struct mq_stowing){.id = id,
                                   .order = order ? order : id,
                                   .size_bytes = bytes->size,
                                   .checksum = XXH3_64bits(bytes->data, bytes->size)};
    mq_buffer_swap(&stowing->bytes, bytes);
    mq_list_append(&annex->waiting, &stowing->link);
    return stowing;
}

void mq_annex_finish(struct mq_stowing *stowing)
{
    mq_list_remove(&stowing->link);
    mq_buffer_fini(&stowing->bytes);
    free(stowing);
}

bool mq_annex_read(const struct mq_catalog *catalog, const struct mq_record *record,
                   struct mq_buffer *bytes, struct mq_error *error)
{
    const struct mq_stowed_head *head =
        mq_placed_stowed(MQ_OWNER(record, struct mq_placed, record));
    struct mq_segment_name name = mq_annex_name(record->id, head->generation);
    struct mq_disk *disk = catalog->disk;
    int64_t size = disk->size(disk, name.text);
    if (bytes && size >= (int64_t)head->size_bytes) {
        bytes->size = 0;
        size = disk->read(disk, name.text, 0, mq_buffer_extend(bytes, head->size_bytes),
                          head->size_bytes);
    }
    if (size < 0) {
        return MQ_FAIL(error, "cannot read %s/%s: %s", disk->folder, name.text,
                       strerror((int)-size));
    }
    bool is_short = size < (int64_t)head->size_bytes;
    if (is_short || (bytes && XXH3_64bits(bytes->data, bytes->size) != head->checksum)) {
        mq_catalog_report_damage(catalog, name.text, is_short ? (uint64_t)size : 0,
                                 is_short ? "the file has been cut short" : "its checksum is wrong",
                                 error);
        return false;
    }
    return true;
}

struct search {
    struct mq_annex *annex;
    struct mq_catalog *catalog;
    struct mq_map named; /* by file name */
};

static void note_file(void *context, const char *name)
{
    struct search *search = context;
    struct mq_slice rest = mq_slice_of(name);
    struct mq_slice stem = mq_slice_split(&rest, '.');
    uint64_t id = 0;
    uint64_t generation = 0;
    if (mq_slice_to_number(mq_slice_split(&stem, '-'), &id) &&
        (!stem.size || mq_slice_to_number(stem, &generation)) &&
        strcmp(name, mq_annex_name(id, generation).text) == 0 &&
        !mq_map_find(&search->named, mq_slice_of(name))) {
        MQ_PUSH(search->annex->doomed) = (struct mq_doomed){id, generation, 0};
        search->catalog->next_id = MQ_MAX(search->catalog->next_id, id + 1);
    }
}

bool mq_annex_find_orphans(struct mq_annex *annex, struct mq_catalog *catalog,
                           struct mq_error *error)
{
    struct search search = {.annex = annex, .catalog = catalog};
    MQ_LIST_EACH(struct mq_segment, segment, &catalog->segments, link)
    {
        MQ_LIST_EACH(struct mq_placed, placed, &segment->records, link)
        {
            if (placed->record.is_stowed) {
                struct mq_segment_name name =
                    mq_annex_name(placed->record.id, mq_placed_stowed(placed)->generation);
                mq_map_insert(&search.named, mq_slice_of(name.text), sizeof(struct mq_map_node));
            }
        }
    }
    bool listed = mq_disk_list(catalog->disk, note_file, &search, error);
    mq_map_clear(&search.named);
    return listed;
}

void mq_annex_fini(struct mq_annex *annex)
{
    MQ_LIST_EACH(struct mq_stowing, stowing, &annex->waiting, link)
    {
        mq_annex_finish(stowing);
    }
    MQ_RELEASE(annex->doomed);
}
