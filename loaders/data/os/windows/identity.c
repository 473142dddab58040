/* Volumes and file indices. */
#include "loaders/data/os/identity.h"

#include "loaders/data/failure.h"
#include "runtime/os/windows/system.h"

#include <errno.h>
#include <io.h>

static bool identify(HANDLE file, file_identity *identity)
{
    BY_HANDLE_FILE_INFORMATION facts;
    errno = ENODEV;
    TRY(GetFileType(file) == FILE_TYPE_DISK &&
        (GetFileInformationByHandle(file, &facts) || rn_windows_fail()));

    *identity = (file_identity){
        .device = facts.dwVolumeSerialNumber,
        .number = (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow,
        .is_regular = !(facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY),
    };
    return true;
}

bool identify_path(const char *path, file_identity *identity)
{
    rn_wide_path wide;
    TRY(rn_windows_widen(path, &wide));
    errno = ENODEV;
    TRY(!rn_windows_is_device(&wide));

    HANDLE file = rn_windows_open(path, 0);
    TRY(file != INVALID_HANDLE_VALUE);

    bool ok = identify(file, identity);
    CloseHandle(file);
    return ok;
}

bool identify_stream(FILE *stream, file_identity *identity)
{
    return identify(rn_windows_handle(_get_osfhandle(_fileno(stream))), identity);
}
