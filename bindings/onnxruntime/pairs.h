/* Maps from text to text, in the order of their keys. */
#ifndef ORT_PAIRS_H
#define ORT_PAIRS_H

#include "bindings/onnxruntime/status.h"

/* All zeros is an empty one. It owns its texts. GetKeyValue reads it. */
struct OrtKeyValuePairs {
    char **keys;
    char **values;
    size_t count;
};

/* Adds a pair, or replaces the value of its key. */
OrtStatus *ort_pairs_set(OrtKeyValuePairs *pairs, const char *key, const char *value);
OrtStatus *ort_pairs_set_all(OrtKeyValuePairs *pairs, const OrtKeyValuePairs *source);

/* The same for an entry of a configuration, which has limits. */
OrtStatus *ort_pairs_configure(OrtKeyValuePairs *pairs, const char *key, const char *value);

void ort_pairs_clear(OrtKeyValuePairs *pairs);

/* Frees `*text`, and puts a copy of `replacement` there. Either may be NULL. */
OrtStatus *ort_replace_text(char **text, const char *replacement);

#endif
