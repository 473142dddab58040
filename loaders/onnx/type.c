/* Reads declared types, without their shapes. */
#include "loaders/onnx/reader.h"

static rn_status read_element_type(int32_t number, rn_fact *fact)
{
    *fact = (rn_fact){.rank = RN_RANK_UNKNOWN};
    return number != RN_DTYPE_UNKNOWN ? rn_onnx_read_dtype(number, &fact->dtype) : RN_OK;
}

static rn_status read_container_type(rn_onnx_reader *reader, const RnOnnx__Type *type,
                                     rn_fact *fact)
{
    rn_fact *items = RN_ARENA_NEW(&reader->source->arena, rn_fact, 2);
    if (items == NULL) {
        return RN_FAIL_MEMORY();
    }
    fact->items = items;

    if (type->map_type != NULL) {
        fact->dtype = RN_DTYPE_MAP;
        RN_TRY(read_element_type(type->map_type->key_type, &items[RN_MAP_KEYS]));
        if (rn_dtype_is_integer(items[RN_MAP_KEYS].dtype)) {
            items[RN_MAP_KEYS].dtype = RN_I64;
        }
        return rn_onnx_read_type(reader, type->map_type->value_type, &items[RN_MAP_VALUES]);
    }

    bool is_sequence = type->sequence_type != NULL;
    fact->dtype = is_sequence ? RN_DTYPE_SEQUENCE : RN_DTYPE_OPTIONAL;
    const RnOnnx__ListType *list = is_sequence ? type->sequence_type : type->optional_type;
    return rn_onnx_read_type(reader, list->elem_type, items);
}

rn_status rn_onnx_read_type(rn_onnx_reader *reader, const RnOnnx__Type *type, rn_fact *fact)
{
    *fact = (rn_fact){.rank = RN_RANK_UNKNOWN};
    if (type == NULL) {
        return RN_OK;
    }

    if (type->sparse_tensor_type != NULL || type->opaque_type != NULL) {
        return RN_FAIL(RN_UNSUPPORTED, "it is %s, which is not supported",
                       type->opaque_type != NULL ? "an opaque value" : "a sparse tensor");
    }
    if (type->sequence_type != NULL || type->map_type != NULL || type->optional_type != NULL) {
        return read_container_type(reader, type, fact);
    }
    return type->tensor_type != NULL ? read_element_type(type->tensor_type->elem_type, fact)
                                     : RN_OK;
}
