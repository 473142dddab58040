/*
 * Unpacking a protobuf message that may be huge or damaged.
 *
 * protobuf-c copies every byte that it parses, stops at 2 GiB, recurses without bound, and gives no
 * reason when it fails. So it is handed only a skeleton of the file: checked against the limits
 * below, without the fields that the schema lacks, and with an Extent in place of bulk data.
 */
#ifndef RN_ONNX_PRESCAN_H
#define RN_ONNX_PRESCAN_H

#include "runtime/base/arena.h"
#include "runtime/base/mapping.h"

#include <protobuf-c/protobuf-c.h>

enum {
    RN_ONNX_MAX_DEPTH = 100,        /* a subgraph takes three levels */
    RN_ONNX_MAX_MESSAGES = 4000000, /* nodes, attributes, tensors and so on, together */
    RN_ONNX_MAX_REPEATS = 16,       /* of one message's singular fields, which are then merged */
    RN_ONNX_MAX_NAME = 65536,       /* bytes of any `string` */
};

/* The message lives in `arena`, and its extents lie within `file`. */
RN_MUST_CHECK rn_status rn_onnx_unpack(const ProtobufCMessageDescriptor *type, rn_mapping file,
                                       rn_arena *arena, ProtobufCMessage **message);

#endif
