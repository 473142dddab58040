/* Writes a compiled model into a folder, beside whatever else that holds. */
#include "cli/saving/generated.h"

#include "cli/base/memory.h"
#include "loaders/data/os/entries.h"
#include "loaders/data/save.h"
#include "loaders/os/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool make_folder(const char *path)
{
    path_target target = rn_path_target(path);
    if (target != PATH_TO_NOTHING) {
        return target == PATH_TO_FOLDER || FAIL("%s: this is not a folder", path);
    }

    size_t start = (size_t)(rn_path_last_part(path) - path);
    char *parent = format_string("%.*s", start > 0 ? (int)start - 1 : 0, path);
    bool ok = parent[0] == '\0' || make_folder(parent);
    free(parent);

    /* A path that ends in a separator names its parent, and a parallel build may have made it. */
    return ok && (entry_make_folder(path) || rn_path_target(path) == PATH_TO_FOLDER ||
                  FAIL("%s: %s", path, strerror(errno)));
}

static bool was_generated(const char *path)
{
    char line[2 * sizeof RN_CODEGEN_SIGNATURE] = "";
    FILE *file = rn_path_target(path) == PATH_TO_FILE ? rn_open_to_read(path) : NULL;
    if (file) {
        fread(line, 1, sizeof line - 1, file);
        fclose(file);
    }
    return strstr(line, RN_CODEGEN_SIGNATURE) != NULL;
}

static bool check_file(const rn_codegen_file *file, const char *path)
{
    if (file->contents && rn_path_is_listed(path) && !was_generated(path)) {
        return FAIL("%s is not from an earlier compilation, and would be replaced: give the model "
                    "a folder of its own",
                    path);
    }
    return !file->contents || save_check_access(path);
}

/* A program from an earlier compilation would no longer fit the model. */
static bool save_file(const rn_codegen_file *file, const char *path)
{
    if (file->contents) {
        return save_bytes(path, (byte_buffer){(char *)file->contents, file->size});
    }
    return !was_generated(path) || entry_remove_file(path) || FAIL("%s: %s", path, strerror(errno));
}

static bool for_each_file(const rn_codegen_result *generated, const char *folder,
                          bool (*act)(const rn_codegen_file *file, const char *path))
{
    bool ok = true;
    for (size_t i = 0; ok && i < generated->file_count; i++) {
        char *path = format_string("%s/%s", folder, generated->files[i].name);
        ok = act(&generated->files[i], path);
        free(path);
    }
    return ok;
}

bool generated_save(const rn_codegen_result *generated, const char *folder)
{
    TRY(folder[0] != '\0' || FAIL("the folder has no name"));
    return make_folder(folder) && for_each_file(generated, folder, check_file) &&
           for_each_file(generated, folder, save_file);
}
