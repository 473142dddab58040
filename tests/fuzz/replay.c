/* Runs a fuzz target on the files that it is given, without libFuzzer. */
#include "loaders/data/failure.h"
#include "loaders/data/file.h"
#include "tests/fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>

int main(int count, char **paths)
{
    for (int i = 1; i < count; i++) {
        fprintf(stderr, "%s\n", paths[i]);

        byte_buffer contents;
        if (!file_read(paths[i], &contents)) {
            fprintf(stderr, "%s\n", failure_message());
            return EXIT_FAILURE;
        }
        LLVMFuzzerTestOneInput((const uint8_t *)contents.data, contents.size);
        free(contents.data);
    }
    return count > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
