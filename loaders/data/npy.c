/* Moves arrays between .npy files and tensors. */
#include "loaders/data/npy.h"

#include "loaders/data/failure.h"
#include "loaders/data/npy_header.h"
#include "loaders/data/npy_strings.h"
#include "loaders/data/save.h"
#include "pipeline/base/element.h"

#include <stdlib.h>
#include <string.h>

/* This comes before any allocation, so that a damaged shape cannot ask for a large one. */
static bool check_data_size(const npy_header *header, size_t available)
{
    size_t needed = header->element_size;
    for (int axis = 0; axis < header->rank; axis++) {
        if (__builtin_mul_overflow(needed, header->shape[axis], &needed)) {
            return FAIL("the array's shape is too large to be real");
        }
    }

    return needed == available ||
           FAIL("the file is %s: its array needs %zu bytes, and it has %zu",
                available < needed ? "cut short" : "damaged or holds several arrays", needed,
                available);
}

/* In Fortran order the first axis varies fastest, so the index is counted up from that end. */
static void copy_from_fortran_order(const npy_header *header, const char *source, rn_tensor *tensor)
{
    size_t size = rn_dtype_size(header->dtype);
    char *target = rn_tensor_mutable_data(tensor);
    int64_t index[NPY_MAX_RANK] = {0};

    for (size_t i = 0; i < rn_tensor_count(tensor); i++) {
        size_t position = 0;
        for (int axis = 0; axis < header->rank; axis++) {
            position = position * (size_t)header->shape[axis] + (size_t)index[axis];
        }
        memcpy(target + position * size, source + i * size, size);

        for (int axis = 0; axis < header->rank && ++index[axis] == header->shape[axis]; axis++) {
            index[axis] = 0;
        }
    }
}

static void swap_bytes(rn_tensor *tensor)
{
    size_t size = rn_dtype_size(rn_tensor_dtype(tensor));
    char *element = rn_tensor_mutable_data(tensor);

    for (size_t i = 0; i < rn_tensor_count(tensor); i++, element += size) {
        for (size_t low = 0, high = size - 1; low < high; low++, high--) {
            char byte = element[low];
            element[low] = element[high];
            element[high] = byte;
        }
    }
}

/* NumPy takes any byte but zero as true, while a tensor must hold 0 or 1. */
static void normalize_bools(rn_tensor *tensor)
{
    uint8_t *bools = rn_tensor_mutable_data(tensor);
    for (size_t i = 0; i < rn_tensor_count(tensor); i++) {
        bools[i] = bools[i] != 0;
    }
}

static bool make_tensor(const npy_header *header, const void *elements, rn_tensor **tensor)
{
    TRY(succeeded(rn_tensor_create(header->dtype, header->shape, header->rank, tensor)));

    if (header->is_fortran_order) {
        copy_from_fortran_order(header, elements, *tensor);
    } else if (rn_tensor_count(*tensor) > 0) {
        memcpy(rn_tensor_mutable_data(*tensor), elements, rn_tensor_bytes(*tensor));
    }
    return true;
}

static bool make_strings(const npy_header *header, const char *cells, size_t size,
                         rn_tensor **tensor)
{
    rn_string *strings = NULL;
    rn_tensor *borrowing = NULL;
    bool ok = npy_strings_decode(header, cells, size / header->element_size, &strings) &&
              make_tensor(header, strings, &borrowing) &&
              succeeded(rn_tensor_clone(borrowing, tensor));

    rn_tensor_free(borrowing);
    free(strings);
    return ok;
}

bool npy_decode(byte_buffer contents, rn_tensor **tensor)
{
    npy_header header;
    TRY(npy_header_parse(contents, &header));

    const char *data = contents.data + header.data_offset;
    size_t size = contents.size - header.data_offset;
    TRY(check_data_size(&header, size));
    if (header.dtype == RN_STRING) {
        return make_strings(&header, data, size, tensor);
    }

    TRY(make_tensor(&header, data, tensor));
    if (header.dtype == RN_BOOL) {
        normalize_bools(*tensor);
    } else if (header.is_byte_swapped) {
        swap_bytes(*tensor);
    }
    return true;
}

bool npy_read(const char *path, rn_tensor **tensor)
{
    byte_buffer contents;
    TRY(file_read(path, &contents));

    bool ok = npy_decode(contents, tensor) || FAIL_WITHIN("%s", path);
    free(contents.data);
    return ok;
}

static bool encode_as_is(const rn_tensor *tensor, byte_buffer *contents)
{
    rn_dtype dtype = rn_tensor_dtype(tensor);
    TRY(!dtype_is_container(dtype) ||
        FAIL("a .npy file cannot hold a container; name a .npz file"));

    npy_header type = {.letter = (char)rn_element_kind_of(dtype),
                       .element_size = rn_dtype_size(dtype)};
    TRY(dtype != RN_STRING || npy_strings_measure(tensor, &type));

    char header[NPY_HEADER_CAPACITY];
    size_t header_size = npy_header_format(tensor, &type, header);
    size_t data_size = 0;
    TRY((!__builtin_mul_overflow(rn_tensor_count(tensor), type.element_size, &data_size) &&
         !__builtin_add_overflow(header_size, data_size, &contents->size)) ||
        FAIL_MEMORY());

    contents->data = calloc(contents->size, 1);
    TRY(contents->data || FAIL_MEMORY());

    memcpy(contents->data, header, header_size);
    if (dtype == RN_STRING) {
        npy_strings_encode(tensor, &type, contents->data + header_size);
    } else if (data_size > 0) {
        memcpy(contents->data + header_size, rn_tensor_data(tensor), data_size);
    }
    return true;
}

bool npy_encode(const rn_tensor *tensor, byte_buffer *contents)
{
    rn_dtype dtype = rn_element_numpy_dtype(rn_tensor_dtype(tensor));
    if (dtype == rn_tensor_dtype(tensor)) {
        return encode_as_is(tensor, contents);
    }

    rn_tensor *wider = NULL;
    bool ok = succeeded(rn_tensor_convert(tensor, dtype, &wider)) && encode_as_is(wider, contents);
    rn_tensor_free(wider);
    return ok;
}

bool npy_write(const char *path, const rn_tensor *tensor)
{
    byte_buffer contents;
    TRY(npy_encode(tensor, &contents) || FAIL_WITHIN("cannot write %s", path));

    bool ok = save_bytes(path, contents);
    free(contents.data);
    return ok;
}
