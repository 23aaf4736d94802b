/* sieve.h: the texts that some messages have under one name, as sorted hashes. It stays in memory
 * while they are paged out, so that a selector `name = 'text'` reads only the files that it needs.
 */
#ifndef MQ_SIEVE_H
#define MQ_SIEVE_H

#include "broker/core/message.h"

/* Zeroed knows nothing. */
struct mq_sieve {
    MQ_ARRAY(uint32_t) hashes;
    bool is_sealed;
    bool is_spoilt; /* by something other than text, which a selector may convert */
};

uint32_t mq_sieve_hash(struct mq_slice text);

/* Add all the messages, then seal it. `room` is scratch. */
void mq_sieve_add(struct mq_sieve *sieve, const struct mq_message *message, struct mq_slice name,
                  struct mq_buffer *room);
void mq_sieve_seal(struct mq_sieve *sieve, struct mq_budget *budget);
void mq_sieve_fini(struct mq_sieve *sieve, struct mq_budget *budget);

/* True only if none of the messages has the text with that hash. */
bool mq_sieve_lacks(const struct mq_sieve *sieve, uint32_t hash);

#endif
