/* Converting between float16 and float32. The compiler uses AArch64's instructions for __fp16. */
#include "runtime/os/halves.h"

#include <string.h>

size_t rn_half_widen(void *floats, const void *halves, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        __fp16 half;
        memcpy(&half, (const char *)halves + i * sizeof half, sizeof half);
        memcpy((char *)floats + i * sizeof(float), &(float){half}, sizeof(float));
    }
    return count;
}

size_t rn_half_narrow(void *halves, const void *floats, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, (const char *)floats + i * sizeof value, sizeof value);
        memcpy((char *)halves + i * sizeof(__fp16), &(__fp16){value}, sizeof(__fp16));
    }
    return count;
}
