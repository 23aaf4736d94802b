/* Recovery, inspection, salvage and page files. An input is a store in parts, whose lengths and
 * checksums are then put right, or no mutation would get past them.
 *
 *     M   the manifest                  B   a batch's head
 *     S   a segment's head              R   a record
 *     P   the page file of the next stowed record
 *
 * Any other part is added to the segment as it is. */
#include "broker/base/hash.h"
#include "broker/server/inspect.h"
#include "broker/store/annex.h"
#include "broker/store/format.h"
#include "tests/fuzz/script.h"

enum { RESERVED_BYTES_MAX = 64 << 10 };

struct forgery {
    struct rig *rig;
    struct mq_segment_head head;
    struct mq_buffer segment; /* empty until there is one */
    size_t batch_at;          /* or 0 */
    struct mq_slice page;
};

/* Fills a structure from the front of a part, and with zeros if that is too short. */
static void take(struct mq_slice *part, void *into, size_t size)
{
    size_t taken = MQ_MIN(size, part->size);
    memcpy(memset(into, 0, size), part->data, taken);
    *part = mq_slice_from(*part, taken);
}

static void ignore(struct mq_disk_job *job)
{
    (void)job;
}

static void write_file(struct rig *rig, struct mq_segment_name name, uint64_t reserved_bytes,
                       struct mq_slice bytes)
{
    struct mq_disk_job job = {
        .steps = {{MQ_DISK_CREATE, .offset = MQ_MIN(reserved_bytes, RESERVED_BYTES_MAX)},
                  {MQ_DISK_WRITE, .bytes = bytes}},
        .count = bytes.size ? 2 : 1,
        .done = ignore};
    memcpy(job.steps[0].name, name.text, sizeof name.text);
    memcpy(job.steps[1].name, name.text, sizeof name.text);
    rig->disk.disk.submit(&rig->disk.disk, &job);
    rig_run(rig, MQ_SECOND);
}

static void end_segment(struct forgery *forgery)
{
    if (forgery->segment.size) {
        write_file(forgery->rig, mq_segment_name(forgery->head.number),
                   forgery->head.reserved_bytes, mq_buffer_slice(&forgery->segment));
    }
    forgery->segment.size = forgery->batch_at = 0;
}

static void sign_batch(struct forgery *forgery, uint64_t record_checksum)
{
    struct mq_batch_head head;
    memcpy(&head, forgery->segment.data + forgery->batch_at, sizeof head);
    head.size_bytes = forgery->segment.size - forgery->batch_at - sizeof head;
    head.record_digest =
        head.size_bytes ? mq_format_digest(head.record_digest, record_checksum) : 0;
    mq_format_sign(&head, sizeof head, forgery->head.salt + forgery->batch_at);
    memcpy(forgery->segment.data + forgery->batch_at, &head, sizeof head);
}

/* Where a record's content has its mq_stowed_head; past its end if it has none. */
static size_t stowed_offset(const struct mq_record_head *head)
{
    size_t offset = head->holder * sizeof(struct mq_holder);
    bool has_one = head->type == MQ_RECORD_PUT && head->is_stowed &&
                   offset + sizeof(struct mq_stowed_head) <= head->size_bytes;
    return has_one ? offset : SIZE_MAX;
}

static void add_record(struct forgery *forgery, struct mq_slice part)
{
    struct mq_record_head head;
    take(&part, &head, sizeof head);
    head.size_bytes = (uint32_t)part.size;
    char *record = mq_buffer_extend(&forgery->segment, sizeof head + part.size);
    char *content = memcpy(record + sizeof head, part.data, part.size);
    memcpy(record, &head, sizeof head);
    if (stowed_offset(&head) != SIZE_MAX && forgery->page.data) {
        struct mq_stowed_head stowed;
        memcpy(&stowed, content + stowed_offset(&head), sizeof stowed);
        stowed.size_bytes = forgery->page.size;
        stowed.checksum = XXH3_64bits(forgery->page.data, forgery->page.size);
        memcpy(content + stowed_offset(&head), &stowed, sizeof stowed);
        write_file(forgery->rig, mq_annex_name(head.id, stowed.generation), 0, forgery->page);
        forgery->page = (struct mq_slice){0};
    }
    sign_batch(forgery, mq_format_sign(record, sizeof head + part.size, 0));
}

static void add_part(struct forgery *forgery, char kind, struct mq_slice part)
{
    if (kind == 'M') {
        struct mq_manifest manifest;
        take(&part, &manifest, sizeof manifest);
        mq_format_sign(&manifest, sizeof manifest, 0);
        write_file(forgery->rig, mq_manifest_name(0), 0,
                   (struct mq_slice){(char *)&manifest, sizeof manifest});
    } else if (kind == 'S') {
        end_segment(forgery);
        take(&part, &forgery->head, sizeof forgery->head);
        mq_format_sign(&forgery->head, sizeof forgery->head, 0);
        mq_buffer_add(&forgery->segment, &forgery->head, sizeof forgery->head);
    } else if (kind == 'B' && forgery->segment.size) {
        forgery->batch_at = forgery->segment.size;
        take(&part, mq_buffer_extend(&forgery->segment, sizeof(struct mq_batch_head)),
             sizeof(struct mq_batch_head));
        sign_batch(forgery, 0);
    } else if (kind == 'R' && forgery->batch_at) {
        add_record(forgery, part);
    } else if (kind == 'P') {
        forgery->page = part;
    } else if (forgery->segment.size) {
        mq_buffer_add_slice(&forgery->segment, part);
    }
}

static struct mq_record *drop_record(struct mq_store *store, const struct mq_record *record,
                                     uint64_t order, struct mq_slice payload,
                                     struct mq_buffer *bulk)
{
    (void)store;
    (void)record;
    (void)order;
    (void)payload;
    (void)bulk;
    return NULL;
}

static void run(struct mq_slice input)
{
    struct rig rig;
    rig_init(&rig);
    struct forgery forgery = {.rig = &rig};
    enum mq_protocol reader = input.size % MQ_PROTOCOL_COUNT;
    while (input.size) {
        char kind = 0;
        struct mq_slice part = fuzz_take_part(&input, &kind);
        add_part(&forgery, kind, part);
    }
    end_segment(&forgery);
    mq_buffer_fini(&forgery.segment);

    struct mq_buffer report = {0};
    mq_inspect_store(&rig.env, &rig.disk.disk, &rig.settings, &report, &rig.error);
    mq_salvage_store(&rig.env, &rig.disk.disk, &rig.settings,
                     &(struct mq_store){.adopt = drop_record}, &report, &rig.error);
    mq_buffer_fini(&report);
    if (rig_start(&rig)) {
        script_read_back(&rig, reader);
        rig_run(&rig, MQ_SECOND);
    }
    rig_fini(&rig);
}

/* Empty if there is no such file. */
static struct mq_slice read_file(struct mq_disk *disk, struct mq_segment_name name,
                                 struct mq_buffer *room)
{
    int64_t size = disk->size(disk, name.text);
    room->size = 0;
    if (size > 0) {
        disk->read(disk, name.text, 0, mq_buffer_extend(room, (size_t)size), (size_t)size);
    }
    return mq_buffer_slice(room);
}

static void put_records(struct mq_disk *disk, struct mq_slice records, struct mq_buffer *input)
{
    struct mq_record_head head;
    struct mq_slice content;
    struct mq_buffer page = {0};
    while (mq_format_take_record(&records, &head, &content)) {
        if (stowed_offset(&head) != SIZE_MAX) {
            fuzz_put_part(input, 'P', read_file(disk, mq_annex_name(head.id, 0), &page));
        }
        fuzz_put_part(input, 'R', (struct mq_slice){(char *)&head, sizeof head});
        mq_buffer_add_slice(input, content);
    }
    mq_buffer_fini(&page);
}

static void put_store(struct rig *rig, struct mq_buffer *input)
{
    struct mq_disk *disk = &rig->disk.disk;
    struct mq_buffer room = {0};
    struct mq_manifest manifest;
    rig_run(rig, 200 * MQ_MS);
    struct mq_slice rest = read_file(disk, mq_manifest_name(0), &room);
    fuzz_put_part(input, 'M', rest);
    take(&rest, &manifest, sizeof manifest);
    for (uint64_t number = manifest.first_segment; number <= manifest.last_segment; number++) {
        struct mq_segment_head head;
        struct mq_batch_head batch;
        rest = read_file(disk, mq_segment_name(number), &room);
        take(&rest, &head, sizeof head);
        fuzz_put_part(input, 'S', (struct mq_slice){(char *)&head, sizeof head});
        for (take(&rest, &batch, sizeof batch); batch.checksum; take(&rest, &batch, sizeof batch)) {
            fuzz_put_part(input, 'B', (struct mq_slice){(char *)&batch, sizeof batch});
            put_records(disk, (struct mq_slice){rest.data, batch.size_bytes}, input);
            rest = mq_slice_from(rest, batch.size_bytes);
        }
    }
    mq_buffer_fini(&room);
}

static void add_store(struct rig *rig, fuzz_use *add)
{
    struct mq_buffer input = {0};
    put_store(rig, &input);
    add(mq_buffer_slice(&input));
    mq_buffer_fini(&input);
}

/* A case cleans up after itself, so its store is also taken halfway. */
static void add_stores_of_case(struct script_take *take, fuzz_use *add)
{
    struct rig rig;
    rig_init(&rig);
    MQ_ASSERT(rig_start(&rig));
    script_play(&rig, take->protocol,
                (struct mq_slice){mq_buffer_text(&take->script), take->script.size / 2});
    add_store(&rig, add);
    rig_fini(&rig);
    add_store(&take->rig, add);
}

/* A paged backlog's store is too large for a seed, so this keeps its first page and no message. */
static void add_paged_store(fuzz_use *add)
{
    struct rig rig;
    struct mq_buffer script = {0};
    struct mq_buffer store = {0};
    struct mq_buffer input = {0};
    rig_init(&rig);
    rig.settings.segment_bytes = RESERVED_BYTES_MAX;
    MQ_ASSERT(rig_start(&rig));
    mq_buffer_add_slice(&script, MQ_SLICE("CONNECT\n\n\0"));
    for (int i = 0; i < 150; i++) {
        fuzz_put_part(&script, 'w', MQ_SLICE("SEND\ndestination:/queue/u\npersistent:true\n\n\0"));
    }
    script_play(&rig, MQ_PROTOCOL_STOMP, mq_buffer_slice(&script));
    put_store(&rig, &store);
    struct mq_slice rest = mq_buffer_slice(&store);
    for (char kind = 0, previous = 0; previous != 'P';) {
        MQ_ASSERT(rest.size);
        previous = kind;
        struct mq_slice part = fuzz_take_part(&rest, &kind);
        if (kind == 'P') {
            fuzz_put_part(&input, 'B', MQ_SLICE(""));
        }
        if (strchr("MSP", kind) || previous == 'P') {
            fuzz_put_part(&input, kind, part);
        }
    }
    add(mq_buffer_slice(&input));
    mq_buffer_fini(&script);
    mq_buffer_fini(&store);
    mq_buffer_fini(&input);
    rig_fini(&rig);
}

static void sow(fuzz_use *add)
{
    for (int protocol = 0; protocol < MQ_PROTOCOL_COUNT; protocol++) {
        script_record_cases(protocol, add, add_stores_of_case);
    }
    add_paged_store(add);
}

const struct fuzz_target fuzz_journal = {"journal", run, sow};
