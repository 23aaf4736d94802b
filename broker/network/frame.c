#include "broker/network/frame.h"

#include <arpa/inet.h>

enum { HEAD_BYTES = 5 };

bool mq_frame_read(struct mq_slice bytes, struct mq_frame *frame)
{
    *frame = (struct mq_frame){0};
    if (bytes.size < HEAD_BYTES) {
        return false;
    }
    uint32_t size = 0;
    frame->type = (uint8_t)bytes.data[0];
    if (frame->type == MQ_FRAME_OPENWIRE) {
        memcpy(&size, bytes.data, sizeof size);
        frame->size = sizeof size + ntohl(size);
    } else {
        memcpy(&size, bytes.data + 1, sizeof size);
        frame->size = HEAD_BYTES + (size_t)size;
        frame->payload = (struct mq_slice){bytes.data + HEAD_BYTES, size};
    }
    return frame->size <= bytes.size;
}

void mq_frame_put_head(struct mq_buffer *output, enum mq_frame_type type, size_t payload_bytes)
{
    uint32_t size = (uint32_t)payload_bytes;
    mq_buffer_add_byte(output, (char)type);
    mq_buffer_add(output, &size, sizeof size);
}

void mq_frame_put(struct mq_buffer *output, enum mq_frame_type type, struct mq_slice payload)
{
    mq_frame_put_head(output, type, payload.size);
    mq_buffer_add_slice(output, payload);
}

bool mq_frame_take(struct mq_slice *bytes, void *into, size_t size)
{
    if (bytes->size < size) {
        return false;
    }
    memcpy(into, bytes->data, size);
    *bytes = mq_slice_from(*bytes, size);
    return true;
}
