/*
 * A model that goes in steps, behind a front end. It becomes the body of a Scan over the windows of
 * its features, so the whole is an ordinary model of a whole sound, which runs or streams as any.
 *
 * A stream carries few states of a Scan, and some models have a hundred. So all pieces of one dtype
 * lie end to end in one *bundle*.
 */
#include "loaders/card/features/emit.h"
#include "loaders/card/features/joining.h"
#include "loaders/card/features/sizes.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_STATE_RANK = 16,
    MAX_STATE_SIZE = INT32_MAX,
    NAME_CAPACITY = 512,
};

typedef struct {
    rn_dtype dtype;
    int64_t size;
    const rn_wire *wire; /* in the body */
} state_bundle;

typedef struct {
    state_bundle *bundle;
    int64_t start;
    int64_t size;
    int64_t shape[MAX_STATE_RANK];
    int rank;
} state_piece;

typedef struct {
    card_joining *job;
    rn_builder *body;
    state_piece *pieces;
    state_bundle *bundles;
    size_t bundle_count;

    /* Of the Scan: the bundles, and then the job's ports. */
    const rn_wire **inputs;
    const rn_wire **outputs;

    const rn_wire **wires; /* room for one for each piece */
    const rn_wire **parts;
} stepping;

static bool grows(const rn_port *input, const rn_port *output, int axis)
{
    char before[NAME_CAPACITY];
    char after[NAME_CAPACITY];
    if (rn_port_size(input, axis) >= 0 || rn_port_rank(output) != rn_port_rank(input)) {
        return false;
    }

    rn_dim_print(rn_port_dim(input, axis), before, sizeof before);
    rn_dim_print(rn_port_dim(output, axis), after, sizeof after);
    return strstr(after, before) != NULL && strchr(after, '+') != NULL && !strchr(after, '(');
}

/* As in a stream, an axis that varies has the size 1 unless it is pinned. */
static rn_status measure(const rn_port *input, const rn_port *output, state_piece *piece)
{
    piece->rank = rn_port_rank(input);
    if (piece->rank < 0 || piece->rank > MAX_STATE_RANK) {
        return STATUS_FAIL(RN_UNSUPPORTED, "it has no declared shape");
    }

    piece->size = 1;
    for (int axis = 0; axis < piece->rank; axis++) {
        int64_t size = rn_port_size(input, axis) < 0 ? 1 : rn_port_size(input, axis);
        if (grows(input, output, axis)) {
            return STATUS_FAIL(RN_UNSUPPORTED, "it grows, but behind \"features\" it cannot");
        }
        if (size > 0 && piece->size > MAX_STATE_SIZE / size) {
            return STATUS_FAIL(RN_LIMIT, "it is past the limit of %d elements", MAX_STATE_SIZE);
        }
        piece->shape[axis] = size;
        piece->size *= size;
    }
    return RN_OK;
}

static rn_status place_piece(stepping *steps, const rn_card_state *state, state_piece *piece)
{
    const rn_model *bare = steps->job->bare;
    size_t input = 0;
    size_t output = 0;
    STATUS_TRY(rn_model_find_input(bare, state->input, &input));
    STATUS_TRY(rn_model_find_output(bare, state->output, &output));
    STATUS_TRY(measure(rn_model_input(bare, input), rn_model_output(bare, output), piece));

    rn_dtype dtype = rn_port_dtype(rn_model_input(bare, input));
    size_t index = 0;
    while (index < steps->bundle_count && steps->bundles[index].dtype != dtype) {
        index++;
    }
    steps->bundle_count += index == steps->bundle_count;

    piece->bundle = &steps->bundles[index];
    piece->bundle->dtype = dtype;
    piece->start = piece->bundle->size;
    piece->bundle->size += piece->size;
    return RN_OK;
}

static void unpack_state(const stepping *steps)
{
    for (size_t i = 0; i < steps->bundle_count; i++) {
        rn_builder *builder = steps->job->builder;
        state_bundle *bundle = &steps->bundles[i];
        const rn_wire *zero = rn_builder_scalar(builder, bundle->dtype, 0);
        steps->inputs[i] = APPLY("Expand", zero, INTS(bundle->size));
        bundle->wire = rn_builder_input(steps->body, "state", bundle->dtype, NULL);
    }

    for (size_t i = 0; i < steps->job->stream->state_count; i++) {
        rn_builder *builder = steps->body;
        const state_piece *piece = &steps->pieces[i];
        const rn_wire *flat = APPLY("Slice", piece->bundle->wire, INTS(piece->start),
                                    INTS(piece->start + piece->size));
        const rn_wire *shape =
            rn_builder_ints(builder, (rn_ints){piece->shape, (size_t)piece->rank});
        steps->wires[i] = APPLY_WITH("Reshape", rn_int_attribute("allowzero", true), flat, shape);
    }
}

static void pack_state(const stepping *steps, const state_bundle *bundle)
{
    rn_builder *builder = steps->body;
    size_t count = 0;
    for (size_t i = 0; i < steps->job->stream->state_count; i++) {
        if (steps->pieces[i].bundle == bundle) {
            steps->parts[count++] = APPLY("Reshape", steps->wires[i], INTS(-1));
        }
    }

    rn_builder_output(builder, "state",
                      rn_builder_apply(builder, "", "Concat", (rn_wires){steps->parts, count},
                                       RN_ATTRIBUTES(rn_int_attribute("axis", 0))));
}

/* As in a stream, zeros stand before the first frames, and fill the last step. */
static rn_status cut_into_steps(const card_joining *job, const joined_port *input,
                                const rn_wire **windows)
{
    int64_t window = input->layout.frames > 0 ? input->layout.frames : 1;
    int64_t hop = window;
    for (size_t i = 0; i < job->stream->input_count; i++) {
        const rn_card_streamed_input *given = &job->stream->inputs[i];
        if (strcmp(given->name, input->sections->name) == 0 && given->window > 0) {
            window = given->window;
            hop = given->hop > 0 ? given->hop : window;
        }
    }
    if (input->layout.frames >= 0 && window != input->layout.frames) {
        return STATUS_FAIL(RN_INVALID_MODEL, "it takes a window of %" PRId64 " frames",
                           input->layout.frames);
    }

    const rn_wire *padded =
        rn_emit_padding(job->builder, input->wire, window - hop, hop - 1, "constant");
    *windows = rn_emit_windows(job->builder, padded, window, hop);
    return RN_OK;
}

static rn_status fill_body(stepping *steps)
{
    card_joining *job = steps->job;
    for (size_t i = 0; i < job->stream->state_count; i++) {
        const rn_card_state *state = &job->stream->states[i];
        STATUS_TRY(
            rn_concerning("state", state->input, place_piece(steps, state, &steps->pieces[i])));
    }
    unpack_state(steps);

    for (size_t i = 0; i < job->input_count; i++) {
        joined_port *input = &job->inputs[i];
        const rn_wire **windows = &steps->inputs[steps->bundle_count + i];
        STATUS_TRY(
            rn_concerning("input", input->sections->name, cut_into_steps(job, input, windows)));
        input->wire = rn_builder_input(steps->body, "window", RN_F32, NULL);
    }

    STATUS_TRY(rn_emit_model(job, steps->body, steps->wires));
    for (size_t i = 0; i < steps->bundle_count; i++) {
        pack_state(steps, &steps->bundles[i]);
    }
    for (size_t i = 0; i < job->output_count; i++) {
        rn_builder_output(steps->body, "step", job->outputs[i].wire);
    }
    return RN_OK;
}

/* A spectrum's steps follow one another in time. Any other output has a frame for each step. */
static rn_status add_scan(const stepping *steps)
{
    card_joining *job = steps->job;
    rn_builder *builder = job->builder;
    int64_t *axes =
        rn_card_allocate(&job->memory, job->input_count + job->output_count, sizeof *axes);
    if (axes == NULL) {
        return STATUS_FAIL_MEMORY();
    }

    int64_t *output_axes = axes + job->input_count;
    for (size_t i = 0; i < job->input_count; i++) {
        axes[i] = TIME_AXIS;
    }
    for (size_t i = 0; i < job->output_count; i++) {
        output_axes[i] = job->outputs[i].sections->features != NULL ? TIME_AXIS : 0;
    }

    rn_attributes attributes = RN_ATTRIBUTES(
        rn_graph_attribute("body", steps->body),
        rn_int_attribute("num_scan_inputs", (int64_t)job->input_count),
        rn_ints_attribute("scan_input_axes", (rn_ints){axes, job->input_count}),
        rn_ints_attribute("scan_output_axes", (rn_ints){output_axes, job->output_count}));
    rn_builder_apply_many(builder, "", "Scan",
                          (rn_wires){steps->inputs, steps->bundle_count + job->input_count},
                          attributes, steps->outputs, steps->bundle_count + job->output_count);

    for (size_t i = 0; i < job->output_count; i++) {
        const rn_features_section *features = job->outputs[i].sections->features;
        const rn_wire *stacked = steps->outputs[steps->bundle_count + i];
        job->outputs[i].wire =
            features != NULL ? APPLY("Reshape", stacked, INTS(0, -1, rn_features_bins(features), 2))
                             : stacked;
    }
    return RN_OK;
}

rn_status rn_emit_steps(card_joining *job)
{
    card_memory *memory = &job->memory;
    size_t count = job->stream->state_count;
    stepping steps = {
        .job = job,
        .body = rn_builder_subgraph(job->builder),
        .pieces = rn_card_allocate(memory, count, sizeof *steps.pieces),
        .bundles = rn_card_allocate(memory, count, sizeof *steps.bundles),
        .inputs = rn_card_allocate(memory, count + job->input_count, sizeof(rn_wire *)),
        .outputs = rn_card_allocate(memory, count + job->output_count, sizeof(rn_wire *)),
        .wires = rn_card_allocate(memory, count, sizeof(rn_wire *)),
        .parts = rn_card_allocate(memory, count, sizeof(rn_wire *)),
    };
    if (!steps.pieces || !steps.bundles || !steps.inputs || !steps.outputs || !steps.wires ||
        !steps.parts) {
        return STATUS_FAIL_MEMORY();
    }

    const card_node *stream = rn_card_member(&job->card->root, "stream");
    STATUS_TRY(rn_card_locate(stream->place, fill_body(&steps)));
    return add_scan(&steps);
}
