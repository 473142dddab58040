/* What tests of kernels share: the tables under test, and arrays between guard pages. */
#include "tests/support/kernels.h"

#include "runtime/base/integer.h"
#include "runtime/os/pages.h"
#include "tests/support/guard_pages.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_MAPPINGS = 1024
};

static struct {
    char *start;
    size_t size;
} mappings[MAX_MAPPINGS];
static size_t mapping_count;

static const rn_kernels *tables[TEST_MAX_TABLES];
static size_t table_count;

void test_add_table(const rn_kernels *table)
{
    if (table_count == TEST_MAX_TABLES) {
        abort();
    }
    tables[table_count++] = table;
}

const rn_kernels *test_table(size_t index)
{
    return index < table_count ? tables[index] : NULL;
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
    size_t usable = rn_size_round_up(size, rn_page_size());
    char *start = guard_pages_allocate(usable);
    if (start == NULL || mapping_count == MAX_MAPPINGS) {
        test_stop("no guarded memory", __FILE__, __LINE__);
    }

    mappings[mapping_count].start = start;
    mappings[mapping_count].size = usable;
    mapping_count++;

    /* Overruns are the commoner fault. */
    bool guard_start = test_random_int(0, 3) == 0;
    return start + (guard_start ? 0 : usable - size);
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
        guard_pages_free(mappings[mapping_count].start, mappings[mapping_count].size);
    }
}

bool test_same_bits(const float *left, const float *right, size_t count)
{
    return memcmp((const void *)left, (const void *)right, count * sizeof *left) == 0;
}
