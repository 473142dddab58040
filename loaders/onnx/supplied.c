/* Weights and files of external data that the options supply, in place of the model's own. */
#include "loaders/onnx/reader.h"
#include "runtime/tensor/indirect.h"

#include <string.h>

static rn_status index_pins(const rn_pin *pins, rn_arena *arena, rn_table *table)
{
    for (const rn_pin *pin = pins; pin != NULL; pin = pin->next) {
        bool is_latest = rn_table_find_named(table, pin->name) == NULL;
        if (is_latest && !rn_table_add_named(table, arena, (void *)pin)) {
            return RN_FAIL_MEMORY();
        }
    }
    return RN_OK;
}

rn_status rn_onnx_index_supplies(rn_onnx_reader *reader, const rn_options *options)
{
    if (options == NULL) {
        return RN_OK;
    }

    RN_TRY(index_pins(options->weights, &reader->scratch, &reader->supplied_weights));
    return index_pins(options->data_files, &reader->scratch, &reader->supplied_files);
}

rn_status rn_onnx_keep_supply(rn_onnx_reader *reader, const rn_pin *supply, rn_tensor *copy)
{
    size_t size = rn_tensor_deep_bytes(&supply->tensor);
    void *data = rn_arena_allocate(&reader->source->arena, size, 1);
    if (data == NULL) {
        return RN_FAIL_MEMORY();
    }

    *copy = supply->tensor;
    rn_tensor_move_deep(copy, data);
    reader->source->stored_bytes += size;
    return RN_OK;
}

static bool has_form_of(const rn_tensor *tensor, const RnOnnx__Tensor *message)
{
    return (int32_t)tensor->dtype == message->data_type &&
           (size_t)tensor->rank == message->n_dims &&
           (tensor->rank == 0 ||
            memcmp(tensor->shape, message->dims, message->n_dims * sizeof *message->dims) == 0);
}

rn_status rn_onnx_read_dense_weight(rn_onnx_reader *reader, const RnOnnx__Tensor *message,
                                    rn_source_weight *weight)
{
    weight->name = rn_onnx_keep_string(reader, message->name);

    const rn_pin *supply = rn_table_find_named(&reader->supplied_weights, weight->name);
    if (supply == NULL) {
        return rn_onnx_read_tensor(reader, message, &weight->tensor);
    }
    if (!has_form_of(&supply->tensor, message)) {
        return RN_FAIL(RN_BAD_INPUT, "the value that replaces it needs the same dtype and shape");
    }
    return rn_onnx_keep_supply(reader, supply, &weight->tensor);
}
