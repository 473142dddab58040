/*
 * Short ways to add nodes. Axis 1 of every wire here is time, and axis 0 holds the channels. The
 * macros use a variable called `builder`.
 */
#ifndef RN_CARD_FEATURES_EMIT_H
#define RN_CARD_FEATURES_EMIT_H

#include "loaders/base/try.h"
#include "runnel/builder.h"

#define APPLY(name, ...) \
    rn_builder_apply(builder, "", name, RN_WIRES(__VA_ARGS__), RN_NO_ATTRIBUTES)
#define APPLY_WITH(name, attribute, ...) \
    rn_builder_apply(builder, "", name, RN_WIRES(__VA_ARGS__), RN_ATTRIBUTES(attribute))

#define FLOAT(value) rn_builder_scalar(builder, RN_F32, (double)(value))
#define INT(value) rn_builder_scalar(builder, RN_I64, (double)(value))
#define INTS(...) rn_builder_ints(builder, RN_INTS(__VA_ARGS__))

enum {
    TIME_AXIS = 1
};

/* A float32 constant, whose elements `entry` gives in row-major order. */
typedef double table_entry(const void *context, int64_t index);
rn_status rn_emit_table(rn_builder *builder, rn_ints shape, table_entry *entry, const void *context,
                        const rn_wire **table);

/* The number of frames, as a list of one. */
const rn_wire *rn_emit_length(rn_builder *builder, const rn_wire *signal);

/* `mode` is one of Pad's. */
const rn_wire *rn_emit_padding(rn_builder *builder, const rn_wire *signal, int64_t before,
                               int64_t after, const char *mode);

/* Cuts a signal to `length` frames, or adds zeros. */
const rn_wire *rn_emit_fit(rn_builder *builder, const rn_wire *signal, int64_t length);

/* The whole windows of a signal. Axis 1 then counts them, and axis 2 their frames. */
const rn_wire *rn_emit_windows(rn_builder *builder, const rn_wire *signal, int64_t size,
                               int64_t hop);

#endif
