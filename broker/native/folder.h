/* folder.h: the native environment's disk: a private folder. */
#ifndef MQ_NATIVE_FOLDER_H
#define MQ_NATIVE_FOLDER_H

#include "broker/base/disk.h"
#include "broker/native/native.h"

struct mq_folder {
    struct mq_disk disk;
    struct mq_native *native;
    int directory;
    int lease_file; /* -1 unless the folder is shared */
    uv_work_t work;
    /* See is_worth_no_thread. */
    struct mq_process process;
    struct mq_timer work_here;
    int64_t usual_ns, usual_bytes; /* of a small job, lately */
    uint64_t read_bytes;           /* the loop's count at the last job */
    struct mq_disk_job *job;
    /* The file that the worker used last. */
    int file;
    char file_name[MQ_DISK_NAME_BYTES];
};

/* For this program alone. Makes the folder and its parents if they are missing. The path is
 * borrowed. */
bool mq_folder_open(struct mq_folder *folder, struct mq_native *native, const char *path,
                    struct mq_error *error);

/* The same for a broker, which takes turns with others by the disk's `epochs`. */
bool mq_folder_share(struct mq_folder *folder, struct mq_native *native, const char *path,
                     struct mq_error *error);
void mq_folder_close(struct mq_folder *folder);

/* Like `mkdir -p`, with `mode` for the last part only. What it makes survives a power cut. */
bool mq_folder_make(const char *path, mode_t mode, struct mq_error *error);

/* Like `rm -r`, as far as it can. */
void mq_folder_remove(const char *path);

#endif
