/* The strided walker, against offsets worked out element by element. */
#include "runtime/tensor/walker.h"
#include "tests/support/harness.h"

enum {
    OPERANDS = 3,
    MOST_AXES = 5,
};

static int64_t offset_of(const rn_walk *walk, int operand, size_t position)
{
    int64_t offset = 0;
    for (int axis = walk->rank - 1; axis >= 0; axis--) {
        offset += (int64_t)position % walk->shape[axis] * walk->strides[operand][axis];
        position /= (size_t)walk->shape[axis];
    }
    return offset;
}

/* A dense operand, one that broadcasts, and one that is often reversed or strided. */
static rn_walk random_walk(void)
{
    int rank = (int)test_random_int(0, MOST_AXES);
    int64_t shape[MOST_AXES] = {0};
    int64_t part[MOST_AXES] = {0};
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = test_random_int(0, 20) == 0 ? 0 : test_random_int(1, 4);
        part[axis] = test_random_int(0, 2) == 0 ? 1 : shape[axis];
    }

    int64_t strides[MOST_AXES];
    rn_dense_strides(shape, rank, strides);
    for (int axis = 0; axis < rank; axis++) {
        strides[axis] *= test_random_int(0, 3) == 0 ? test_random_int(-2, 2) : 1;
    }

    int skipped = (int)test_random_int(0, rank);
    rn_walk walk;
    rn_walk_init(&walk, shape, rank);
    rn_walk_add_broadcast(&walk, shape, rank);
    rn_walk_add_broadcast(&walk, part + skipped, rank - skipped);
    rn_walk_add(&walk, strides);
    return walk;
}

static void check_row(const rn_cursor *row, const rn_walk *unmerged)
{
    for (size_t i = 0; i < row->length; i++) {
        for (int operand = 0; operand < OPERANDS; operand++) {
            int64_t offset =
                row->offsets[operand] + (int64_t)i * rn_walk_row_stride(row->walk, operand);
            REQUIRE(offset == offset_of(unmerged, operand, row->position + i));
        }
    }
    REQUIRE(row->offsets[0] == (int64_t)row->position);
}

static void any_range_of_a_merged_walk_visits_the_same_elements(void)
{
    for (int round = 0; round < 3000; round++) {
        rn_walk unmerged = random_walk();
        rn_walk walk = unmerged;
        rn_walk_merge(&walk);
        REQUIRE(rn_walk_count(&walk) == rn_walk_count(&unmerged));

        size_t end = (size_t)test_random_int(0, (int64_t)rn_walk_count(&walk));
        size_t next = (size_t)test_random_int(0, (int64_t)end);

        rn_cursor row;
        for (rn_cursor_start(&row, &walk, next, end); row.length > 0; rn_cursor_next(&row)) {
            REQUIRE(row.position == next);
            check_row(&row, &unmerged);
            next += row.length;
        }
        REQUIRE(next == end);
    }
}

static void axes_merge_wherever_every_operand_allows(void)
{
    const int64_t images[] = {2, 3, 1, 4, 5};
    const int64_t per_channel[] = {3, 1, 1, 1};

    rn_walk walk;
    rn_walk_init(&walk, images, 5);
    rn_walk_add_broadcast(&walk, images, 5);
    rn_walk_add_broadcast(&walk, per_channel, 4);
    rn_walk_merge(&walk);

    REQUIRE(walk.rank == 3);
    CU_ASSERT(walk.shape[0] == 2 && walk.shape[1] == 3 && walk.shape[2] == 20);
    CU_ASSERT(walk.strides[1][0] == 0 && walk.strides[1][1] == 1 && walk.strides[1][2] == 0);
}

const test_case test_cases[] = {
    TEST(any_range_of_a_merged_walk_visits_the_same_elements),
    TEST(axes_merge_wherever_every_operand_allows),
    {0},
};
