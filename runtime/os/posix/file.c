/* File descriptors. */
#include "runtime/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    NS_PER_SECOND = 1000 * 1000 * 1000,
    LARGEST_READ = 1 << 30, /* macOS refuses 2 GiB, where Linux would read less */
};

bool rn_file_open(const char *path, rn_file *file)
{
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    file->handle = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return file->handle >= 0;
}

void rn_file_close(rn_file file)
{
    close((int)file.handle);
}

static rn_file_kind kind_of(mode_t mode)
{
    if (S_ISREG(mode)) {
        return RN_FILE_REGULAR;
    }
    return S_ISDIR(mode) ? RN_FILE_FOLDER : RN_FILE_OTHER;
}

/* A date that is centuries away wraps. */
static int64_t to_ns(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec);
}

bool rn_file_describe(rn_file file, rn_file_info *info)
{
    struct stat status;
    if (fstat((int)file.handle, &status) != 0) {
        return false;
    }

    *info = (rn_file_info){
        .kind = kind_of(status.st_mode),
        .size = (uint64_t)status.st_size,
        .device = (uint64_t)status.st_dev,
        .number = (uint64_t)status.st_ino,
        .modified_ns = to_ns(status.st_mtim),
        .changed_ns = to_ns(status.st_ctim),
    };
    return true;
}

int64_t rn_file_time_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return to_ns(now);
}

bool rn_file_read(rn_file file, void *bytes, size_t size, size_t *count)
{
    for (*count = 0; *count < size;) {
        size_t wanted = size - *count < LARGEST_READ ? size - *count : LARGEST_READ;
        ssize_t more = read((int)file.handle, (char *)bytes + *count, wanted);
        if (more > 0) {
            *count += (size_t)more;
        } else if (more == 0) {
            break;
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}
