/* Writes outputs as a .npz, or the only one as a .npy. */
#include "cli/outputs.h"

#include "cli/memory.h"
#include "loaders/data/npy.h"
#include "loaders/data/npz.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool outputs_check_path(const char *path, size_t count)
{
    TRY(count == 1 || !file_has_extension(path, ".npy") ||
        FAIL("%s can hold one output, not %zu; name a .npz file", path, count));

    char *copy = must_exist(strdup(path));
    bool ok = access(file_exists(path) ? path : dirname(copy), W_OK) == 0 ||
              FAIL("cannot write %s: %s", path, strerror(errno));
    free(copy);
    return ok;
}

bool outputs_save(const char *path, const rn_model *model, const rn_tensor *const *outputs)
{
    const char **names = allocate_array(rn_model_output_count(model), sizeof *names);
    const rn_tensor **tensors = allocate_array(rn_model_output_count(model), sizeof *tensors);

    size_t count = 0;
    for (size_t i = 0; i < rn_model_output_count(model); i++) {
        if (outputs[i]) {
            names[count] = rn_port_name(rn_model_output(model, i));
            tensors[count++] = outputs[i];
        }
    }

    bool ok = outputs_check_path(path, count) &&
              (file_has_extension(path, ".npy") ? npy_write(path, tensors[0])
                                                : npz_write(path, names, tensors, count));
    free(names);
    free(tensors);
    return ok;
}
