/* The groups of nodes that front ends, back ends and steps share. */
#include "loaders/card/features/emit.h"

rn_status rn_emit_table(rn_builder *builder, rn_ints shape, table_entry *entry, const void *context,
                        const rn_wire **table)
{
    rn_tensor *tensor = NULL;
    STATUS_TRY(rn_tensor_create(RN_F32, shape.at, (int)shape.count, &tensor));

    float *entries = rn_tensor_mutable_data(tensor);
    size_t count = rn_tensor_count(tensor);
    for (size_t i = 0; i < count; i++) {
        entries[i] = (float)entry(context, (int64_t)i);
    }

    *table = rn_builder_constant(builder, NULL, tensor);
    rn_tensor_free(tensor);
    return RN_OK;
}

const rn_wire *rn_emit_length(rn_builder *builder, const rn_wire *signal)
{
    return APPLY("Gather", APPLY("Shape", signal), INTS(TIME_AXIS));
}

const rn_wire *rn_emit_padding(rn_builder *builder, const rn_wire *signal, int64_t before,
                               int64_t after, const char *mode)
{
    if (before == 0 && after == 0) {
        return signal;
    }
    return APPLY_WITH("Pad", rn_string_attribute("mode", mode), signal, INTS(before, after), NULL,
                      INTS(TIME_AXIS));
}

const rn_wire *rn_emit_fit(rn_builder *builder, const rn_wire *signal, int64_t length)
{
    const rn_wire *lacking = APPLY("Sub", INTS(length), rn_emit_length(builder, signal));
    const rn_wire *pads = APPLY_WITH("Concat", rn_int_attribute("axis", 0), INTS(0), lacking);
    return APPLY("Pad", signal, pads, NULL, INTS(TIME_AXIS));
}

const rn_wire *rn_emit_windows(rn_builder *builder, const rn_wire *signal, int64_t size,
                               int64_t hop)
{
    if (size == 1 && hop == 1) {
        return APPLY("Unsqueeze", signal, INTS(TIME_AXIS + 1));
    }

    const rn_wire *length = APPLY("Squeeze", rn_emit_length(builder, signal));
    const rn_wire *starts = APPLY("Range", INT(0), APPLY("Sub", length, INT(size - 1)), INT(hop));
    const rn_wire *offsets = APPLY("Range", INT(0), INT(size), INT(1));
    const rn_wire *indices = APPLY("Add", APPLY("Unsqueeze", starts, INTS(1)), offsets);
    return APPLY_WITH("Gather", rn_int_attribute("axis", TIME_AXIS), signal, indices);
}
