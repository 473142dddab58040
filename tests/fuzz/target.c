/* Checks, choices and files for the fuzz targets. */
#include "tests/fuzz/target.h"

#include "runtime/base/table.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

void fuzz_stop(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: finding: %s (last error: %s)\n", file, line, condition,
            rn_last_error());
    abort();
}

bool fuzz_succeeded(rn_status status)
{
    FUZZ_CHECK(status == RN_OK || rn_last_error()[0] != '\0');
    return status == RN_OK;
}

fuzz_choices fuzz_choices_for(const uint8_t *bytes, size_t size)
{
    return (fuzz_choices){rn_hash(0, bytes, size)};
}

size_t fuzz_choose(fuzz_choices *choices, size_t count)
{
    choices->state = rn_hash(choices->state, NULL, 0);
    return choices->state % count;
}

rn_options *fuzz_options(fuzz_choices *choices)
{
    rn_options *options = NULL;
    FUZZ_CHECK(rn_options_create(&options) == RN_OK);

    rn_options_set_memory_limit(options, FUZZ_MEMORY_LIMIT);
    rn_options_set_optimize(options, fuzz_choose(choices, 4) > 0);
    rn_options_set_isa(options, fuzz_choose(choices, 4) > 0 ? RN_ISA_BEST : RN_ISA_SCALAR);
    FUZZ_CHECK(rn_options_set_threads(options, fuzz_choose(choices, 16) > 0 ? 1 : 3) == RN_OK);

    /* Some loads are cut short, at one of many points. */
    double seconds = fuzz_choose(choices, 16) > 0 ? 0 : 1e-5 * (double)fuzz_choose(choices, 100);
    FUZZ_CHECK(rn_options_set_load_time_limit(options, seconds) == RN_OK);
    return options;
}

void fuzz_read_tensor(const rn_tensor *tensor)
{
    rn_tensor *copy = NULL;
    FUZZ_CHECK(rn_tensor_clone(tensor, &copy) == RN_OK);
    rn_tensor_free(copy);
}

static char folder[] = P_tmpdir "/runnel-fuzz-XXXXXX";

static int remove_entry(const char *path, const struct stat *entry, int kind, struct FTW *place)
{
    (void)entry;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_folder(void)
{
    static bool exists;
    if (!exists) {
        FUZZ_CHECK(mkdtemp(folder) != NULL && atexit(remove_folder) == 0);
        exists = true;
    }
    return folder;
}

const char *fuzz_write_file(const char *name, const void *bytes, size_t size)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", fuzz_folder(), name);

    /* Some file systems flush to the disk when a file is truncated and written again. */
    remove(path);
    FILE *file = fopen(path, "wb");
    FUZZ_CHECK(file != NULL && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return path;
}
