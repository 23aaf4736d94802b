/* lease_file.h: a folder's epochs, in its file `lease`.
 *
 * The file is a row of 8-byte marks, one for each epoch, and an epoch's lock is the lock on those
 * bytes. The last epoch is thus the file's length, which no write, however late, can set back. */
#ifndef MQ_NATIVE_LEASE_FILE_H
#define MQ_NATIVE_LEASE_FILE_H

#include "broker/native/folder.h"

extern const struct mq_disk_epochs mq_lease_file_epochs;

bool mq_lease_file_open(struct mq_folder *folder, struct mq_error *error);

#endif
