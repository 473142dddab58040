/* Windows's API, and what it takes to call it with UTF-8 and to answer with errno. */
#ifndef RN_OS_WINDOWS_SYSTEM_H
#define RN_OS_WINDOWS_SYSTEM_H

#include "runtime/os/path.h"

#include <stdint.h>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* The most that one call reads or writes. */
enum {
    RN_WINDOWS_MAX_TRANSFER = 1 << 30
};

typedef struct {
    wchar_t text[RN_PATH_CAPACITY];
} rn_wide_path;

/* Sets errno to what is nearest to the calling thread's last error, and returns false. */
bool rn_windows_fail(void);

/* Gives an absolute path, in a form that may be longer than MAX_PATH. False sets errno. */
bool rn_windows_widen(const char *path, rn_wide_path *wide);

/* Whether it names a device or a pipe, such as NUL, which even a look would connect to. */
bool rn_windows_is_device(const rn_wide_path *path);

/*
 * Opens a file or a folder that exists, and leaves others free to change, rename or delete it.
 * INVALID_HANDLE_VALUE sets errno.
 */
HANDLE rn_windows_open(const char *path, DWORD access);

/* The portable headers, and the C runtime, hold a handle as a number. */
static inline HANDLE rn_windows_handle(intptr_t number)
{
    return (HANDLE)number; /* NOLINT(performance-no-int-to-ptr) */
}

static inline DWORD rn_windows_transfer_size(size_t size)
{
    return size < RN_WINDOWS_MAX_TRANSFER ? (DWORD)size : RN_WINDOWS_MAX_TRANSFER;
}

/* Files are dated in ticks of 100 ns since 1601. A file system without some date gives 0. */
#define RN_WINDOWS_TICKS_TO_1970 116444736000000000
#define RN_WINDOWS_TICK_NS 100

static inline int64_t rn_windows_ns(int64_t ticks)
{
    uint64_t since_1970 = (uint64_t)ticks - RN_WINDOWS_TICKS_TO_1970;
    return ticks != 0 ? (int64_t)(since_1970 * RN_WINDOWS_TICK_NS) : 0;
}

static inline int64_t rn_windows_ticks(int64_t ns)
{
    return ns / RN_WINDOWS_TICK_NS + RN_WINDOWS_TICKS_TO_1970;
}

#endif
