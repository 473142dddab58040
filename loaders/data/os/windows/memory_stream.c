/* The C runtime has no streams in memory, but Windows keeps a temporary file there while it can. */
#include "loaders/data/os/memory_stream.h"

#include "loaders/data/failure.h"
#include "runtime/os/windows/system.h"

#include <stdlib.h>

FILE *memory_stream_open(byte_buffer *contents)
{
    (void)contents;

    wchar_t folder[MAX_PATH + 1];
    wchar_t path[MAX_PATH];
    if (GetTempPathW(MAX_PATH + 1, folder) == 0 || GetTempFileNameW(folder, L"rn", 0, path) == 0) {
        return NULL;
    }

    /* T marks the file as temporary, and D deletes it when it is closed. */
    return _wfopen(path, L"w+bTD");
}

static bool read_back(FILE *stream, byte_buffer *contents)
{
    long long size = _ftelli64(stream);
    TRY(!ferror(stream) && size >= 0 && fseek(stream, 0, SEEK_SET) == 0);

    contents->data = calloc((size_t)size + 1, 1);
    TRY(contents->data);
    contents->size = fread(contents->data, 1, (size_t)size, stream);
    return contents->size == (size_t)size;
}

bool memory_stream_close(FILE *stream, byte_buffer *contents)
{
    bool ok = read_back(stream, contents);
    fclose(stream);
    return ok;
}
