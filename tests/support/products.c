/* The plain twin of a product's last steps, for the tests of every kernel that ends in them. */
#include "tests/support/products.h"

#include "ops/kernels/summation.h"
#include "runtime/os/cpu.h"

#include <math.h>
#include <string.h>

float test_multiply_add(const rn_kernels *kernels, float left, float right, float addend)
{
#ifndef FP_FAST_FMAF
    bool is_armv7 = (kernels->needs & RN_CPU_ARMV7_NEON) != 0;
    if (kernels->isa == RN_ISA_SCALAR || is_armv7) {
        return left * right + addend;
    }
#endif
    if (kernels->isa == RN_ISA_SIMD128 && strcmp(kernels->name, "relaxed") != 0) {
        return left * right + addend;
    }
    return fmaf(left, right, addend);
}

test_sum test_sum_start(const rn_kernels *kernels, size_t terms)
{
    return (test_sum){kernels, .block_length = rn_sum_block_length(terms)};
}

void test_sum_add_product(test_sum *sum, float left, float right)
{
    sum->block = test_multiply_add(sum->kernels, left, right, sum->block);
    if (++sum->count % sum->block_length == 0) {
        sum->earlier_blocks += sum->block;
        sum->block = 0;
    }
}

float test_sum_total(const test_sum *sum)
{
    return sum->earlier_blocks + sum->block;
}

rn_epilogue test_random_epilogue(size_t columns)
{
    int64_t last_kind = test_random_int(0, 1) ? RN_ACTIVATION_CLIP : RN_ACTIVATION_GELU_TANH;

    rn_epilogue epilogue = {.activation = {.alpha = -0.5f, .beta = 0.75f}};
    epilogue.activation.kind = (rn_activation_kind)test_random_int(0, last_kind);
    epilogue.bias = test_random_int(0, 2) ? test_guarded_floats(columns) : NULL;
    epilogue.residual_last = test_random_int(0, 1);
    return epilogue;
}

float test_finish(const rn_kernels *kernels, const rn_epilogue *epilogue, size_t column, float sum,
                  const float *residual)
{
    if (epilogue->bias != NULL) {
        sum += epilogue->bias[column];
    }
    if (residual != NULL && !epilogue->residual_last) {
        sum += *residual;
    }

    kernels->activation->apply(&epilogue->activation, &sum, &sum, 1);
    return residual != NULL && epilogue->residual_last ? sum + *residual : sum;
}

const void *test_unaligned_floats(size_t count, const float **copy)
{
    *copy = test_guarded_floats(count);

    size_t size = count * sizeof(float);
    char *bytes = test_guarded(size + 2);
    return memcpy(bytes + 1, *copy, size);
}

void test_each_table_and_thread_count(int rounds,
                                      void (*check)(const rn_kernels *kernels, rn_workers *workers))
{
    static const int thread_counts[] = {1, 3, 16};

    for (size_t i = 0; i < RN_COUNT_OF(thread_counts); i++) {
        rn_allocator heap = {0};
        rn_workers *workers = NULL;
        rn_thread_pool pool = {0};
        REQUIRE_OK(rn_workers_create(&heap, &pool, thread_counts[i], &workers));

        for (size_t table = 0; test_table(table) != NULL; table++) {
            for (int round = 0; round < rounds; round++) {
                check(test_table(table), workers);
                test_release_guarded();
            }
        }
        rn_workers_free(workers);
    }
}
