/* What every fuzz target shares. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include "runnel/runnel.h"

/* Each target defines this. It returns 0, unless it finds a fault and ends the process. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* With the limits that a careful host would set, whatever runs for much longer has hung. */
enum {
    FUZZ_MEMORY_LIMIT = 32 * 1024 * 1024
};
#define FUZZ_TIME_LIMIT 0.05

#define FUZZ_CHECK(condition) ((condition) ? (void)0 : fuzz_stop(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_stop(const char *condition, const char *file, int line);

/* Whether a call succeeded. A failure is no fault, unless it comes without a message. */
bool fuzz_succeeded(rn_status status);

/* Choices that follow from the input, so that a finding repeats. */
typedef struct {
    uint64_t state;
} fuzz_choices;

fuzz_choices fuzz_choices_for(const uint8_t *bytes, size_t size);
size_t fuzz_choose(fuzz_choices *choices, size_t count);

/* Options with the memory limit, and some choice of optimizer, kernels and threads. */
rn_options *fuzz_options(fuzz_choices *choices);

/* Reads all that a tensor holds, so that the sanitizers see whether it is there. */
void fuzz_read_tensor(const rn_tensor *tensor);

/* A folder that lasts as long as the process, and the path of a file that is written into it. */
const char *fuzz_folder(void);
const char *fuzz_write_file(const char *name, const void *bytes, size_t size);

#endif
