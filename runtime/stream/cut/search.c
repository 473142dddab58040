/*
 * The front only ever grows. A node goes there when it cannot stream, or reads a value that cannot
 * cross the cut, and it takes along all that it is computed from.
 */
#include "runtime/stream/cut/search.h"

#include "runtime/dim/signal.h"
#include "runtime/stream/cut/symbols.h"
#include "runtime/stream/plan/plan.h"

#include <stdio.h>
#include <string.h>

typedef enum {
    SIDE_BACK,
    SIDE_FRONT,
    SIDE_BOTH, /* it computes with weights alone */
} side;

struct rn_cut_search {
    const rn_cutting *cutting;
    rn_graph *graph;
    side *sides; /* by node id */

    rn_cut *cut;
    const rn_value **values; /* one for each crossing */

    /* The last node that had to go to the front. */
    const rn_node *culprit;
    char reason[RN_MESSAGE_CAPACITY / 2];
};

static void exclude(rn_cut_search *search, const rn_node *node, const char *reason)
{
    search->sides[node->id] = SIDE_FRONT;
    if (search->culprit == NULL || node->id > search->culprit->id) {
        search->culprit = node;
        snprintf(search->reason, sizeof search->reason, "%s", reason);
    }
}

rn_status rn_cut_search_give_up(const rn_cut_search *search)
{
    if (search->culprit == NULL) {
        return RN_FAIL(RN_UNSUPPORTED, "nothing is computed along that axis: run the model whole");
    }

    char name[RN_MESSAGE_CAPACITY / 4];
    rn_text text = rn_text_over(name, sizeof name);
    rn_text_append_node(&text, search->culprit);
    return RN_FAIL(RN_UNSUPPORTED,
                   "nothing is left to stream after %s, so run the model whole. That node cannot "
                   "stream: %s",
                   name, search->reason);
}

static side side_of(const rn_cut_search *search, const rn_value *value)
{
    if (value == NULL) {
        return SIDE_BOTH;
    }
    if (value->producer != NULL) {
        return search->sides[value->producer->id];
    }
    return value->is_graph_input || value->fact.data == NULL ? SIDE_FRONT : SIDE_BOTH;
}

static bool reads_from(const rn_cut_search *search, const rn_node *node, side wanted)
{
    for (int i = 0; i < rn_node_use_count(node); i++) {
        if (side_of(search, node->inputs[i]) == wanted) {
            return true;
        }
    }
    return false;
}

/* Where the back computes with the length, it is enough for the front to supply that as data. */
static bool supply_lengths(rn_cut_search *search, const rn_node *node)
{
    bool has_moved = false;
    for (int i = 0; i < node->input_count && (node->op->flags & RN_OP_ELEMENTWISE) != 0; i++) {
        const rn_value *input = node->inputs[i];
        if (side_of(search, input) == SIDE_BACK && input->fact.values != NULL) {
            search->sides[input->producer->id] = SIDE_FRONT;
            has_moved = true;
        }
    }
    return has_moved;
}

bool rn_cut_search_exclude(rn_cut_search *search, const char *label, const char *reason)
{
    bool is_found = false;
    for (const rn_node *node = search->graph->first; node->next != NULL; node = node->next) {
        if (search->sides[node->id] != SIDE_FRONT && strcmp(rn_node_label(node), label) == 0) {
            is_found = true;
            if (!supply_lengths(search, node)) {
                exclude(search, node, reason);
            }
        }
    }
    return is_found;
}

static bool has_fixed_outputs(const rn_node *node)
{
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL && !rn_fact_is_fixed(&node->outputs[i]->fact)) {
            return false;
        }
    }
    return true;
}

/* Adds what the front reads, and then what has no time axis and needs only the front. */
static void complete_front(rn_cut_search *search)
{
    const rn_graph *graph = search->graph;

    for (const rn_node *node = graph->sink->previous; node != NULL; node = node->previous) {
        for (int i = 0; search->sides[node->id] == SIDE_FRONT && i < rn_node_use_count(node); i++) {
            if (side_of(search, node->inputs[i]) == SIDE_BACK) {
                search->sides[node->inputs[i]->producer->id] = SIDE_FRONT;
            }
        }
    }
    for (const rn_node *node = graph->first; node != graph->sink; node = node->next) {
        if (search->sides[node->id] == SIDE_BACK && has_fixed_outputs(node) &&
            !reads_from(search, node, SIDE_BACK)) {
            search->sides[node->id] = SIDE_FRONT;
        }
    }
}

/* RN_NO_AXIS unless exactly one size varies. */
static int only_varying_axis(const rn_fact *fact)
{
    int found = RN_NO_AXIS;
    int count = 0;
    for (int axis = 0; axis < fact->rank; axis++) {
        if (!rn_dim_is_int(fact->shape[axis])) {
            found = axis;
            count++;
        }
    }
    return count == 1 ? found : RN_NO_AXIS;
}

static bool is_listed(const rn_cut_search *search, const rn_value *value)
{
    size_t index = (size_t)value->id;
    return index < search->cut->count && search->values[index] == value;
}

static void list_crossings(rn_cut_search *search)
{
    rn_cut *cut = search->cut;
    cut->count = 0;

    for (const rn_node *node = search->graph->first; node->next != NULL; node = node->next) {
        for (int i = 0; search->sides[node->id] == SIDE_BACK && i < rn_node_use_count(node); i++) {
            rn_value *value = node->inputs[i];
            if (side_of(search, value) != SIDE_FRONT || is_listed(search, value)) {
                continue;
            }

            value->id = (int)cut->count++;
            search->values[value->id] = value;

            rn_crossing *crossing = memset(&cut->crossings[value->id], 0, sizeof *crossing);
            crossing->node = node->id;
            crossing->input = i;
            crossing->time_axis = only_varying_axis(&value->fact);
        }
    }
}

/* The signal's length is `frames` divided by `divisor`. */
typedef struct {
    rn_dims *dims;
    rn_dim frames;
    int64_t divisor;
} ruler;

/* Whether dim / by is a fraction of modest size. */
static bool find_ratio(rn_dims *dims, rn_dim dim, rn_dim by, int64_t *above, int64_t *below)
{
    rn_dim quotient;
    return rn_dim_divide(dims, dim, by, &quotient, below) && rn_dim_get_int(quotient, above) &&
           *below <= RN_LARGEST_RATIO && *above <= RN_LARGEST_RATIO && *above >= -RN_LARGEST_RATIO;
}

/* Divides the length further, if `dim` is then a multiple of it. */
static void refine(ruler *length, rn_dim dim)
{
    int64_t above = 0;
    int64_t below = 1;
    if (!rn_dim_is_int(dim) && find_ratio(length->dims, dim, length->frames, &above, &below)) {
        int64_t divisor = length->divisor / rn_gcd(length->divisor, below) * below;
        length->divisor = divisor <= RN_LARGEST_RATIO ? divisor : length->divisor;
    }
}

/* Whether `dim` is slope * length + offset. */
static bool measure(const ruler *length, rn_dim dim, int64_t *slope, int64_t *offset)
{
    *slope = 0;
    if (rn_dim_get_int(dim, offset)) {
        return true;
    }

    rn_dims *dims = length->dims;
    rn_dim varying = rn_dim_affine(dims, dim, 1, -dim.constant);
    rn_dim unit = rn_dim_affine(dims, length->frames, 1, -length->frames.constant);
    int64_t above = 0;
    int64_t below = 1;
    if (!find_ratio(dims, varying, unit, &above, &below) || length->divisor % below != 0) {
        return false;
    }

    rn_dim rest = rn_dim_sub(dims, rn_dim_affine(dims, dim, below, 0),
                             rn_dim_affine(dims, length->frames, above, 0));
    *slope = above * (length->divisor / below);
    *offset = rest.constant / below;
    return rn_dim_is_int(rest) && rest.constant % below == 0;
}

/* Writes `dim` as a formula of the length. Only a line is found, unless that is a symbol plus a
 * number. */
static bool express(const ruler *length, rn_dim dim, rn_dim *formula)
{
    rn_dims *dims = length->dims;
    rn_dim own = rn_dim_symbol(dims, RN_LENGTH_SYMBOL);

    int64_t slope = 0;
    int64_t offset = 0;
    if (measure(length, dim, &slope, &offset)) {
        *formula = rn_dim_affine(dims, own, slope, offset);
        return true;
    }

    rn_dim whole = rn_dim_floor_div(dims, length->frames, rn_dim_int(length->divisor));
    const char *symbol = rn_dim_symbol_name(rn_dim_affine(dims, whole, 1, -whole.constant));
    if (symbol == NULL) {
        return false;
    }

    *formula = rn_dim_substitute(dims, dim, symbol, rn_dim_affine(dims, own, 1, -whole.constant));
    return !rn_dim_mentions_others(dim, &symbol, 1);
}

static int64_t list_count(const rn_fact *fact)
{
    int64_t count = rn_fact_count(fact);
    return fact->values != NULL && count <= RN_CUT_LIST_COUNT ? count : 0;
}

static int order_of(const rn_value *value)
{
    return value->producer != NULL ? value->producer->id : -1;
}

/* The signal that is made last sets the length. False if no signal crosses. */
static bool find_length(const rn_cut_search *search, ruler *length)
{
    const rn_cut *cut = search->cut;
    const rn_value *latest = NULL;
    for (size_t i = 0; i < cut->count; i++) {
        const rn_value *value = search->values[i];
        int axis = cut->crossings[i].time_axis;
        if (axis != RN_NO_AXIS && (latest == NULL || order_of(value) > order_of(latest))) {
            latest = value;
            *length = (ruler){search->graph->dims, value->fact.shape[axis], 1};
        }
    }

    for (size_t i = 0; i < cut->count && latest != NULL; i++) {
        const rn_fact *fact = &search->values[i]->fact;
        if (cut->crossings[i].time_axis != RN_NO_AXIS) {
            refine(length, fact->shape[cut->crossings[i].time_axis]);
        }
        for (int64_t j = 0; j < list_count(fact); j++) {
            refine(length, fact->values[j]);
        }
    }
    return latest != NULL;
}

/* A stream can compute with the length as data, as in dividing by it, but not as a formula. */
static bool may_give_sizes(const rn_cut_search *search, const rn_value *value)
{
    for (const rn_use *use = value->uses; use != NULL; use = use->next) {
        const rn_node *node = use->node;
        if (node != search->graph->sink && search->sides[node->id] == SIDE_BACK &&
            ((node->op->flags & RN_OP_ELEMENTWISE) == 0 || has_fixed_outputs(node))) {
            return true;
        }
    }
    return false;
}

static void describe_static(const rn_cut_search *search, const ruler *length, size_t index)
{
    const rn_fact *fact = &search->values[index]->fact;
    rn_crossing *crossing = &search->cut->crossings[index];

    bool has_formulas = list_count(fact) > 0 && may_give_sizes(search, search->values[index]);
    for (int64_t i = 0; i < list_count(fact) && has_formulas; i++) {
        has_formulas = express(length, fact->values[i], &crossing->formulas[i]);
    }

    crossing->kind = has_formulas ? RN_CROSSES_AS_FORMULAS : RN_CROSSES_AS_DATA;
    if (fact->data != NULL && rn_fact_bytes(fact) <= sizeof crossing->contents) {
        crossing->kind = RN_CROSSES_AS_CONSTANT;
        memcpy(crossing->contents, fact->data, rn_fact_bytes(fact));
    }
}

/* False for a value that cannot cross. */
static bool describe(const rn_cut_search *search, const ruler *length, size_t index)
{
    const rn_fact *fact = &search->values[index]->fact;
    rn_crossing *crossing = &search->cut->crossings[index];

    rn_fact frame = *fact;
    frame.data = NULL;
    if (crossing->time_axis != RN_NO_AXIS) {
        frame.shape[crossing->time_axis] = rn_dim_int(1);
    }
    if (!rn_fact_is_fixed(&frame) || rn_timing_check_dtype(frame.dtype) != RN_OK ||
        rn_fact_to_tensor(&frame, &crossing->shape) != RN_OK) {
        return false;
    }

    if (crossing->time_axis == RN_NO_AXIS) {
        describe_static(search, length, index);
        return true;
    }

    int64_t offset = 0;
    crossing->kind = RN_CROSSES_AS_SIGNAL;
    return measure(length, fact->shape[crossing->time_axis], &crossing->rate, &offset) &&
           offset == 0 && crossing->rate > 0 && crossing->rate <= RN_LARGEST_RATIO &&
           rn_tensor_count(&crossing->shape) > 0;
}

/* False if it had to move nodes to the front. */
static bool describe_crossings(rn_cut_search *search, const ruler *length)
{
    bool all_cross = true;

    for (size_t i = 0; i < search->cut->count; i++) {
        if (describe(search, length, i)) {
            continue;
        }

        all_cross = false;
        for (const rn_use *use = search->values[i]->uses; use != NULL; use = use->next) {
            if (use->node != search->graph->sink && search->sides[use->node->id] == SIDE_BACK) {
                exclude(search, use->node,
                        "it reads a value whose size does not follow from the signal's length");
            }
        }
    }
    return all_cross;
}

static bool back_gives_outputs(const rn_cut_search *search)
{
    const rn_cut_request *request = search->cutting->request;
    for (size_t i = 0; i < request->output_count; i++) {
        size_t output = request->ports[request->input_count + i].index;
        if (side_of(search, search->graph->sink->inputs[output]) != SIDE_BACK) {
            return false;
        }
    }
    return true;
}

static const rn_node *first_of_back(const rn_cut_search *search)
{
    const rn_node *node = search->graph->first;
    while (search->sides[node->id] != SIDE_BACK) {
        node = node->next;
    }
    return node;
}

rn_status rn_cut_search_propose(rn_cut_search *search, const rn_cut **cut)
{
    for (;;) {
        complete_front(search);
        if (!back_gives_outputs(search)) {
            return rn_cut_search_give_up(search);
        }
        list_crossings(search);

        ruler length;
        if (!find_length(search, &length)) {
            exclude(search, first_of_back(search),
                    "it reads no value with exactly one axis that varies");
        } else if (describe_crossings(search, &length)) {
            *cut = search->cut;
            return rn_dims_status(search->graph->dims);
        }
    }
}

/* Why a node's outputs show that it cannot stream, or NULL. */
static const char *judge_outputs(const rn_node *node)
{
    for (int i = 0; i < node->output_count; i++) {
        const rn_value *output = node->outputs[i];
        if (output != NULL && (output->fact.rank == RN_RANK_UNKNOWN ||
                               rn_note_find(output->notes, &rn_note_new_size) != NULL)) {
            return "its output's size is no formula of the sizes that go in";
        }
    }
    return NULL;
}

static void judge_nodes(rn_cut_search *search)
{
    for (const rn_node *node = search->graph->first; node->next != NULL; node = node->next) {
        const char *reason = judge_outputs(node);
        if (reason != NULL) {
            exclude(search, node, reason);
        } else if (rn_note_find(node->notes, &rn_note_other_size) != NULL) {
            exclude(search, node, "it works on a value whose size varies, and not with time");
        } else if ((node->op->flags & RN_OP_PURE) != 0 && !reads_from(search, node, SIDE_BACK) &&
                   !reads_from(search, node, SIDE_FRONT)) {
            search->sides[node->id] = SIDE_BOTH;
        }
    }
}

/* An output of unknown rank is refused later, with the node that makes it so. */
static rn_status check_output(const rn_cut_search *search, const rn_cut_port *wanted)
{
    const rn_port *port = &search->cutting->model->outputs[wanted->index];
    const rn_fact *fact = &search->graph->sink->inputs[wanted->index]->fact;
    if (fact->rank == RN_RANK_UNKNOWN) {
        return RN_OK;
    }

    if (wanted->time_axis >= fact->rank || rn_dim_is_int(fact->shape[wanted->time_axis])) {
        return RN_FAIL(RN_BAD_INPUT,
                       "axis %d of output \"%s\" %s does not vary, so it is not time: name an axis "
                       "that grows with the signal",
                       wanted->time_axis, port->name, port->shape_text);
    }
    if (only_varying_axis(fact) == RN_NO_AXIS) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "output \"%s\" %s has frames whose size varies: run the model whole",
                       port->name, port->shape_text);
    }
    return RN_OK;
}

rn_status rn_cut_search_start(const rn_cutting *cutting, rn_graph *draft, rn_cut_search **search)
{
    size_t most_crossings = 0;
    for (const rn_node *node = draft->first; node != draft->sink; node = node->next) {
        most_crossings += (size_t)rn_node_use_count(node);
    }

    rn_cut_search started = {
        .cutting = cutting,
        .graph = draft,
        .sides = RN_ARENA_NEW(draft->arena, side, (size_t)draft->sink->id),
        .cut = rn_arena_allocate_bulk(draft->arena, rn_cut_size(most_crossings)),
        .values = RN_ARENA_NEW(draft->arena, const rn_value *, most_crossings),
    };
    *search = rn_arena_copy(draft->arena, &started, 1, sizeof started);
    if (*search == NULL || started.sides == NULL || started.cut == NULL || started.values == NULL) {
        return RN_FAIL_MEMORY();
    }

    const rn_cut_request *request = cutting->request;
    for (size_t i = 0; i < request->output_count; i++) {
        RN_TRY(check_output(*search, &request->ports[request->input_count + i]));
    }
    judge_nodes(*search);
    return RN_OK;
}
