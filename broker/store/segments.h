/* segments.h: the disk jobs that add segments to the journal and take them away. */
#ifndef MQ_STORE_SEGMENTS_H
#define MQ_STORE_SEGMENTS_H

#include "broker/store/job.h"

/* Makes the next segment's file. It ends in mq_segments_spare_made, even for lack of room. */
void mq_segments_make_spare(struct mq_journal *journal);
void mq_segments_spare_made(struct mq_journal *journal);

/* The spare becomes the current segment, and records where the last one ends. */
void mq_segments_roll(struct mq_journal *journal);

/* Takes the segments below `needed_from` out of the manifest, which makes them litter. */
void mq_segments_retire(struct mq_journal *journal);
void mq_segments_remove_litter(struct mq_journal *journal);

/* Moves on to files of this epoch's own. They count from the next roll. It starts no job. */
void mq_segments_begin_generation(struct mq_journal *journal, struct mq_recovery *recovery);

#endif
