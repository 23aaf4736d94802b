/* limit.h: how large a history may grow. */
#ifndef MQ_HISTORY_LIMIT_H
#define MQ_HISTORY_LIMIT_H

/* The history of a run is kept in memory, at about 250 bytes a message. */
enum { MQ_MESSAGES_MAX = 50000000 };

#endif
