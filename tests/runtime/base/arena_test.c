/* Arenas, and the hash set that lives in one. */
#include "runtime/base/arena.h"
#include "runtime/base/table.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"

#include <stdalign.h>
#include <string.h>

enum {
    PIECES = 200
};

static rn_arena counted_arena(test_allocator *counts)
{
    return (rn_arena){.allocator = {test_allocate, test_release, counts}};
}

static bool is_filled_with(const unsigned char *bytes, size_t size, int value)
{
    return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* Takes pieces of these sizes, and checks that each is aligned, zeroed and its own. */
static void take_pieces(rn_arena *arena, const size_t sizes[PIECES])
{
    unsigned char *pieces[PIECES];

    for (int i = 0; i < PIECES; i++) {
        bool is_bulk = i % 3 == 0;
        pieces[i] = is_bulk ? rn_arena_allocate_bulk(arena, sizes[i])
                            : rn_arena_allocate(arena, sizes[i], 1);
        REQUIRE(pieces[i] != NULL);
        REQUIRE((uintptr_t)pieces[i] % (is_bulk ? RN_ALIGNMENT : alignof(max_align_t)) == 0);
        REQUIRE(is_bulk || is_filled_with(pieces[i], sizes[i], 0));
        memset(pieces[i], i, sizes[i]);
    }
    for (int i = 0; i < PIECES; i++) {
        REQUIRE(is_filled_with(pieces[i], sizes[i], i));
    }
}

static void a_reset_arena_serves_the_same_requests_without_allocating(void)
{
    test_allocator counts = {0};
    rn_arena arena = counted_arena(&counts);

    for (int round = 0; round < 20; round++) {
        size_t sizes[PIECES];
        for (int i = 0; i < PIECES; i++) {
            sizes[i] = (size_t)test_random_int(0, 1 << test_random_int(0, i % 20 == 0 ? 19 : 9));
        }

        rn_arena_reset(&arena);
        take_pieces(&arena, sizes);
        size_t before = counts.allocations;

        rn_arena_reset(&arena);
        take_pieces(&arena, sizes);
        CU_ASSERT(counts.allocations == before);
    }

    rn_arena_release(&arena);
    CU_ASSERT(counts.releases == counts.allocations);
}

static void a_failed_request_leaves_the_arena_usable(void)
{
    test_allocator counts = {.limit = 1};
    rn_arena arena = counted_arena(&counts);
    const char *kept = rn_arena_copy_string(&arena, "kept");

    CU_ASSERT_PTR_NULL(rn_arena_allocate_bulk(&arena, 1 << 20));
    counts.limit = 0;
    CU_ASSERT_PTR_NULL(rn_arena_allocate(&arena, SIZE_MAX / 2, 4));
    CU_ASSERT_PTR_NULL(rn_arena_allocate_bulk(&arena, SIZE_MAX - 8));

    CU_ASSERT_PTR_NOT_NULL(rn_arena_allocate_bulk(&arena, 1 << 20));
    REQUIRE(kept != NULL && strcmp(kept, "kept") == 0);
    rn_arena_release(&arena);
    CU_ASSERT(counts.releases == counts.allocations);
}

static bool holds_number(const void *item, const void *key)
{
    return *(const int *)item == *(const int *)key;
}

static void a_table_tells_apart_items_whose_hashes_collide(void)
{
    static int numbers[1000];
    rn_arena arena = {0};
    rn_table table = {0};

    for (int i = 0; i < 1000; i++) {
        numbers[i] = i;
        REQUIRE(rn_table_find(&table, i % 7, holds_number, &i) == NULL);
        REQUIRE(rn_table_add(&table, &arena, i % 7, &numbers[i]));
    }
    for (int i = 0; i < 1000; i++) {
        REQUIRE(rn_table_find(&table, i % 7, holds_number, &i) == &numbers[i]);
    }
    rn_arena_release(&arena);
}

static void loose_allocations_are_freed_in_any_order_and_once(void)
{
    const size_t size = 100000;
    test_allocator counts = {0};
    rn_arena arena = counted_arena(&counts);

    rn_loose *pieces[4];
    for (int i = 0; i < 4; i++) {
        void *bytes = rn_arena_allocate_loose(&arena, size);
        REQUIRE(bytes != NULL && (uintptr_t)bytes % RN_ALIGNMENT == 0);
        memset(bytes, i, size);
        pieces[i] = arena.loose;
    }

    rn_arena_release_loose(&arena, pieces[1]);
    rn_arena_release_loose(&arena, pieces[3]);
    rn_arena_release_loose(&arena, pieces[0]);
    REQUIRE(counts.releases == 3);
    REQUIRE(arena.loose == pieces[2] && is_filled_with(pieces[2]->bytes, size, 2));

    rn_arena_release(&arena);
    REQUIRE(counts.allocations == 4 && counts.releases == 4);
}

static void expected_allocations_share_one_block(void)
{
    const size_t size = (size_t)1024 * 1024;
    test_allocator counts = {0};
    rn_arena arena = counted_arena(&counts);

    arena.expected = 3 * size;
    for (int i = 0; i < 3; i++) {
        REQUIRE(rn_arena_allocate_bulk(&arena, size) != NULL);
    }
    REQUIRE(counts.allocations == 1);
    rn_arena_release(&arena);
}

const test_case test_cases[] = {
    TEST(a_reset_arena_serves_the_same_requests_without_allocating),
    TEST(a_failed_request_leaves_the_arena_usable),
    TEST(loose_allocations_are_freed_in_any_order_and_once),
    TEST(expected_allocations_share_one_block),
    TEST(a_table_tells_apart_items_whose_hashes_collide),
    {0},
};
