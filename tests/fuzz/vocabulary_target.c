/* Fuzzes the reader of a CTC model's vocabulary, as JSON and as lines. */
#include "pipeline/transcribe/alphabet.h"
#include "tests/fuzz/target.h"

#include <string.h>

static void read_as(const char *name, const uint8_t *bytes, size_t size)
{
    const rn_transcribe_section section = {
        .vocabulary = fuzz_write_file(name, bytes, size),
        .separator = "|",
    };

    ctc_alphabet alphabet = {0};
    if (fuzz_succeeded(rn_alphabet_read(&section, &alphabet))) {
        for (size_t i = 0; i < alphabet.count; i++) {
            FUZZ_CHECK(!alphabet.spellings[i] || strlen(alphabet.spellings[i]) <= size);
        }
    }
    rn_alphabet_release(&alphabet);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    read_as("vocab.json", bytes, size);
    read_as("tokens.txt", bytes, size);
    return 0;
}
