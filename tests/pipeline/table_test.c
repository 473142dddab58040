/* What only C can ask of a table scorer: pieces of a byte, misuse, and memory that runs out. */
#include "runnel/table.h"
#include "tests/support/building.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"

#include <string.h>

#define CSV "\xef\xbb\xbfTitle\r\nid;x\r\n\"a\r\nb\";1,5\r\n\r\nc;-2"
#define RESULTS "id,y\n\"a\nb\",-1.5\nc,2\n"

static size_t allocations_left;

static rn_model *negation(void)
{
    rn_builder *builder = test_builder(NULL);
    const rn_wire *input = rn_builder_input(builder, "x", RN_F32, "[rows, 1]");
    rn_model *model = NULL;
    CU_ASSERT(test_finish(builder, TEST_NODE(builder, "Neg", input), &model) == RN_OK);
    return model;
}

/* Whether the results came. They must then be right. */
static bool score_bytewise(const rn_model *model)
{
    const rn_table_options options = {.table = {.kept = (const char *[]){"id"}, .kept_count = 1}};
    rn_table_scorer *scorer = NULL;
    rn_string results = {0};

    bool ok = rn_table_scorer_create(NULL, model, &options, &scorer) == RN_OK;
    for (const char *next = CSV; ok && *next != '\0'; next++) {
        ok = rn_table_scorer_push(scorer, next, 1, &results) == RN_OK;
    }
    ok = ok && rn_table_scorer_finish(scorer, &results) == RN_OK;

    test_heap_refuses = NULL;
    if (ok) {
        const rn_table_summary *summary = rn_table_scorer_summary(scorer);
        CU_ASSERT_STRING_EQUAL(results.bytes, RESULTS);
        CU_ASSERT(summary->rows == 2 && summary->empty_rows == 1 && !summary->goes_by_order);
    }
    rn_table_scorer_free(scorer);
    return ok;
}

static bool refuses_one(void)
{
    return allocations_left-- == 0;
}

static void a_refused_allocation_fails_the_call_or_changes_nothing(void)
{
    rn_model *model = negation();
    size_t before = test_heap_allocations();
    REQUIRE(score_bytewise(model));
    size_t count = test_heap_allocations() - before;

    size_t failures = 0;
    for (size_t i = 0; i < count; i++) {
        allocations_left = i;
        test_heap_refuses = refuses_one;
        failures += !score_bytewise(model);
    }
    CU_ASSERT(failures > count / 2);
    rn_model_free(model);
}

static void misuse_is_refused_and_a_failed_table_stays_failed(void)
{
    rn_model *model = negation();
    rn_table_scorer *scorer = NULL;
    rn_table_options options = {.table.reserved = {1}};
    CHECK_FAILS(rn_table_scorer_create(NULL, model, &options, &scorer), RN_BAD_INPUT, "reserved");
    options = (rn_table_options){.table.column_count = 1};
    CHECK_FAILS(rn_table_scorer_create(NULL, model, &options, &scorer), RN_BAD_INPUT, "is empty");
    CU_ASSERT_PTR_NULL(scorer);

    rn_string results;
    const char *table = "x,z\n1\n";
    REQUIRE_OK(rn_table_scorer_create(NULL, model, NULL, &scorer));
    CHECK_FAILS(rn_table_scorer_push(scorer, table, strlen(table), &results), RN_BAD_INPUT,
                "line 2 has 1 cell");
    CHECK_FAILS(rn_table_scorer_finish(scorer, &results), RN_BAD_INPUT, "has ended or failed");

    rn_table_scorer_free(scorer);
    rn_model_free(model);
}

const test_case test_cases[] = {
    TEST(a_refused_allocation_fails_the_call_or_changes_nothing),
    TEST(misuse_is_refused_and_a_failed_table_stays_failed),
    {0},
};
