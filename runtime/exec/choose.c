/* Choosing the graph that suits a session's bindings: the model's main one, or a variant. */
#include "runtime/exec/session.h"

#include <stdio.h>

/*
 * Files put one name on axes of different sizes, and write [] for a shape that they do not know.
 * This gives each axis a symbol of its own.
 */
static rn_status unrelate_axes(void *user, size_t index, rn_executable *executable, rn_fact *fact)
{
    const rn_feed *feed = user;
    int undeclared = (int)feed->inputs[feed->count + index];
    fact->rank += undeclared;

    for (int axis = 0; axis < fact->rank; axis++) {
        if (undeclared > 0 || !rn_dim_is_int(fact->shape[axis])) {
            char name[64];
            snprintf(name, sizeof name, "%zu:%d", index, axis);
            fact->shape[axis] = rn_dim_symbol(&executable->dims, name);
        }
    }
    return RN_OK;
}

static rn_variant variant_for(const rn_session *session)
{
    const rn_feed *feed = session->feed;
    size_t needed = session->model->input_count;

    return (rn_variant){
        .key = feed,
        .key_size = sizeof *feed + 2 * feed->count * sizeof feed->inputs[0],
        .user = session->feed,
        .fed_defaults = feed->inputs + needed,
        .fed_default_count = feed->count - needed,
        .describe_input = feed->axes == RN_AXES_UNRELATED ? unrelate_axes : NULL,
    };
}

/* Finds or adds the session's entry for its feed. Only a new one takes the model's lock. */
static rn_status find_graph(rn_session *session, rn_session_graph **found)
{
    *found = &session->graphs;
    rn_variant variant = variant_for(session);
    if (variant.fed_default_count == 0 && variant.describe_input == NULL) {
        return RN_OK;
    }

    for (*found = session->graphs.next; *found != NULL; *found = (*found)->next) {
        if (rn_executable_is_variant((*found)->executable, &variant)) {
            return RN_OK;
        }
    }

    rn_session_graph entry = {.next = session->graphs.next};
    RN_TRY(rn_model_variant(session->model, &variant, &entry.executable));

    *found = rn_arena_copy(&session->arena, &entry, 1, sizeof entry);
    if (*found == NULL) {
        rn_executable_let_go(entry.executable);
        return RN_FAIL_MEMORY();
    }
    session->graphs.next = *found;
    return RN_OK;
}

static rn_status list_feed(rn_session *session)
{
    const rn_model *model = session->model;
    rn_feed *feed = session->feed;
    feed->count = 0;

    for (size_t i = 0; i < rn_model_feedable_count(model); i++) {
        const rn_input_binding *input = &session->inputs[i];
        const rn_port *port = &model->inputs[i];

        if (input->state == RN_INPUT_MISSING) {
            return RN_FAIL(RN_BAD_INPUT, "input \"%s\" is missing: the model needs %s %s",
                           port->name, rn_dtype_name(port->fact.dtype), port->shape_text);
        }
        if (input->state != RN_INPUT_DEFAULT) {
            session->fed_shapes[feed->count] = input->tensor;
            feed->inputs[feed->count++] = i;
        }
    }
    return RN_OK;
}

/* Notes in the feed the inputs that are declared as scalars but are none, and says if there are
 * any. */
static bool note_undeclared_axes(rn_session *session)
{
    rn_feed *feed = session->feed;
    bool has_any = false;

    for (size_t i = 0; i < feed->count; i++) {
        bool is_declared_scalar = session->model->inputs[feed->inputs[i]].fact.rank == 0;
        feed->inputs[feed->count + i] =
            is_declared_scalar ? (size_t)session->fed_shapes[i].rank : 0;
        has_any |= feed->inputs[feed->count + i] > 0;
    }
    return has_any;
}

/* If the graph is sound only with scalars, then they were meant. */
static rn_status find_graph_with_axes(rn_session *session, rn_session_graph **found)
{
    const rn_feed *feed = session->feed;
    rn_status status = find_graph(session, found);
    if (status != RN_INVALID_MODEL) {
        return status;
    }

    size_t i = 0;
    while (feed->inputs[feed->count + i] == 0) {
        i++;
    }
    return RN_FAIL_WITHIN(
        RN_BAD_INPUT, "input \"%s\" has rank %d, but the model needs 0 (shape [])",
        session->model->inputs[feed->inputs[i]].name, session->fed_shapes[i].rank);
}

rn_status rn_session_choose_executor(rn_session *session)
{
    rn_symbols *symbols = &session->environment.symbols;
    rn_session_graph *chosen = NULL;
    RN_TRY(rn_session_start_state(session));
    RN_TRY(list_feed(session));

    bool has_undeclared = note_undeclared_axes(session);
    session->feed->axes = has_undeclared ? RN_AXES_UNRELATED : RN_AXES_AS_NAMED;
    RN_TRY(has_undeclared ? find_graph_with_axes(session, &chosen) : find_graph(session, &chosen));

    if (!rn_symbols_read(symbols, chosen->executable->graph, session->fed_shapes)) {
        session->feed->axes = RN_AXES_UNRELATED;
        RN_TRY(find_graph(session, &chosen));
        rn_symbols_read(symbols, chosen->executable->graph, session->fed_shapes);
    }

    if (chosen->executor == NULL) {
        RN_TRY(rn_executor_create(chosen->executable->graph, &session->environment,
                                  &chosen->executor));
    }
    session->executor = chosen->executor;
    return RN_OK;
}
