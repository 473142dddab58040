/* What tests of kernels share: every table that can run here, and arrays between guard pages. */
#include "tests/support/kernels.h"

#include "runtime/base/integer.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_MAPPINGS = 1024
};

static struct {
    void *start;
    size_t size;
} mappings[MAX_MAPPINGS];
static size_t mapping_count;

const rn_kernels *test_table(size_t index)
{
    static const rn_isa all[] = {RN_ISA_SCALAR, RN_ISA_AVX2, RN_ISA_AVX512, RN_ISA_NEON};

    for (size_t i = 0; i < RN_COUNT_OF(all); i++) {
        const rn_kernels *kernels = NULL;
        if (rn_kernels_select(all[i], &kernels) == RN_OK && index-- == 0) {
            return kernels;
        }
    }
    return NULL;
}

void test_each_table(void (*check)(const rn_kernels *kernels))
{
    for (size_t i = 0; test_table(i) != NULL; i++) {
        check(test_table(i));
        test_release_guarded();
    }
}

void *test_guarded(size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t usable = rn_size_round_up(size, page);

    char *start = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(start != MAP_FAILED && mapping_count < MAX_MAPPINGS);
    REQUIRE(mprotect(start + page, usable, PROT_READ | PROT_WRITE) == 0);

    mappings[mapping_count].start = start;
    mappings[mapping_count].size = usable + 2 * page;
    mapping_count++;

    /* Overruns are the commoner fault. */
    bool guard_start = test_random_int(0, 3) == 0;
    return start + page + (guard_start ? 0 : usable - size);
}

float *test_guarded_floats(size_t count)
{
    float *values = test_guarded(count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)test_random_real(-1.0, 1.0);
    }
    return values;
}

void test_release_guarded(void)
{
    while (mapping_count > 0) {
        mapping_count--;
        munmap(mappings[mapping_count].start, mappings[mapping_count].size);
    }
}

bool test_same_bits(const float *left, const float *right, size_t count)
{
    return memcmp((const void *)left, (const void *)right, count * sizeof *left) == 0;
}
