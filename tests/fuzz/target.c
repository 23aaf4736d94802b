#include "tests/fuzz/target.h"

#include <stdio.h>

#include "broker/base/scratch.h"
#include "broker/native/folder.h"

const struct fuzz_target *const fuzz_targets[] = {
    &fuzz_stomp, &fuzz_mqtt,    &fuzz_openwire, &fuzz_amqp,      &fuzz_http,
    &fuzz_link,  &fuzz_frames,  &fuzz_selector, &fuzz_journal,   &fuzz_scenario,
    &fuzz_cases, &fuzz_history, &fuzz_arrivals, &fuzz_recording, NULL,
};

void fuzz_put_part(struct mq_buffer *input, char kind, struct mq_slice bytes)
{
    mq_buffer_add_text(input, FUZZ_MARK);
    mq_buffer_add_byte(input, kind);
    mq_buffer_add_slice(input, bytes);
}

struct mq_slice fuzz_take_part(struct mq_slice *rest, char *kind)
{
    const struct mq_slice mark = MQ_SLICE(FUZZ_MARK);
    *kind = 0;
    if (mq_slice_take(rest, mark) && rest->size) {
        *kind = rest->data[0];
        *rest = mq_slice_from(*rest, 1);
    }
    const char *next = memmem(rest->data, rest->size, mark.data, mark.size);
    struct mq_slice part = {rest->data, next ? (size_t)(next - rest->data) : rest->size};
    *rest = mq_slice_from(*rest, part.size);
    return part;
}

static void remove_scratch_folder(void)
{
    mq_folder_remove(fuzz_scratch_folder());
}

const char *fuzz_scratch_folder(void)
{
    static char *folder;
    if (!folder) {
        folder = mq_format("%s/fuzz-XXXXXX", mq_scratch_folder());
        MQ_ASSERT(mkdtemp(folder));
        atexit(remove_scratch_folder);
    }
    return folder;
}

void fuzz_save(const char *path, struct mq_slice bytes)
{
    struct mq_error error;
    /* ext4 flushes a file that is overwritten, and not one that is new. */
    remove(path);
    MQ_ASSERT(mq_buffer_save(&(struct mq_buffer){.data = (char *)bytes.data, .size = bytes.size},
                             path, &error));
}

char *fuzz_scratch_file(const char *name, struct mq_slice bytes)
{
    char *path = mq_format("%s/%s", fuzz_scratch_folder(), name);
    fuzz_save(path, bytes);
    return path;
}
