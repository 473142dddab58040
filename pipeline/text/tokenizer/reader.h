/*
 * Reading the fields of a tokenizer.json into memory that lasts as long as the tokenizer.
 *
 * A reader keeps its first failure. After that its functions give harmless values, so a caller
 * reads all that it needs and looks at `status` once.
 */
#ifndef RN_TOKENIZER_READER_H
#define RN_TOKENIZER_READER_H

#include "loaders/base/json_text.h"
#include "runnel/tensor.h"

#include <stdbool.h>

enum {
    MAX_TOKEN_ID = (1 << 22) - 1,
    MAX_TOKEN_BYTES = 4096,
};

typedef struct owned_object owned_object;

typedef struct {
    rn_status status;
    const char *section; /* the key at the top of the file, for messages */
    owned_object *owned;
} file_reader;

void rn_reader_fail(file_reader *reader, rn_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Keeps the status of a call that has set its own message. Returns whether all is well so far. */
bool rn_reader_check(file_reader *reader, rn_status status);

/* Adds an object to `owned`. On failure it is released at once, and the result is NULL. */
void *rn_reader_own(file_reader *reader, void *object, void (*release)(void *));

/* Zeroed memory that the caller frees, or NULL. */
void *rn_reader_borrow(file_reader *reader, size_t count, size_t item_size);

/* The same, but owned. */
void *rn_reader_allocate(file_reader *reader, size_t count, size_t item_size);

void rn_owned_release(owned_object *owned);

/* The member, which must be an array. */
const cJSON *rn_field_list(file_reader *reader, const cJSON *object, const char *key);

/* `fallback` stands for a member that is absent or null. */
bool rn_field_flag(file_reader *reader, const cJSON *object, const char *key, bool fallback);
size_t rn_field_count(file_reader *reader, const cJSON *object, const char *key, size_t fallback);

/* An owned copy, of at most MAX_TOKEN_BYTES. With a NULL `fallback` the member must be there. */
rn_string rn_field_string(file_reader *reader, const cJSON *object, const char *key,
                          const char *fallback);

/* A string of just one character. */
rn_string rn_field_character(file_reader *reader, const cJSON *object, const char *key);

/* The member's place among `names`, which end with NULL. The first stands for an absent one. */
size_t rn_field_choice(file_reader *reader, const cJSON *object, const char *key,
                       const char *const *names);

int32_t rn_read_token_id(file_reader *reader, const cJSON *number);

/* How to read the parts of one "type". A list of these ends with a NULL type. */
typedef struct {
    const char *type;
    void (*read)(file_reader *reader, const cJSON *part, void *target);
} part_reader;

/*
 * Reads a part, which may be NULL, by its type. One of the type "Sequence" has more parts under
 * `sequence_key`.
 */
void rn_read_part(file_reader *reader, const cJSON *part, const char *sequence_key,
                  const part_reader *types, void *target);

#endif
