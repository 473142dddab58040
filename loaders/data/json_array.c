/* Turns nested arrays, as cJSON reads them, into a tensor. */
#include "loaders/data/json_array.h"

#include "loaders/data/element.h"
#include "loaders/data/failure.h"
#include "loaders/data/text_file.h"

#include <cJSON.h>
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* cJSON holds numbers as doubles, which tell integers apart only below this. */
#define EXACT_INTEGERS 0x1p53

enum {
    MAX_RANK = 12,
    MAX_FILE_MIB = 64,
    QUOTED_BYTES = 20,
};

typedef struct {
    rn_dtype dtype;
    int64_t shape[MAX_RANK];
    int rank;
    void *elements; /* doubles or rn_strings; NULL while the arrays are only checked */
    size_t count;
    bool has_fraction;
} array_reader;

/* cJSON stops at the bracket of such an array, and just past that of an object. */
static bool is_at_trailing_comma(const char *text, const char *fault)
{
    const char *bracket = fault > text && fault[-1] == '}' ? fault - 1 : fault;
    const char *before = bracket;
    while (before > text && isspace((unsigned char)before[-1])) {
        before--;
    }
    return (*bracket == ']' || *bracket == '}') && before > text && before[-1] == ',';
}

static bool parse(const char *text, cJSON **tree)
{
    const char *fault = text;
    const bool allows_nothing_after = true;
    *tree = cJSON_ParseWithOpts(text, &fault, allows_nothing_after);
    if (*tree) {
        return true;
    }

    size_t line = text_line_at(text, fault);
    TRY(!is_at_trailing_comma(text, fault) ||
        FAIL("line %zu: JSON allows no comma before a closing bracket", line));

    int length = (int)strcspn(fault, "\r\n");
    TRY(*fault || FAIL("line %zu: the JSON ends too early", line));
    return FAIL("line %zu: this is not valid JSON, at \"%.*s\"", line,
                length < QUOTED_BYTES ? length : QUOTED_BYTES, fault);
}

static bool take_element(array_reader *reader, const cJSON *item)
{
    size_t index = reader->count++;

    if (reader->dtype == RN_STRING) {
        TRY(cJSON_IsString(item) || FAIL("element %zu is not a string", index));
        if (reader->elements) {
            ((rn_string *)reader->elements)[index] =
                (rn_string){item->valuestring, strlen(item->valuestring)};
        }
        return true;
    }

    TRY(!cJSON_IsString(item) ||
        FAIL("element %zu is the text \"%s\", not a number", index, item->valuestring));
    TRY(cJSON_IsNumber(item) || cJSON_IsBool(item) ||
        FAIL("element %zu is %s, not a number", index, cJSON_IsNull(item) ? "null" : "an object"));

    double number = cJSON_IsBool(item) ? cJSON_IsTrue(item) : item->valuedouble;
    bool may_round = element_kind_of(reader->dtype) == ELEMENT_FLOAT;
    TRY(fabs(number) < (may_round ? INFINITY : EXACT_INTEGERS) ||
        FAIL("element %zu is too large to be read exactly from JSON; use a .npy file", index));

    reader->has_fraction |= number != trunc(number);
    if (reader->elements) {
        ((double *)reader->elements)[index] = number;
    }
    return true;
}

static bool take_all(array_reader *reader, const cJSON *item, int axis)
{
    TRY((bool)cJSON_IsArray(item) == (axis < reader->rank) ||
        FAIL("the arrays differ in depth, at element %zu", reader->count));
    if (axis == reader->rank) {
        return take_element(reader, item);
    }

    TRY(cJSON_GetArraySize(item) == reader->shape[axis] ||
        FAIL("the arrays differ in length: one has %d items and the first %" PRId64
             ", at element %zu",
             cJSON_GetArraySize(item), reader->shape[axis], reader->count));
    for (const cJSON *child = item->child; child; child = child->next) {
        TRY(take_all(reader, child, axis + 1));
    }
    return true;
}

/* The first array at each depth gives the shape, which is checked before memory is spent on it. */
static bool measure(const cJSON *root, array_reader *reader)
{
    const cJSON *first = root;
    for (; cJSON_IsArray(first); first = first->child) {
        TRY(reader->rank < MAX_RANK || FAIL("arrays may nest %d deep", MAX_RANK));
        reader->shape[reader->rank++] = cJSON_GetArraySize(first);
    }

    if (reader->dtype == RN_DTYPE_UNKNOWN && cJSON_IsString(first)) {
        reader->dtype = RN_STRING;
    }
    TRY(take_all(reader, root, 0));

    if (reader->dtype == RN_DTYPE_UNKNOWN) {
        reader->dtype = reader->has_fraction ? RN_F32 : RN_I64;
    }
    return true;
}

static bool convert(const cJSON *root, rn_dtype dtype, rn_tensor **tensor)
{
    TRY(!dtype_is_container(dtype) ||
        FAIL("JSON cannot give a %s; use a .npz", rn_dtype_name(dtype)));

    array_reader reader = {.dtype = dtype};
    TRY(measure(root, &reader));

    bool is_text = reader.dtype == RN_STRING;
    rn_tensor *read = NULL;
    TRY(succeeded(
        rn_tensor_create(is_text ? RN_STRING : RN_F64, reader.shape, reader.rank, &read)));

    reader.elements = rn_tensor_mutable_data(read);
    reader.count = 0;
    bool ok =
        take_all(&reader, root, 0) && (is_text ? succeeded(rn_tensor_clone(read, tensor))
                                               : elements_convert(read, reader.dtype, tensor));
    rn_tensor_free(read);
    return ok;
}

static bool choose_member(const cJSON *object, const char *name, const cJSON **chosen)
{
    *chosen = NULL;
    for (const cJSON *member = object->child; member; member = member->next) {
        if (strcmp(member->string, name) == 0) {
            TRY(!*chosen || FAIL("\"%s\" is given twice", name));
            *chosen = member;
        }
    }
    return *chosen || FAIL("this is an object, and has no member \"%s\"", name);
}

bool json_array_parse(const char *text, const char *name, rn_dtype dtype, rn_tensor **tensor)
{
    cJSON *tree = NULL;
    TRY(parse(text, &tree));

    const cJSON *root = tree;
    bool ok =
        (!cJSON_IsObject(tree) || choose_member(tree, name, &root)) && convert(root, dtype, tensor);
    cJSON_Delete(tree);
    return ok;
}

bool json_array_read(const char *path, const char *name, rn_dtype dtype, rn_tensor **tensor)
{
    char *text = NULL;
    bool ok = text_file_read(path, MAX_FILE_MIB, &text) &&
              (json_array_parse(text, name, dtype, tensor) || FAIL_WITHIN("%s", path));
    free(text);
    return ok;
}

bool json_array_is_inline(const char *word)
{
    char first = word[strspn(word, " ")];
    if (first == '[' || first == '{') {
        return true;
    }

    cJSON *tree = cJSON_ParseWithOpts(word, NULL, true);
    bool is_json = tree != NULL;
    cJSON_Delete(tree);
    return is_json;
}
