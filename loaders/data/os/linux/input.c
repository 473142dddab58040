/* Descriptors, with an eventfd that ends a wait. */
#include "loaders/data/os/input.h"

#include "loaders/data/failure.h"
#include "loaders/data/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

static volatile sig_atomic_t is_interrupted;

/* A flag alone would miss a signal that comes just before the wait begins. */
static volatile sig_atomic_t interrupt_event = -1;

void inputs_interrupt(void)
{
    int saved_errno = errno;
    is_interrupted = true;
    eventfd_write(interrupt_event, 1);
    errno = saved_errno;
}

bool inputs_are_interrupted(void)
{
    return is_interrupted;
}

bool input_open(const char *path, input_file *input, int64_t *size)
{
    bool is_standard = strcmp(path, FILE_STANDARD_STREAM) == 0;
    int descriptor = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    *input = (input_file){.handle = descriptor, .is_open = descriptor >= 0};

    struct stat status;
    TRY(input->is_open && fstat(descriptor, &status) == 0);

    input->is_pipe = !S_ISREG(status.st_mode);
    if (!input->is_pipe) {
        input->start = lseek(descriptor, 0, SEEK_CUR);
        *size = status.st_size - input->start;
        return true;
    }

    if (interrupt_event < 0) {
        interrupt_event = eventfd(0, 0);
    }
    return interrupt_event >= 0;
}

void input_close(input_file input)
{
    if (input.is_open) {
        close((int)input.handle);
    }
}

ptrdiff_t input_read_at(input_file input, int64_t offset, void *bytes, size_t size)
{
    return pread((int)input.handle, bytes, size, input.start + offset);
}

ptrdiff_t input_read_next(input_file input, void *bytes, size_t size)
{
    struct pollfd events[] = {{(int)input.handle, POLLIN, 0}, {interrupt_event, POLLIN, 0}};

    while (!is_interrupted) {
        if (poll(events, sizeof events / sizeof *events, -1) < 0 && errno != EINTR) {
            return -1;
        }
        if (events[0].revents) {
            return read((int)input.handle, bytes, size);
        }
    }
    return 0;
}
