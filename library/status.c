#include "library/status.h"

#include "broker/base/slice.h"

static _Thread_local struct mq_error latest;

mqlab_status mq_status_report(mqlab_status status, const char *reason)
{
    mq_error_set(&latest, "%s", reason);
    mq_text_make_printable(latest.message);
    return status;
}

const char *mqlab_error(void)
{
    return latest.message;
}

const char *mqlab_version(void)
{
    return MQ_VERSION;
}
