/* flood NAME=VALUE...: loads a STOMP, MQTT (QoS 0) or NATS server on loopback, checks that each
 * receiver gets each message once and in order, and prints the deliveries, the seconds that they
 * took, and their 99th percentile in microseconds. It shares no code with the product. */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* A body ends with its sender, its number and its time, in digits of six bits. */
enum { SENDER_DIGITS = 1, NUMBER_DIGITS = 6, TIME_DIGITS = 8, STAMP_BYTES = 15 };
enum { LINKS_MAX = 64, ROOM_BYTES = 1 << 19, BATCH_BYTES = 1 << 17, LATENCIES_MAX = 1 << 20 };
/* What may be under way: less than any of the servers would drop. */
enum { UNDER_WAY_BYTES = 2 << 20 };
enum protocol { STOMP, MQTT, NATS };
enum frame { INCOMPLETE, MESSAGE, CONFIRM, OTHER };

static struct {
    long protocol, port, size, senders, receivers;
    long far_port;            /* where the receivers connect, if not to `port` */
    long milliseconds, count; /* for which, or how many, the senders send */
    long window;              /* above 0: persistent and acknowledged, with so many unconfirmed */
    long rate;                /* a second; 0 for as many as possible */
} load = {.size = 100, .senders = 1, .receivers = 1, .count = 1L << 35};

static struct link {
    char input[ROOM_BYTES], output[ROOM_BYTES];
    size_t input_size, output_size, written;
    long sent, confirmed, received;
    long expected[LINKS_MAX]; /* from each sender */
} links[LINKS_MAX];
static struct pollfd files[LINKS_MAX]; /* the senders' come first */
static char frame[ROOM_BYTES / 2];
static size_t frame_size, stamp_offset;
static long latencies[LATENCIES_MAX], latency_count;

static long now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static char *put_digits(char *at, long number, int count)
{
    for (int i = 0; i < count; i++) {
        *at++ = (char)('0' + (number >> 6 * i & 63));
    }
    return at;
}

static long digits_at(const char *at, int count)
{
    long number = 0;
    for (int i = 0; i < count; i++) {
        number |= (long)(at[i] - '0') << 6 * i;
    }
    return number;
}

/* Writes a frame, and reads until the byte that ends the answer has come so often. */
static void call(int file, const char *bytes, size_t size, char last, int count)
{
    char byte = 0;
    bool ok = write(file, bytes, size) == (ssize_t)size;
    while (ok && count) {
        ok = read(file, &byte, 1) == 1;
        count -= byte == last;
    }
    if (!ok) {
        errx(1, "the server refused");
    }
}

static int dial(bool receives)
{
    static const char hello[] =
        "CONNECT\naccept-version:1.2\nhost:/\nlogin:guest\npasscode:guest\n\n";
    long port = receives && load.far_port ? load.far_port : load.port;
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int file = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(file, (struct sockaddr *)&address, sizeof address) != 0) {
        err(1, "connect");
    }
    setsockopt(file, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    char text[256];
    if (load.protocol == STOMP) {
        call(file, hello, sizeof hello, '\0', 1);
        int size = sprintf(text, "SUBSCRIBE\nid:1\ndestination:/queue/flood\nreceipt:1\n%s\n",
                           load.window ? "ack:client-individual\nprefetch-count:1000\n" : "");
        call(file, text, receives ? (size_t)size + 1 : 0, '\0', receives);
    } else if (load.protocol == MQTT) {
        call(file, "\x10\x0c\0\4MQTT\4\2\0\0\0\0", 14, '\0', 2);
        call(file, "\x82\x0a\0\1\0\5flood\0", receives ? 12 : 0, '\0', 2 * receives);
    } else {
        int size = sprintf(text, "CONNECT {\"verbose\":false}\r\n%sPING\r\n",
                           receives ? "SUB flood 1\r\n" : "");
        call(file, text, (size_t)size, '\n', 2);
    }
    return file;
}

static void prepare_frame(void)
{
    char *at = frame;
    if (load.protocol == MQTT) {
        *at++ = 0x30;
        for (long length = 7 + load.size; length; length >>= 7) {
            *at++ = (char)((length & 127) | (length > 127 ? 128 : 0));
        }
        at = mempcpy(at, "\0\5flood", 7);
    } else if (load.protocol == STOMP) {
        at += sprintf(at, "SEND\ndestination:/queue/flood\n%s\n",
                      load.window ? "persistent:true\nreceipt:1\n" : "");
    } else {
        at += sprintf(at, "PUB flood %ld\r\n", load.size);
    }
    memset(at, 'x', (size_t)load.size);
    stamp_offset = (size_t)(at - frame + load.size - STAMP_BYTES);
    at = stpcpy(at + load.size, load.protocol == NATS ? "\r\n" : "");
    frame_size = (size_t)(at - frame) + (load.protocol == STOMP);
}

/* Each of these sets where the frame ends, and where its body does. */
static enum frame read_stomp(struct link *link, char *start, const char *end, char **next,
                             char **body_end)
{
    start += *start == '\n';
    *body_end = memchr(start, '\0', (size_t)(end - start));
    if (!*body_end) {
        return INCOMPLETE;
    }
    *next = *body_end + 1;
    if (*start != 'M' && *start != 'R') {
        errx(1, "the server said: %s", start);
    }
    const char *token = load.window && *start == 'M' ? strstr(start, "\nack:") : NULL;
    if (token) {
        char *at = stpcpy(link->output + link->output_size, "ACK\nid:");
        at = stpcpy(mempcpy(at, token + 5, strcspn(token + 5, "\n")), "\n\n");
        link->output_size = (size_t)(at + 1 - link->output);
    }
    return *start == 'M' ? MESSAGE : CONFIRM;
}

static enum frame read_nats(struct link *link, char *start, const char *end, char **next,
                            char **body_end)
{
    char *line_end = memchr(start, '\n', (size_t)(end - start));
    if (!line_end) {
        return INCOMPLETE;
    }
    *body_end = line_end + 1 + load.size;
    *next = *start == 'M' ? *body_end + 2 : line_end + 1;
    if (*start == 'P') {
        link->output_size =
            (size_t)(stpcpy(link->output + link->output_size, "PONG\r\n") - link->output);
    }
    return *next > end ? INCOMPLETE : *start == 'M' ? MESSAGE : OTHER;
}

static void check_stamp(struct link *link, const char *stamp)
{
    long sender = digits_at(stamp, SENDER_DIGITS);
    if (sender < 0 || sender >= LINKS_MAX ||
        digits_at(stamp + SENDER_DIGITS, NUMBER_DIGITS) != link->expected[sender]++) {
        errx(1, "a message is missing, repeated or out of order");
    }
    link->received++;
    if (load.rate && latency_count < LATENCIES_MAX) {
        latencies[latency_count++] =
            (now_ns() - digits_at(stamp + STAMP_BYTES - TIME_DIGITS, TIME_DIGITS)) &
            ((1L << 6 * TIME_DIGITS) - 1);
    }
}

static void receive(struct link *link, int file)
{
    ssize_t got = read(file, link->input + link->input_size, ROOM_BYTES / 2 - link->input_size);
    if (got <= 0) {
        errx(1, "the server hung up");
    }
    char *start = link->input;
    char *end = start + link->input_size + got;
    for (enum frame kind = OTHER; start < end && kind;) {
        char *next = start + frame_size; /* MQTT passes a packet on as it came */
        char *body_end = next;
        kind = load.protocol == MQTT ? (next <= end ? MESSAGE : INCOMPLETE)
                                     : (load.protocol == STOMP ? read_stomp : read_nats)(
                                           link, start, end, &next, &body_end);
        if (kind == MESSAGE) {
            check_stamp(link, body_end - STAMP_BYTES);
        }
        link->confirmed += kind == CONFIRM;
        start = kind ? next : start;
    }
    link->input_size = (size_t)(end - start);
    memmove(link->input, start, link->input_size);
}

/* Returns how many messages it added, of `allowed` at most. */
static long fill(struct link *link, long allowed, long time_ns)
{
    long count = 0;
    for (; !link->written && link->output_size < BATCH_BYTES && count < allowed &&
           (!load.window || link->sent - link->confirmed < load.window);
         count++) {
        char *at = link->output + link->output_size;
        /* The room holds earlier frames at these same places, so only the stamp changes. */
        if (at[0] != frame[0]) {
            memcpy(at, frame, frame_size);
        }
        put_digits(put_digits(put_digits(at + stamp_offset, link - links, SENDER_DIGITS),
                              link->sent++, NUMBER_DIGITS),
                   time_ns, TIME_DIGITS);
        link->output_size += frame_size;
    }
    return count;
}

static void flush(struct link *link, struct pollfd *file)
{
    ssize_t size = link->output_size ? send(file->fd, link->output + link->written,
                                            link->output_size - link->written, MSG_DONTWAIT)
                                     : 0;
    link->written += size > 0 ? (size_t)size : 0;
    if (link->written == link->output_size) {
        link->written = link->output_size = 0;
    }
    file->events = link->output_size ? POLLIN | POLLOUT : POLLIN;
}

/* Of the messages sent so far, how many have got everywhere. */
static long finished_count(void)
{
    long finished = 0;
    for (long i = 0; i < load.senders; i++) {
        finished += load.window ? links[i].confirmed : links[i].sent;
    }
    for (long i = load.senders; i < load.senders + load.receivers; i++) {
        finished = links[i].received < finished ? links[i].received : finished;
    }
    return finished;
}

static long least(long a, long b)
{
    return a < b ? a : b;
}

/* A message's time is when it was due, so a server that holds up its sender is charged for that. */
static long run(long start_ns)
{
    long sent = 0;
    for (long finished = 0, total = load.senders + load.receivers;; finished = finished_count()) {
        long time_ns = now_ns();
        bool sending = sent < load.count &&
                       (!load.milliseconds || time_ns - start_ns < load.milliseconds * 1000000);
        if (!sending && finished == sent) {
            return sent;
        }
        long before = sent;
        for (long i = 0; i < total; i++) {
            long due_ns = load.rate ? start_ns + sent * 1000000000 / load.rate : time_ns;
            long allowed = load.rate ? due_ns <= time_ns
                                     : least(load.count - sent, UNDER_WAY_BYTES / (long)frame_size -
                                                                    (sent - finished));
            sent += sending && i < load.senders ? fill(&links[i], allowed, due_ns) : 0;
            flush(&links[i], &files[i]);
        }
        long wait_ns = sent > before          ? 0
                       : load.rate && sending ? start_ns + sent * 1000000000 / load.rate - now_ns()
                                              : 60000000000;
        wait_ns = wait_ns < 0 ? 0 : wait_ns;
        int ready = ppoll(files, (nfds_t)total,
                          &(struct timespec){wait_ns / 1000000000, wait_ns % 1000000000}, NULL);
        if (ready < 0 || (!ready && wait_ns > 1000000000)) {
            errx(1, "the server has stalled");
        }
        for (long i = 0; i < total; i++) {
            if (files[i].revents & ~POLLOUT) {
                receive(&links[i], files[i].fd);
            }
        }
    }
}

static void read_setting(const char *argument)
{
    const struct {
        const char *name;
        long *value;
    } settings[] = {{"protocol=", &load.protocol},
                    {"port=", &load.port},
                    {"far_port=", &load.far_port},
                    {"size=", &load.size},
                    {"senders=", &load.senders},
                    {"receivers=", &load.receivers},
                    {"milliseconds=", &load.milliseconds},
                    {"count=", &load.count},
                    {"window=", &load.window},
                    {"rate=", &load.rate}};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        if (strncmp(argument, settings[i].name, strlen(settings[i].name)) == 0) {
            *settings[i].value = strtol(argument + strlen(settings[i].name), NULL, 10);
            return;
        }
    }
    errx(2, "unknown setting %s", argument);
}

static int compare(const void *a, const void *b)
{
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        read_setting(arguments[i]);
    }
    if (load.size < STAMP_BYTES || load.size > BATCH_BYTES ||
        load.senders + load.receivers > LINKS_MAX) {
        errx(2, "the size or the number of connections is out of range");
    }
    prctl(PR_SET_TIMERSLACK, 1);
    prepare_frame();
    for (long i = 0; i < load.senders + load.receivers; i++) {
        files[i].fd = dial(i >= load.senders);
    }
    long start_ns = now_ns();
    long sent = run(start_ns);
    double seconds = (double)(now_ns() - start_ns) / 1e9;
    for (long i = load.senders; load.window && i < load.senders + load.receivers; i++) {
        static const char goodbye[] = "DISCONNECT\nreceipt:1\n\n"; /* so that the last acks count */
        call(files[i].fd, links[i].output + links[i].written,
             links[i].output_size - links[i].written, '\0', 0);
        call(files[i].fd, goodbye, sizeof goodbye, '\0', 1);
    }
    qsort(latencies, (size_t)latency_count, sizeof *latencies, compare);
    long p99_ns = latencies[latency_count * 99 / 100];
    printf("%ld %f %f\n", sent * (load.receivers ? load.receivers : 1), seconds,
           (double)p99_ns / 1e3);
    return 0;
}
