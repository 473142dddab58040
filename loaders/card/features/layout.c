/* Finds which axis of a model's port holds which part of the features, and moves them there. */
#include "loaders/card/features/layout.h"

#include "loaders/card/features/emit.h"
#include "loaders/card/features/sizes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEATURE_RANK = RN_AXIS_BATCH, /* the roles before it are the features' own axes, in order */
    NAME_CAPACITY = 512,
    NOWHERE = -1,
};

typedef struct {
    const rn_port *port;
    const rn_card_stream *stream;
    int64_t sizes[RN_AXIS_BATCH + 1]; /* for each role; that of time is not used */
    feature_layout *layout;
} layout_search;

static int axis_of(const feature_layout *layout, rn_feature_axis role)
{
    for (int axis = 0; axis < layout->rank; axis++) {
        if (layout->axes[axis] == role) {
            return axis;
        }
    }
    return NOWHERE;
}

static bool is_named_as_time(const layout_search *search, int axis)
{
    char symbol[NAME_CAPACITY];
    rn_dim_print(rn_port_dim(search->port, axis), symbol, sizeof symbol);
    const char *name = rn_port_name(search->port);
    size_t length = strlen(name);

    for (size_t i = 0; i < search->stream->axis_count; i++) {
        const char *word = search->stream->axes[i];
        bool is_position = strncmp(word, name, length) == 0 && word[length] == ':';
        long index = is_position ? strtol(word + length + 1, NULL, 10) : 0;
        if (is_position ? index == axis || index == axis - search->layout->rank
                        : strcmp(word, symbol) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_named_as_batch(const rn_port *port, int axis)
{
    char symbol[NAME_CAPACITY];
    rn_dim_print(rn_port_dim(port, axis), symbol, sizeof symbol);
    return strcasestr(symbol, "batch") != NULL || strcmp(symbol, "B") == 0 ||
           strcmp(symbol, "N") == 0;
}

static bool may_have_role(const layout_search *search, int axis, rn_feature_axis role)
{
    int64_t size = rn_port_size(search->port, axis);
    if (search->layout->axes[axis] != RN_AXIS_BATCH) {
        return false;
    }
    return role == RN_AXIS_TIME ? size != 1 && !is_named_as_batch(search->port, axis)
                                : size == search->sizes[role];
}

/* Gives the role to the axis that can have it. False if there are several. */
static bool assign(const layout_search *search, rn_feature_axis role)
{
    int count = 0;
    for (int axis = 0; axis < search->layout->rank; axis++) {
        if (may_have_role(search, axis, role)) {
            search->layout->axes[axis] = role;
            count++;
        }
    }
    return count <= 1;
}

static bool guess(const layout_search *search)
{
    static const rn_feature_axis sized_roles[] = {RN_AXIS_BINS, RN_AXIS_PARTS, RN_AXIS_CHANNELS};

    feature_layout *layout = search->layout;
    layout->rank = rn_port_rank(search->port);
    if (layout->rank < 0 || layout->rank > RN_MAX_FEATURE_AXES) {
        return false;
    }
    for (int axis = 0; axis < layout->rank; axis++) {
        layout->axes[axis] = is_named_as_time(search, axis) ? RN_AXIS_TIME : RN_AXIS_BATCH;
    }

    for (size_t i = 0; i < sizeof sized_roles / sizeof *sized_roles; i++) {
        if (search->sizes[sized_roles[i]] > 1 && !assign(search, sized_roles[i])) {
            return false;
        }
    }
    return axis_of(layout, RN_AXIS_TIME) != NOWHERE || assign(search, RN_AXIS_TIME);
}

static bool fits(const layout_search *search)
{
    const feature_layout *layout = search->layout;
    int rank = rn_port_rank(search->port);
    bool is_fitting = rank < 0 || rank == layout->rank;

    for (int axis = 0; is_fitting && axis < layout->rank; axis++) {
        rn_feature_axis role = layout->axes[axis];
        int64_t size = rank < 0 ? -1 : rn_port_size(search->port, axis);
        is_fitting = (role == RN_AXIS_BATCH || axis_of(layout, role) == axis) &&
                     (role == RN_AXIS_TIME || size < 0 || size == search->sizes[role]);
    }
    for (rn_feature_axis role = 0; role < RN_AXIS_BATCH; role++) {
        is_fitting &= search->sizes[role] == 1 || axis_of(layout, role) != NOWHERE;
    }
    return is_fitting;
}

rn_status rn_layout_find(const rn_card_port *sections, const rn_card_stream *stream,
                         const rn_port *port, feature_layout *layout)
{
    const rn_features_section *features = sections->features;
    *layout = (feature_layout){.rank = features->layout_rank, .dtype = rn_port_dtype(port)};
    memcpy(layout->axes, features->layout, sizeof layout->axes);

    layout_search search = {
        port,
        stream,
        {sections->audio->channels, 1, rn_features_bins(features), rn_features_parts(features), 1},
        layout,
    };
    if ((layout->rank == 0 && !guess(&search)) || !fits(&search)) {
        return STATUS_FAIL(RN_INVALID_MODEL,
                           "its shape is %s, and the features have %" PRId64 " %s bins and %d "
                           "channel%s: check those, and name the axes with a \"layout\" such as "
                           "[batch, time, bins%s]",
                           rn_port_shape_text(port), search.sizes[RN_AXIS_BINS],
                           search.sizes[RN_AXIS_PARTS] > 1 ? "complex" : "real",
                           sections->audio->channels, sections->audio->channels > 1 ? "s" : "",
                           search.sizes[RN_AXIS_PARTS] > 1 ? ", parts" : "");
    }

    int time = axis_of(layout, RN_AXIS_TIME);
    layout->frames = time == NOWHERE ? 1 : rn_port_rank(port) < 0 ? -1 : rn_port_size(port, time);
    return RN_OK;
}

/* The three moves from features to a port: drop some axes, order the rest, and add batches. */
typedef struct {
    int64_t absent[FEATURE_RANK];
    int64_t order[FEATURE_RANK];
    int64_t inverse_order[FEATURE_RANK];
    int64_t batches[RN_MAX_FEATURE_AXES];
    size_t absent_count;
    size_t kept_count;
    size_t batch_count;
} axis_moves;

static axis_moves moves_to(const feature_layout *layout)
{
    axis_moves moves = {0};
    int64_t places[FEATURE_RANK];
    for (rn_feature_axis role = 0; role < RN_AXIS_BATCH; role++) {
        places[role] = (int64_t)role - (int64_t)moves.absent_count;
        if (axis_of(layout, role) == NOWHERE) {
            moves.absent[moves.absent_count++] = role;
        }
    }

    for (int axis = 0; axis < layout->rank; axis++) {
        if (layout->axes[axis] == RN_AXIS_BATCH) {
            moves.batches[moves.batch_count++] = axis;
        } else {
            moves.inverse_order[places[layout->axes[axis]]] = (int64_t)moves.kept_count;
            moves.order[moves.kept_count++] = places[layout->axes[axis]];
        }
    }
    return moves;
}

static const rn_wire *move(rn_builder *builder, const rn_wire *value, rn_ints dropped,
                           rn_ints order, rn_ints added)
{
    if (dropped.count > 0) {
        value = APPLY("Squeeze", value, rn_builder_ints(builder, dropped));
    }
    if (order.count > 1) {
        value = APPLY_WITH("Transpose", rn_ints_attribute("perm", order), value);
    }
    return added.count > 0 ? APPLY("Unsqueeze", value, rn_builder_ints(builder, added)) : value;
}

const rn_wire *rn_emit_to_layout(rn_builder *builder, const feature_layout *layout,
                                 const rn_wire *features)
{
    axis_moves moves = moves_to(layout);
    const rn_wire *value =
        move(builder, features, (rn_ints){moves.absent, moves.absent_count},
             (rn_ints){moves.order, moves.kept_count}, (rn_ints){moves.batches, moves.batch_count});
    return layout->dtype == RN_F32 || layout->dtype == RN_DTYPE_UNKNOWN
               ? value
               : APPLY("CastLike", value, rn_builder_scalar(builder, layout->dtype, 0));
}

const rn_wire *rn_emit_from_layout(rn_builder *builder, const feature_layout *layout,
                                   const rn_wire *value)
{
    axis_moves moves = moves_to(layout);
    value = layout->dtype == RN_F32 ? value : APPLY("CastLike", value, FLOAT(0));
    return move(builder, value, (rn_ints){moves.batches, moves.batch_count},
                (rn_ints){moves.inverse_order, moves.kept_count},
                (rn_ints){moves.absent, moves.absent_count});
}
