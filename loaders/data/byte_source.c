/* Reads a file with pread, and a pipe as it arrives. */
#include "loaders/data/byte_source.h"

#include "loaders/data/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_HEAD_BYTES = 64 << 20
};

static volatile sig_atomic_t is_interrupted;

/* A flag alone would miss a signal that comes just before the wait begins. */
static volatile sig_atomic_t interrupt_event = -1;

void byte_sources_interrupt(void)
{
    int saved_errno = errno;
    is_interrupted = true;
    eventfd_write(interrupt_event, 1);
    errno = saved_errno;
}

bool byte_source_was_interrupted(const byte_source *source)
{
    return source->is_pipe && is_interrupted;
}

bool byte_source_open(const char *path, byte_source *source)
{
    bool is_standard = strcmp(path, FILE_STANDARD_STREAM) == 0;
    *source = (byte_source){
        .path = path,
        .descriptor = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY),
        .is_keeping = true,
    };

    struct stat status;
    TRY((source->descriptor >= 0 && fstat(source->descriptor, &status) == 0) ||
        FAIL("%s", strerror(errno)));

    source->is_pipe = !S_ISREG(status.st_mode);
    if (!source->is_pipe) {
        source->start = lseek(source->descriptor, 0, SEEK_CUR);
        source->size = status.st_size - source->start;
    } else if (interrupt_event < 0) {
        interrupt_event = eventfd(0, 0);
        TRY(interrupt_event >= 0 || FAIL("%s", strerror(errno)));
    }
    return true;
}

void byte_source_close(byte_source *source)
{
    if (source->descriptor >= 0) {
        close(source->descriptor);
    }
    free(source->head.data);
}

void byte_source_stop_keeping(byte_source *source)
{
    source->is_keeping = false;
}

/* Failure leaves errno set. */
static bool keep(byte_source *source, const void *bytes, size_t count)
{
    size_t size = source->head.size + count;
    if (size > MAX_HEAD_BYTES) {
        errno = EFBIG;
        return false;
    }

    if (size > source->head_capacity) {
        char *grown = realloc(source->head.data, 2 * size);
        TRY(grown);
        source->head.data = grown;
        source->head_capacity = 2 * size;
    }

    memcpy(source->head.data + source->head.size, bytes, count);
    source->head.size = size;
    return true;
}

/* As read. */
static ssize_t wait_and_read(int descriptor, void *bytes, size_t size)
{
    struct pollfd events[] = {{descriptor, POLLIN, 0}, {interrupt_event, POLLIN, 0}};

    while (!is_interrupted) {
        if (poll(events, sizeof events / sizeof *events, -1) < 0 && errno != EINTR) {
            return -1;
        }
        if (events[0].revents) {
            return read(descriptor, bytes, size);
        }
    }
    return 0;
}

static ssize_t read_pipe(byte_source *source, int64_t offset, void *bytes, size_t size)
{
    if ((size_t)offset < source->head.size) {
        size_t left = source->head.size - (size_t)offset;
        size = size < left ? size : left;
        memcpy(bytes, source->head.data + offset, size);
        return (ssize_t)size;
    }

    ssize_t count = offset == source->consumed ? wait_and_read(source->descriptor, bytes, size) : 0;
    if (count <= 0) {
        return count;
    }

    source->consumed += count;
    return !source->is_keeping || keep(source, bytes, (size_t)count) ? count : -1;
}

size_t byte_source_read_some(byte_source *source, int64_t offset, void *bytes, size_t size)
{
    if (source->error != 0 || offset < 0 || (!source->is_pipe && offset >= source->size)) {
        return 0;
    }

    ssize_t count = source->is_pipe
                        ? read_pipe(source, offset, bytes, size)
                        : pread(source->descriptor, bytes, size, source->start + offset);
    if (count < 0) {
        source->error = errno;
        return 0;
    }
    return (size_t)count;
}

size_t byte_source_read(byte_source *source, int64_t offset, void *bytes, size_t size)
{
    size_t count = 0;
    for (size_t more = 1; count < size && more > 0; count += more) {
        more = byte_source_read_some(source, offset + (int64_t)count, (char *)bytes + count,
                                     size - count);
    }
    return count;
}
