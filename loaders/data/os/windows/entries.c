/* CreateDirectory and DeleteFile. */
#include "loaders/data/os/entries.h"

#include "runtime/os/windows/system.h"

bool entry_make_folder(const char *path)
{
    rn_wide_path wide;
    return rn_windows_widen(path, &wide) &&
           (CreateDirectoryW(wide.text, NULL) || rn_windows_fail());
}

bool entry_remove_file(const char *path)
{
    rn_wide_path wide;
    return rn_windows_widen(path, &wide) && (DeleteFileW(wide.text) || rn_windows_fail());
}
