/* Turns nested arrays, as cJSON reads them, into a tensor. */
#include "loaders/data/json_array.h"

#include "loaders/base/json_text.h"
#include "loaders/base/whole_file.h"
#include "loaders/data/failure.h"
#include "pipeline/base/element.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* cJSON holds numbers as doubles, which tell integers apart only below this. */
#define EXACT_INTEGERS 0x1p53

enum {
    MAX_RANK = 12,
    MAX_FILE_MIB = 64,
};

typedef struct {
    rn_dtype dtype;
    int64_t shape[MAX_RANK];
    int rank;
    void *elements; /* doubles or rn_strings; NULL while the arrays are only checked */
    size_t count;
    bool has_fraction;
} array_reader;

static bool take_element(array_reader *reader, const cJSON *item)
{
    size_t index = reader->count++;

    if (reader->dtype == RN_STRING) {
        TRY(cJSON_IsString(item) || FAIL("element %zu is not a string", index));
        if (reader->elements) {
            ((rn_string *)reader->elements)[index] =
                (rn_string){item->valuestring, rn_json_restore(item->valuestring)};
        }
        return true;
    }

    TRY(!cJSON_IsString(item) ||
        FAIL("element %zu is the text \"%s\", not a number", index, item->valuestring));
    TRY(cJSON_IsNumber(item) || cJSON_IsBool(item) ||
        FAIL("element %zu is %s, not a number", index, cJSON_IsNull(item) ? "null" : "an object"));

    double number = cJSON_IsBool(item) ? cJSON_IsTrue(item) : item->valuedouble;
    bool may_round = rn_element_kind_of(reader->dtype) == ELEMENT_FLOAT;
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
    bool ok = take_all(&reader, root, 0) &&
              (is_text ? succeeded(rn_tensor_clone(read, tensor))
                       : succeeded(rn_elements_convert(read, reader.dtype, tensor)));
    rn_tensor_free(read);
    return ok;
}

static bool choose_member(const cJSON *object, const value_request *request, const cJSON **chosen)
{
    const char *name = request->name;
    *chosen = cJSON_GetObjectItemCaseSensitive(object, name);
    TRY(*chosen || FAIL("this is an object, and has no member \"%s\"", name));

    for (const cJSON *member = object->child; member; member = member->next) {
        TRY(member == *chosen || strcmp(member->string, name) != 0 ||
            FAIL("\"%s\" is given twice", name));
        TRY(member == *chosen || !request->check_other ||
            request->check_other(request->context, member->string));
    }
    return true;
}

bool json_array_parse(const char *text, const value_request *request, rn_dtype dtype,
                      rn_tensor **tensor)
{
    cJSON *tree = NULL;
    TRY(succeeded(rn_json_parse(text, &tree)));

    const cJSON *root = tree;
    bool ok = (!cJSON_IsObject(tree) || choose_member(tree, request, &root)) &&
              convert(root, dtype, tensor);
    cJSON_Delete(tree);
    return ok;
}

bool json_array_read(const char *path, const value_request *request, rn_dtype dtype,
                     rn_tensor **tensor)
{
    char *text = NULL;
    bool ok = succeeded(rn_read_text_file(path, MAX_FILE_MIB, &text)) &&
              (json_array_parse(text, request, dtype, tensor) || FAIL_WITHIN("%s", path));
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
