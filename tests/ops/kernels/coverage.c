/* Puts a stub before each function of a table, which sets a flag and jumps on to the function. */
#include "tests/ops/kernels/coverage.h"

#include "ops/kernels/activation.h"
#include "ops/kernels/attention.h"
#include "ops/kernels/block_gemm.h"
#include "ops/kernels/byte_pooling.h"
#include "ops/kernels/depthwise.h"
#include "ops/kernels/elementwise.h"
#include "ops/kernels/fold.h"
#include "ops/kernels/gates.h"
#include "ops/kernels/gemm.h"
#include "ops/kernels/integer_gemm.h"
#include "ops/kernels/integer_winograd.h"
#include "ops/kernels/linear_attention.h"
#include "ops/kernels/matrix_vector.h"
#include "ops/kernels/narrow_gemm.h"
#include "ops/kernels/norm.h"
#include "ops/kernels/planes.h"
#include "ops/kernels/pooling.h"
#include "ops/kernels/quad_gemm.h"
#include "ops/kernels/transpose.h"
#include "ops/kernels/winograd.h"
#include "runtime/base/integer.h"
#include "tests/ops/kernels/timings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The assembly below repeats these two. */
enum {
    MAX_STUBS = 1024,
    STUB_SIZE = 32,
};

bool stub_was_called[MAX_STUBS];
const char *stub_targets[MAX_STUBS];
extern const char stubs[MAX_STUBS][STUB_SIZE];

/* C cannot pass on arguments whose types it does not know. */
#if defined(__x86_64__)
#define STUB                                  \
    "movb $1, stub_was_called + stub(%rip)\n" \
    "jmp *stub_targets + 8 * stub(%rip)\n"
#else
#define STUB                                          \
    "adrp x16, stub_was_called + stub\n"              \
    "mov w17, 1\n"                                    \
    "strb w17, [x16, :lo12:stub_was_called + stub]\n" \
    "adrp x16, stub_targets + 8 * stub\n"             \
    "ldr x16, [x16, :lo12:stub_targets + 8 * stub]\n" \
    "br x16\n"
#endif

__asm__(".pushsection .text\n"
        ".balign 32\n"
        "stubs:\n"
        ".set stub, 0\n"
        ".rept 1024\n" STUB ".balign 32\n"
        ".set stub, stub + 1\n"
        ".endr\n"
        ".popsection\n");

/* The linker's bounds of the program's code. */
extern const char program_start[] __asm__("__executable_start");
extern const char code_end[] __asm__("etext");

static struct {
    const char *table;
    const char *family;
    const void *original; /* the family, and its watched copy */
    const void *copy;
    size_t offset;
} entries[MAX_STUBS];
static size_t entry_count;

static void *lasting_copy(const void *original, size_t size)
{
    static _Alignas(max_align_t) char room[1 << 14];
    static size_t used;

    char *copy = room + used;
    used += rn_size_round_up(size, _Alignof(max_align_t));
    if (used > sizeof room) {
        abort();
    }
    return memcpy(copy, original, size);
}

/* A family holds sizes and functions, and no size is as large as an address in the code. */
static const void *watch_family(const char *table, const char *name, const void *family,
                                size_t size)
{
    for (size_t i = 0; i < entry_count; i++) {
        if (entries[i].original == family) {
            return entries[i].copy;
        }
    }

    const char **words = lasting_copy(family, size);

    for (size_t i = 0; i < size / sizeof *words; i++) {
        uintptr_t word = (uintptr_t)words[i];
        if (word < (uintptr_t)program_start || word >= (uintptr_t)code_end) {
            continue;
        }
        if (entry_count == MAX_STUBS) {
            abort();
        }

        entries[entry_count].table = table;
        entries[entry_count].family = name;
        entries[entry_count].original = family;
        entries[entry_count].copy = words;
        entries[entry_count].offset = i * sizeof *words;
        stub_targets[entry_count] = words[i];
        words[i] = stubs[entry_count++];
    }
    return words;
}

const rn_kernels *coverage_watch(const rn_kernels *table)
{
    rn_kernels *copy = lasting_copy(table, sizeof *table);

#define WATCH(family) \
    copy->family = watch_family(table->name, #family, table->family, sizeof *table->family);
    RN_KERNEL_FAMILIES(WATCH)

    return copy;
}

/*
 * Counts the watched functions that have not been called, and then forgets all calls. Unless `what`
 * is NULL, prints each as lacking it.
 */
static size_t coverage_report(const char *what)
{
    size_t missed = 0;
    for (size_t i = 0; i < entry_count; i++) {
        if (!stub_was_called[i] && what != NULL) {
            printf("\n%s: the function at byte %zu of struct rn_%s_kernels has no %s\n",
                   entries[i].table, entries[i].offset, entries[i].family, what);
        }
        missed += !stub_was_called[i];
        stub_was_called[i] = false;
    }
    return missed;
}

static void every_entry_has_a_check(void)
{
    CU_ASSERT_EQUAL(coverage_report("check"), 0);
}

static void every_entry_has_a_timing(void)
{
    test_each_table(time_kernels);
    CU_ASSERT_EQUAL(coverage_report("timing"), 0);
}

static void an_entry_that_nothing_calls_is_found(void)
{
    size_t uncalled = coverage_report(NULL);

    float element = 0.0f;
    test_table(0)->activation->exp(&element, &element, 1);
    CU_ASSERT(uncalled > 0 && coverage_report(NULL) == uncalled - 1);
}

const test_case coverage_checks[] = {
    TEST(every_entry_has_a_check),
    TEST(every_entry_has_a_timing),
    TEST(an_entry_that_nothing_calls_is_found),
    {0},
};
