/* The generator's bits, and a session's sequence of draws. */
#include "ops/kernels/random.h"
#include "tests/support/harness.h"
#include "tests/support/models.h"

#include <string.h>

/* The known answers that the generator's authors publish. */
static void the_bits_are_those_of_philox(void)
{
    static const struct {
        rn_draw draw;
        uint64_t index;
        rn_random_block bits;
    } answers[] = {
        {{0, 0}, 0, {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}}},
        {{UINT64_MAX, UINT64_MAX}, UINT64_MAX, {{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}}},
        {{0x299f31d0a4093822, 0x0370734413198a2e},
         0x85a308d3243f6a88,
         {{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}},
    };

    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++) {
        rn_random_block bits = rn_random_bits(answers[i].draw, answers[i].index);
        REQUIRE(memcmp(&bits, &answers[i].bits, sizeof bits) == 0);
    }
}

static const test_graph noise = {
    .nodes = {{"y", "RandomUniform", {0}, "shape", 2}},
    .outputs = {"y"},
};

static uint64_t next_bits(rn_session *session)
{
    uint64_t bits = 0;
    REQUIRE_OK(rn_session_run(session));
    memcpy(&bits, rn_tensor_data(rn_session_output_at(session, 0)), sizeof bits);
    return bits;
}

static void each_session_has_its_own_sequence_which_a_seed_restarts(void)
{
    rn_model *model = NULL;
    rn_session *one = NULL;
    rn_session *other = NULL;
    REQUIRE_OK(test_model_load(&noise, NULL, &model));
    REQUIRE_OK(rn_session_create(model, &one));
    REQUIRE_OK(rn_session_create(model, &other));
    REQUIRE(next_bits(one) != next_bits(other));

    rn_session_set_seed(one, 3);
    rn_session_set_seed(other, 3);
    uint64_t first = next_bits(one);
    uint64_t second = next_bits(one);
    REQUIRE(first != second);
    REQUIRE(next_bits(other) == first);
    REQUIRE(next_bits(other) == second);

    rn_session_set_seed(one, 3);
    REQUIRE(next_bits(one) == first);

    rn_session_free(one);
    rn_session_free(other);
    rn_model_free(model);
}

const test_case test_cases[] = {
    TEST(the_bits_are_those_of_philox),
    TEST(each_session_has_its_own_sequence_which_a_seed_restarts),
    {0},
};
