/* Comparing ASCII words without regard to case. The C library's answers follow the host's locale.
 */
#ifndef RN_BASE_ASCII_H
#define RN_BASE_ASCII_H

#include <stdbool.h>

static inline int rn_ascii_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static inline bool rn_ascii_equal_in_any_case(const char *left, const char *right)
{
    while (*left != '\0' && rn_ascii_lower(*left) == rn_ascii_lower(*right)) {
        left++;
        right++;
    }
    return *left == '\0' && *right == '\0';
}

#endif
