/* Handles. Ctrl-C comes on a thread of its own, which cancels a read that is waiting. */
#include "loaders/data/os/input.h"

#include "loaders/data/failure.h"
#include "loaders/data/file.h"
#include "runtime/os/file.h"
#include "runtime/os/windows/system.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

static atomic_bool is_interrupted;
static _Atomic(HANDLE) pipe_being_read;

void inputs_interrupt(void)
{
    is_interrupted = true;

    /* One try would miss a read that is about to begin. */
    for (HANDLE pipe = NULL; (pipe = pipe_being_read) != NULL; Sleep(1)) {
        CancelIoEx(pipe, NULL);
    }
}

bool inputs_are_interrupted(void)
{
    return is_interrupted;
}

bool input_open(const char *path, input_file *input, int64_t *size)
{
    bool is_standard = strcmp(path, FILE_STANDARD_STREAM) == 0;
    HANDLE handle =
        is_standard ? GetStdHandle(STD_INPUT_HANDLE) : rn_windows_open(path, GENERIC_READ);
    *input = (input_file){.handle = (intptr_t)handle, .is_open = handle != INVALID_HANDLE_VALUE};

    rn_file_info info;
    TRY(input->is_open && rn_file_describe((rn_file){input->handle}, &info));
    errno = EISDIR;
    TRY(info.kind != RN_FILE_FOLDER);

    input->is_pipe = info.kind != RN_FILE_REGULAR;
    if (!input->is_pipe) {
        LARGE_INTEGER position = {0};
        TRY(SetFilePointerEx(handle, position, &position, FILE_CURRENT) || rn_windows_fail());
        input->start = position.QuadPart;
        *size = (int64_t)info.size - input->start;
    }
    return true;
}

void input_close(input_file input)
{
    if (input.is_open && rn_windows_handle(input.handle) != GetStdHandle(STD_INPUT_HANDLE)) {
        CloseHandle(rn_windows_handle(input.handle));
    }
}

/* Windows reports each kind of end as a failure. */
static ptrdiff_t read_from(HANDLE handle, OVERLAPPED *place, void *bytes, size_t size)
{
    DWORD count = 0;
    if (ReadFile(handle, bytes, rn_windows_transfer_size(size), &count, place)) {
        return (ptrdiff_t)count;
    }

    DWORD error = GetLastError();
    if (error == ERROR_HANDLE_EOF || error == ERROR_BROKEN_PIPE ||
        error == ERROR_OPERATION_ABORTED) {
        return 0;
    }
    rn_windows_fail();
    return -1;
}

ptrdiff_t input_read_at(input_file input, int64_t offset, void *bytes, size_t size)
{
    LARGE_INTEGER position = {.QuadPart = input.start + offset};
    OVERLAPPED place = {.Offset = position.LowPart, .OffsetHigh = (DWORD)position.HighPart};
    return read_from(rn_windows_handle(input.handle), &place, bytes, size);
}

ptrdiff_t input_read_next(input_file input, void *bytes, size_t size)
{
    HANDLE pipe = rn_windows_handle(input.handle);
    pipe_being_read = pipe;

    /* A writer may send no bytes. Only a pipe that has not ended can be peeked at. */
    ptrdiff_t count = 0;
    for (bool goes_on = true; goes_on && !is_interrupted;) {
        count = read_from(pipe, NULL, bytes, size);
        goes_on = count == 0 && size > 0 && PeekNamedPipe(pipe, NULL, 0, NULL, NULL, NULL);
    }

    pipe_being_read = NULL;
    return count;
}
