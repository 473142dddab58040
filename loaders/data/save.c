/* Saves through a draft, and words its failures. */
#include "loaders/data/save.h"

#include "loaders/data/failure.h"
#include "loaders/data/os/draft.h"
#include "loaders/data/os/identity.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct save_draft {
    const char *name; /* as the caller gave it */
    file_draft *file;
};

static bool fail_to_write(const char *path)
{
    return FAIL("cannot write %s: %s", path, strerror(errno));
}

char *save_real_path(const char *path)
{
    return draft_target_name(path);
}

bool save_is_standard_output(const char *path)
{
    file_identity named;
    file_identity output;
    return strcmp(path, FILE_STANDARD_STREAM) == 0 ||
           (identify_path(path, &named) && identify_stream(stdout, &output) &&
            identity_compare(&named, &output) == 0);
}

bool save_check_access(const char *path)
{
    return save_is_standard_output(path) || draft_is_allowed(path) || fail_to_write(path);
}

static file_draft *open_draft(const char *path)
{
    if (!save_is_standard_output(path)) {
        return draft_open(path);
    }
    return fflush(stdout) == 0 ? draft_open(NULL) : NULL;
}

bool save_begin(const char *path, save_draft **draft)
{
    *draft = NULL;
    save_draft *made = malloc(sizeof *made);
    TRY(made || FAIL_MEMORY());

    *made = (save_draft){.name = path, .file = open_draft(path)};
    if (!made->file) {
        fail_to_write(path);
        free(made);
        return false;
    }
    *draft = made;
    return true;
}

bool save_write(save_draft *draft, const char *bytes, size_t size)
{
    return draft_write(draft->file, bytes, size) || fail_to_write(draft->name);
}

void save_discard(const save_draft *draft)
{
    draft_remove(draft->file);
}

bool save_end(save_draft *draft, bool is_whole)
{
    bool ok = is_whole && (draft_commit(draft->file) || fail_to_write(draft->name));
    if (!ok) {
        save_discard(draft);
    }

    draft_close(draft->file);
    free(draft);
    return ok;
}

bool save_bytes(const char *path, byte_buffer contents)
{
    save_draft *draft = NULL;
    return save_begin(path, &draft) &&
           save_end(draft, save_write(draft, contents.data, contents.size));
}
