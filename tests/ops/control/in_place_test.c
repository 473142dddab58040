/* What a Loop or a Scan carries stays where it is. A custom operator notes each time it moves. */
#include "tests/support/building.h"
#include "tests/support/harness.h"

enum {
    TURNS = 200,
    WIDTH = 32,

    /* Room that doubles is outgrown eight times in so many turns. */
    MOVES_WHILE_GROWING = 10,
};

typedef struct {
    const void *place;
    int moves;
    int calls;
} sightings;

static rn_status watch_shape(void *user, rn_shape_call *call)
{
    (void)user;
    return rn_shape_call_set_output(call, 0, RN_BOOL, NULL, 0);
}

static rn_status watch_run(void *user, rn_run_call *call)
{
    sightings *seen = user;
    const void *place = rn_tensor_data(rn_run_call_input(call, 0));
    seen->moves += seen->calls++ > 0 && place != seen->place;
    seen->place = place;

    *(bool *)rn_tensor_mutable_data(rn_run_call_output(call, 0)) = true;
    return RN_OK;
}

/* Gives the next table, which is [1, rows, WIDTH]. */
typedef const rn_wire *change_fn(rn_builder *b, const rn_wire *table, const rn_wire *turn);

static const rn_wire *row_of(rn_builder *b, const rn_wire *number)
{
    return TEST_NODE(b, "Expand", number, rn_builder_ints(b, RN_INTS(1, 1, WIDTH)));
}

static const rn_wire *ones(rn_builder *b)
{
    return row_of(b, rn_builder_scalar(b, RN_F32, 1));
}

static const rn_wire *keep(rn_builder *b, const rn_wire *table, const rn_wire *turn)
{
    (void)turn;
    return TEST_NODE(b, "Identity", table);
}

static const rn_wire *scatter_nd(rn_builder *b, const rn_wire *table, const rn_wire *turn)
{
    const rn_wire *index = TEST_NODE(b, "Mul", turn, rn_builder_ints(b, RN_INTS(0, 1)));
    index = TEST_NODE(b, "Unsqueeze", index, rn_builder_ints(b, RN_INTS(0, 1)));
    return TEST_NODE(b, "ScatterND", table, index, ones(b));
}

static const rn_wire *scatter_elements(rn_builder *b, const rn_wire *table, const rn_wire *turn)
{
    return rn_builder_apply(b, "", "ScatterElements", RN_WIRES(table, row_of(b, turn), ones(b)),
                            RN_ATTRIBUTES(rn_int_attribute("axis", 1)));
}

/* It writes a row that it has read from the table itself, at a place that depends on data. */
static const rn_wire *scatter_cache(rn_builder *b, const rn_wire *table, const rn_wire *turn)
{
    const rn_wire *one = rn_builder_ints(b, RN_INTS(1));
    const rn_wire *index = TEST_NODE(b, "Reshape", turn, one);
    const rn_wire *row = TEST_NODE(b, "Slice", table, index, TEST_NODE(b, "Add", index, one), one);
    return TEST_NODE(b, "TensorScatter", table, row, index);
}

static const rn_wire *append_twice(rn_builder *b, const rn_wire *table, const rn_wire *turn)
{
    (void)turn;
    for (int i = 0; i < 2; i++) {
        table = rn_builder_apply(b, "", "Concat", RN_WIRES(table, ones(b)),
                                 RN_ATTRIBUTES(rn_int_attribute("axis", 1)));
    }
    return table;
}

static const rn_wire *insert_item(rn_builder *b, const rn_wire *items, const rn_wire *turn)
{
    (void)turn;
    return TEST_NODE(b, "SequenceInsert", items, ones(b));
}

/* Puts a change inside another operator. */
typedef const rn_wire *nest_fn(rn_builder *b, change_fn *change, const rn_wire *table,
                               const rn_wire *turn);

static const rn_wire *directly(rn_builder *b, change_fn *change, const rn_wire *table,
                               const rn_wire *turn)
{
    return change(b, table, turn);
}

static const rn_wire *on_odd_turns(rn_builder *b, change_fn *change, const rn_wire *table,
                                   const rn_wire *turn)
{
    rn_builder *odd = rn_builder_subgraph(b);
    rn_builder *even = rn_builder_subgraph(b);
    rn_builder_output(odd, "changed", change(odd, table, turn));
    rn_builder_output(even, "kept", keep(even, table, turn));

    const rn_wire *parity = TEST_NODE(b, "Mod", turn, rn_builder_scalar(b, RN_I64, 2));
    const rn_wire *is_odd = TEST_NODE(b, "Equal", parity, rn_builder_scalar(b, RN_I64, 1));
    return rn_builder_apply(b, "", "If", RN_WIRES(is_odd),
                            RN_ATTRIBUTES(rn_graph_attribute("then_branch", odd),
                                          rn_graph_attribute("else_branch", even)));
}

/* `nest` is NULL for an inner loop, which is not watched. */
static const rn_wire *add_loop(rn_builder *b, int turns, nest_fn *nest, change_fn *change,
                               const rn_wire *first)
{
    rn_builder *body = rn_builder_subgraph(b);
    const rn_wire *turn = rn_builder_input(body, "turn", RN_I64, "[]");
    const rn_wire *goes_on = rn_builder_input(body, "goes_on", RN_BOOL, "[]");
    const rn_wire *table = rn_builder_input(body, "table", RN_F32, NULL);
    if (nest != NULL) {
        goes_on = rn_builder_apply(body, "test", "Watch", RN_WIRES(table), RN_NO_ATTRIBUTES);
    }

    rn_builder_output(body, "goes_on", goes_on);
    rn_builder_output(body, "next", (nest != NULL ? nest : directly)(body, change, table, turn));
    return rn_builder_apply(b, "", "Loop",
                            RN_WIRES(rn_builder_scalar(b, RN_I64, turns), NULL, first),
                            RN_ATTRIBUTES(rn_graph_attribute("body", body)));
}

static const rn_wire *in_a_loop(rn_builder *b, change_fn *change, const rn_wire *table,
                                const rn_wire *turn)
{
    (void)turn;
    return add_loop(b, 2, NULL, change, table);
}

static const rn_wire *in_a_scan(rn_builder *b, change_fn *change, const rn_wire *table,
                                const rn_wire *turn)
{
    (void)turn;
    rn_builder *body = rn_builder_subgraph(b);
    const rn_wire *state = rn_builder_input(body, "state", RN_F32, NULL);
    rn_builder_output(body, "next",
                      change(body, state, rn_builder_input(body, "row", RN_I64, "[]")));
    return rn_builder_apply(
        b, "", "Scan", RN_WIRES(table, rn_builder_ints(b, RN_INTS(3, 1, 2))),
        RN_ATTRIBUTES(rn_graph_attribute("body", body), rn_int_attribute("num_scan_inputs", 1)));
}

static int count_moves(nest_fn *nest, change_fn *change)
{
    sightings seen = {0};
    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_options_add_operator(options, "test", "Watch", watch_shape, watch_run, &seen, 0));

    rn_builder *b = test_builder(options);
    const rn_wire *first = rn_builder_input(b, "x", RN_F32, "[1, rows, 32]");
    if (change == insert_item) {
        first = TEST_NODE(b, "SequenceConstruct", first);
    }

    rn_model *model = NULL;
    rn_scope *s = test_scope(NULL);
    REQUIRE_OK(test_finish(b, add_loop(b, TURNS, nest, change, first), &model));

    const rn_tensor *x = rn_zeros(s, RN_F32, RN_INTS(1, TURNS, WIDTH));
    test_run_model(s, model, RN_TENSORS(x));
    REQUIRE_OK(rn_scope_status(s));
    CU_ASSERT_EQUAL(seen.calls, TURNS);
    CU_ASSERT(rn_get(s, rn_max(s, x, RN_ALL_AXES, false), RN_NO_INTS) == 0);

    rn_model_free(model);
    rn_scope_free(s);
    rn_options_free(options);
    return seen.moves;
}

static void a_table_that_is_kept_or_scattered_into_never_moves(void)
{
    nest_fn *const nests[] = {directly, on_odd_turns, in_a_loop, in_a_scan};
    for (size_t i = 0; i < sizeof nests / sizeof *nests; i++) {
        CU_ASSERT_EQUAL(count_moves(nests[i], keep), 0);
        CU_ASSERT_EQUAL(count_moves(nests[i], scatter_nd), 0);
        CU_ASSERT_EQUAL(count_moves(nests[i], scatter_elements), 0);
        CU_ASSERT_EQUAL(count_moves(nests[i], scatter_cache), 0);
    }
}

static void what_is_appended_to_moves_only_when_it_has_doubled(void)
{
    nest_fn *const nests[] = {directly, on_odd_turns, in_a_loop};
    for (size_t i = 0; i < sizeof nests / sizeof *nests; i++) {
        CU_ASSERT(count_moves(nests[i], append_twice) <= MOVES_WHILE_GROWING);
        CU_ASSERT(count_moves(nests[i], insert_item) <= MOVES_WHILE_GROWING);
    }
}

const test_case test_cases[] = {
    TEST(a_table_that_is_kept_or_scattered_into_never_moves),
    TEST(what_is_appended_to_moves_only_when_it_has_doubled),
    {0},
};
