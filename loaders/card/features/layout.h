/* Between features as [channels, frames, bins, parts] and the axes that a model has for them. */
#ifndef RN_CARD_FEATURES_LAYOUT_H
#define RN_CARD_FEATURES_LAYOUT_H

#include "runnel/builder.h"
#include "runnel/card.h"

typedef struct {
    rn_feature_axis axes[RN_MAX_FEATURE_AXES];
    int rank;
    rn_dtype dtype;
    int64_t frames; /* that the model takes or gives at once; -1 for any number */
} feature_layout;

/* Takes the card's `layout`, or else tells it from the port's shape and the card's time axes. */
rn_status rn_layout_find(const rn_card_port *sections, const rn_card_stream *stream,
                         const rn_port *port, feature_layout *layout);

const rn_wire *rn_emit_to_layout(rn_builder *builder, const feature_layout *layout,
                                 const rn_wire *features);
const rn_wire *rn_emit_from_layout(rn_builder *builder, const feature_layout *layout,
                                   const rn_wire *value);

#endif
