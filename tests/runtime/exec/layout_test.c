/* Laying out regions by their lifetimes. */
#include "runtime/base/allocator.h"
#include "runtime/base/integer.h"
#include "runtime/exec/layout.h"
#include "tests/support/harness.h"

enum {
    MOST_REGIONS = 400
};

static rn_allotment regions[MOST_REGIONS];

static bool are_apart(const rn_extent *one, const rn_extent *other)
{
    return one->last < other->first || other->last < one->first || one->size == 0 ||
           other->size == 0 || one->offset + one->size <= other->offset ||
           other->offset + other->size <= one->offset;
}

/* Lays out the first `count` regions, and checks that those alive together never overlap. */
static size_t lay_out(size_t count, size_t capacity)
{
    rn_allotment *list[MOST_REGIONS] = {0};
    for (size_t i = 0; i < count; i++) {
        list[i] = &regions[i];
    }
    size_t size = rn_lay_out(list, count, capacity);

    bool is_sound = true;
    for (size_t i = 0; i < count; i++) {
        const rn_extent *extent = &regions[i].wanted;
        is_sound &= extent->offset % RN_ALIGNMENT == 0 && extent->offset + extent->size <= size;
        for (size_t j = 0; j < i; j++) {
            is_sound &= are_apart(extent, &regions[j].wanted);
        }
    }
    REQUIRE(is_sound);
    return size;
}

static void smaller_regions_always_fit_where_larger_ones_did(void)
{
    for (int round = 0; round < 200; round++) {
        size_t count = (size_t)test_random_int(0, round % 10 == 0 ? MOST_REGIONS : 30);
        size_t largest[MOST_REGIONS];
        int time = 0;

        for (size_t i = 0; i < count; i++) {
            time += (int)test_random_int(0, 1);
            int last = time + (int)test_random_int(0, round % 20 == 0 ? MOST_REGIONS : 6);
            largest[i] = (size_t)test_random_int(0, 2000);
            regions[i] = (rn_allotment){.wanted = {largest[i], time, last, 0}};
        }
        size_t capacity = lay_out(count, 0);

        for (int attempt = 0; attempt < 10; attempt++) {
            for (size_t i = 0; i < count; i++) {
                regions[i].wanted.size = largest[i] * (size_t)test_random_int(7, 10) / 10;
            }
            REQUIRE(lay_out(count, capacity) <= capacity);
        }
    }
}

static void a_chain_needs_room_for_two_of_its_values(void)
{
    for (int i = 0; i < MOST_REGIONS; i++) {
        regions[i] = (rn_allotment){.wanted = {.size = 1024, .first = i, .last = i + 1}};
    }
    CU_ASSERT(lay_out(MOST_REGIONS, 0) == 2 * 1024);
}

static void sizes_that_cannot_be_added_up_saturate(void)
{
    rn_allotment huge[3];
    rn_allotment *list[RN_COUNT_OF(huge)];
    for (size_t i = 0; i < RN_COUNT_OF(huge); i++) {
        huge[i] = (rn_allotment){.wanted.size = PTRDIFF_MAX};
        list[i] = &huge[i];
    }
    CU_ASSERT(rn_lay_out(list, RN_COUNT_OF(huge), 0) == SIZE_MAX);
}

const test_case test_cases[] = {
    TEST(smaller_regions_always_fit_where_larger_ones_did),
    TEST(a_chain_needs_room_for_two_of_its_values),
    TEST(sizes_that_cannot_be_added_up_saturate),
    {0},
};
