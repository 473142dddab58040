/* Maps from text to text. */
#include "bindings/onnxruntime/pairs.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_CONFIG_KEY = 1024,
    LONGEST_CONFIG_VALUE = 8192,
};

OrtStatus *ort_replace_text(char **text, const char *replacement)
{
    char *copy = NULL;
    if (replacement != NULL && (copy = strdup(replacement)) == NULL) {
        return ort_fail_memory();
    }

    free(*text);
    *text = copy;
    return NULL;
}

/* Says whether `key` is there. Its place is where it stands, or where it would. */
static bool find(const OrtKeyValuePairs *pairs, const char *key, size_t *place)
{
    size_t end = pairs->count;
    for (*place = 0; *place < end;) {
        size_t middle = *place + (end - *place) / 2;
        if (strcmp(pairs->keys[middle], key) < 0) {
            *place = middle + 1;
        } else {
            end = middle;
        }
    }
    return *place < pairs->count && strcmp(pairs->keys[*place], key) == 0;
}

static bool grow(char ***list, size_t count)
{
    char **grown = realloc(*list, (count + 1) * sizeof *grown);
    *list = grown != NULL ? grown : *list;
    return grown != NULL;
}

static void insert(char **list, size_t count, size_t place, char *text)
{
    memmove(&list[place + 1], &list[place], (count - place) * sizeof *list);
    list[place] = text;
}

static void erase(char **list, size_t count, size_t place)
{
    free(list[place]);
    memmove(&list[place], &list[place + 1], (count - place - 1) * sizeof *list);
}

OrtStatus *ort_pairs_set(OrtKeyValuePairs *pairs, const char *key, const char *value)
{
    size_t place = 0;
    if (find(pairs, key, &place)) {
        return ort_replace_text(&pairs->values[place], value);
    }

    char *key_copy = strdup(key);
    char *value_copy = strdup(value);
    if (key_copy == NULL || value_copy == NULL || !grow(&pairs->keys, pairs->count) ||
        !grow(&pairs->values, pairs->count)) {
        free(key_copy);
        free(value_copy);
        return ort_fail_memory();
    }

    insert(pairs->keys, pairs->count, place, key_copy);
    insert(pairs->values, pairs->count, place, value_copy);
    pairs->count++;
    return NULL;
}

OrtStatus *ort_pairs_set_all(OrtKeyValuePairs *pairs, const OrtKeyValuePairs *source)
{
    for (size_t i = 0; i < source->count; i++) {
        ORT_TRY(ort_pairs_set(pairs, source->keys[i], source->values[i]));
    }
    return NULL;
}

OrtStatus *ort_pairs_configure(OrtKeyValuePairs *pairs, const char *key, const char *value)
{
    if (key == NULL || key[0] == '\0' || strlen(key) > LONGEST_CONFIG_KEY) {
        return ort_fail(ORT_INVALID_ARGUMENT, "a config key must have 1 to %d bytes",
                        LONGEST_CONFIG_KEY);
    }
    if (value == NULL || strlen(value) > LONGEST_CONFIG_VALUE) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the value of \"%s\" must have 0 to %d bytes", key,
                        LONGEST_CONFIG_VALUE);
    }
    return ort_pairs_set(pairs, key, value);
}

void ort_pairs_clear(OrtKeyValuePairs *pairs)
{
    for (size_t i = 0; i < pairs->count; i++) {
        free(pairs->keys[i]);
        free(pairs->values[i]);
    }
    free(pairs->keys);
    free(pairs->values);
    *pairs = (OrtKeyValuePairs){0};
}

void CreateKeyValuePairs(OrtKeyValuePairs **pairs)
{
    *pairs = calloc(1, sizeof **pairs);
}

void ReleaseKeyValuePairs(OrtKeyValuePairs *pairs)
{
    if (pairs != NULL) {
        ort_pairs_clear(pairs);
        free(pairs);
    }
}

void AddKeyValuePair(OrtKeyValuePairs *pairs, const char *key, const char *value)
{
    if (key != NULL && key[0] != '\0' && value != NULL) {
        ReleaseStatus(ort_pairs_set(pairs, key, value));
    }
}

const char *GetKeyValue(const OrtKeyValuePairs *pairs, const char *key)
{
    size_t place = 0;
    return key != NULL && find(pairs, key, &place) ? pairs->values[place] : NULL;
}

void GetKeyValuePairs(const OrtKeyValuePairs *pairs, const char *const **keys,
                      const char *const **values, size_t *count)
{
    *keys = (const char *const *)pairs->keys;
    *values = (const char *const *)pairs->values;
    *count = pairs->count;
}

void RemoveKeyValuePair(OrtKeyValuePairs *pairs, const char *key)
{
    size_t place = 0;
    if (key != NULL && find(pairs, key, &place)) {
        erase(pairs->keys, pairs->count, place);
        erase(pairs->values, pairs->count, place);
        pairs->count--;
    }
}
