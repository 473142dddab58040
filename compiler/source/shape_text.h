/* Reading a shape as people write it, such as "[batch, 80, time]". */
#ifndef RN_SOURCE_SHAPE_TEXT_H
#define RN_SOURCE_SHAPE_TEXT_H

#include "compiler/source/source.h"

/* Sets the port's rank, and its axes, which are made in `arena`. The brackets are optional. */
RN_MUST_CHECK rn_status rn_parse_shape_text(const char *text, rn_arena *arena,
                                            rn_source_port *port);

#endif
