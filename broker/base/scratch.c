#include "broker/base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

const char *mq_scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] ? folder : "/var/tmp";
}

int mq_scratch_open(struct mq_error *error)
{
    char *path = mq_format("%s/mqlab-XXXXXX", mq_scratch_folder());
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0) {
        mq_error_set(error, "cannot make a scratch file in %s: %s; TMPDIR names another folder",
                     mq_scratch_folder(), strerror(errno));
    } else {
        unlink(path);
    }
    free(path);
    return file;
}

uint64_t mq_scratch_free_bytes(void)
{
    struct statvfs space;
    return statvfs(mq_scratch_folder(), &space) == 0 ? (uint64_t)space.f_bavail * space.f_frsize
                                                     : 0;
}
