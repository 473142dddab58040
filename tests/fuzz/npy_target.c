/* Fuzzes the reader of .npy files. Whatever it reads must survive being written and read again. */
#include "loaders/data/failure.h"
#include "loaders/data/npy.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <string.h>

static void check_round_trip(const rn_tensor *tensor)
{
    byte_buffer written = {0};
    byte_buffer written_again = {0};
    rn_tensor *again = NULL;

    FUZZ_CHECK(npy_encode(tensor, &written));
    FUZZ_CHECK(npy_decode(written, &again));
    FUZZ_CHECK(npy_encode(again, &written_again));
    FUZZ_CHECK(written.size == written_again.size &&
               memcmp(written.data, written_again.data, written.size) == 0);

    rn_tensor_free(again);
    free(written_again.data);
    free(written.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    rn_tensor *tensor = NULL;
    if (npy_decode((byte_buffer){(char *)bytes, size}, &tensor)) {
        check_round_trip(tensor);
        rn_tensor_free(tensor);
    } else {
        FUZZ_CHECK(failure_message()[0] != '\0');
    }
    return 0;
}
