/* Handles of files. */
#include "runtime/os/file.h"

#include "runtime/os/windows/system.h"

bool rn_file_open(const char *path, rn_file *file)
{
    HANDLE handle = rn_windows_open(path, GENERIC_READ);
    file->handle = (intptr_t)handle;
    return handle != INVALID_HANDLE_VALUE;
}

void rn_file_close(rn_file file)
{
    CloseHandle(rn_windows_handle(file.handle));
}

static uint64_t join(DWORD high, DWORD low)
{
    return (uint64_t)high << 32 | low;
}

bool rn_file_describe(rn_file file, rn_file_info *info)
{
    if (GetFileType(rn_windows_handle(file.handle)) != FILE_TYPE_DISK) {
        *info = (rn_file_info){.kind = RN_FILE_OTHER};
        return true;
    }

    HANDLE handle = rn_windows_handle(file.handle);
    FILE_STANDARD_INFO facts;
    FILE_BASIC_INFO times;
    if (!GetFileInformationByHandleEx(handle, FileStandardInfo, &facts, sizeof facts) ||
        !GetFileInformationByHandleEx(handle, FileBasicInfo, &times, sizeof times)) {
        return rn_windows_fail();
    }

    /* Wine knows no volume for a file that is inherited as stdin. */
    BY_HANDLE_FILE_INFORMATION identity;
    if (!GetFileInformationByHandle(handle, &identity)) {
        identity = (BY_HANDLE_FILE_INFORMATION){0};
    }

    *info = (rn_file_info){
        .kind = facts.Directory ? RN_FILE_FOLDER : RN_FILE_REGULAR,
        .size = (uint64_t)facts.EndOfFile.QuadPart,
        .device = identity.dwVolumeSerialNumber,
        .number = join(identity.nFileIndexHigh, identity.nFileIndexLow),
        .modified_ns = rn_windows_ns(times.LastWriteTime.QuadPart),
        .changed_ns = rn_windows_ns(times.ChangeTime.QuadPart),
    };
    return true;
}

int64_t rn_file_time_now(void)
{
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return rn_windows_ns((int64_t)join(now.dwHighDateTime, now.dwLowDateTime));
}

bool rn_file_read(rn_file file, void *bytes, size_t size, size_t *count)
{
    *count = 0;
    for (DWORD more = 1; *count < size && more > 0; *count += more) {
        DWORD wanted = rn_windows_transfer_size(size - *count);
        if (!ReadFile(rn_windows_handle(file.handle), (char *)bytes + *count, wanted, &more,
                      NULL)) {
            return rn_windows_fail();
        }
    }
    return true;
}

const void *rn_file_map(rn_file file, size_t size)
{
    HANDLE section =
        CreateFileMappingW(rn_windows_handle(file.handle), NULL, PAGE_READONLY, 0, 0, NULL);
    const void *bytes = section != NULL ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, size) : NULL;
    if (bytes == NULL) {
        rn_windows_fail();
    }

    /* The view keeps the section. */
    if (section != NULL) {
        CloseHandle(section);
    }
    return bytes;
}
