/* hex.h: a byte as two hexadecimal digits. */
#ifndef MQ_BASE_HEX_H
#define MQ_BASE_HEX_H

#include <ctype.h>

#include "broker/base/slice.h"

/* False, and `byte` is left alone, unless the text has two such digits at `at`. */
static inline bool mq_hex_read(struct mq_slice text, size_t at, char *byte)
{
    int value = 0;
    for (size_t i = at; i < at + 2; i++) {
        if (i >= text.size || !isxdigit((unsigned char)text.data[i])) {
            return false;
        }
        char digit = text.data[i];
        value = value << 4 | (digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10);
    }
    *byte = (char)value;
    return true;
}

#endif
