/* Ending a program at the first thing that is not as it should be. */
#ifndef EXPECT_H
#define EXPECT_H

#include <runnel/runnel.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void expect_at(bool holds, const char *condition, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s (last error: %s)\n", line, condition, rn_last_error());
        exit(EXIT_FAILURE);
    }
}

static inline bool are_near(const float *actual, const float *expected, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!(fabsf(actual[i] - expected[i]) <= 1e-6f)) {
            return false;
        }
    }
    return true;
}

static inline bool holds_floats(const rn_tensor *tensor, const float *expected, size_t count)
{
    return tensor != NULL && rn_tensor_dtype(tensor) == RN_F32 &&
           rn_tensor_count(tensor) == count && are_near(rn_tensor_data(tensor), expected, count);
}

#define FLOATS(...) (const float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}) / sizeof(float)

#define EXPECT(condition) expect_at(condition, #condition, __LINE__)
#define EXPECT_OK(call) EXPECT((call) == RN_OK)
#define EXPECT_TEXT(actual, expected) EXPECT(strcmp(actual, expected) == 0)
#define EXPECT_FLOATS(tensor, ...) EXPECT(holds_floats(tensor, FLOATS(__VA_ARGS__)))

#endif
