/* The list of operators agrees with their definitions. */
#include "ops/registry.h"
#include "tests/support/harness.h"

#include <string.h>

static void each_definition_has_the_id_and_name_that_it_is_listed_under(void)
{
    for (rn_op_id id = RN_NO_ID + 1; id < rn_operators.count; id++) {
        const rn_registry_entry *entry = &rn_operators.entries[id];
        const rn_op *op = entry->op;

        CU_ASSERT_EQUAL(op->id, id);
        CU_ASSERT_STRING_EQUAL(op->name, entry->name);
        CU_ASSERT_STRING_EQUAL(rn_domain_name(op->domain), entry->domain);
        CU_ASSERT_EQUAL(rn_registry_find(&rn_operators, entry->domain, entry->name), id);
    }
}

static void no_file_can_name_a_private_operator(void)
{
    CU_ASSERT_EQUAL(rn_operator_find("", "Conv"), RN_ID(conv));
    CU_ASSERT_EQUAL(rn_operator_find(RN_PRIVATE_DOMAIN, "Chain"), RN_NO_ID);
    CU_ASSERT_EQUAL(rn_operator_find("", "Chain"), RN_NO_ID);
}

static void an_operator_that_is_left_out_is_named(void)
{
    const rn_registry_entry entries[] = {{0}, {"com.microsoft", "Gelu", NULL}};
    const rn_registry registry = {.entries = entries, .count = 2};

    const rn_op *op = NULL;
    CHECK_FAILS(rn_registry_get(&registry, 1, &op), RN_UNSUPPORTED,
                "leaves out com.microsoft.Gelu");
}

const test_case test_cases[] = {
    TEST(each_definition_has_the_id_and_name_that_it_is_listed_under),
    TEST(no_file_can_name_a_private_operator),
    TEST(an_operator_that_is_left_out_is_named),
    {0},
};
