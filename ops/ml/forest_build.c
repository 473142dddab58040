/* Checks the draft of a forest, and lays it out with every test in one of two forms. */
#include "ops/ml/forest.h"
#include "ops/text/lookup.h"

#include <math.h>
#include <stdlib.h>

/* Keeps all indices clear of the flags, with two places for each node. */
enum {
    MOST_ENTRIES = RN_NAN_IS_MEMBER / 4
};

rn_status rn_forest_check_list(const rn_attr *list, const char *name, size_t count)
{
    rn_tensor tensor = list != NULL ? rn_attr_as_tensor(list, false) : (rn_tensor){.rank = 1};
    if (rn_tensor_count(&tensor) != count) {
        return RN_FAIL(RN_INVALID_MODEL, "attribute \"%s\" must have %zu elements", name, count);
    }
    if (list != NULL && list->kind == RN_ATTR_KIND_TENSOR && tensor.dtype == RN_STRING) {
        return RN_FAIL(RN_INVALID_MODEL, "attribute \"%s\" must hold numbers", name);
    }
    return RN_OK;
}

static bool is_node(const rn_forest_draft *draft, int64_t index)
{
    return rn_size_of(index) < draft->node_count;
}

static rn_status check_indices(const rn_forest_draft *draft)
{
    for (size_t i = 0; i < draft->node_count; i++) {
        const rn_draft_node *node = &draft->nodes[i];
        if (node->mode != RN_TREE_LEAF &&
            (!is_node(draft, node->if_true) || !is_node(draft, node->if_false) ||
             node->feature < 0 || node->feature >= INT32_MAX)) {
            return RN_FAIL(RN_INVALID_MODEL, "branch %zu has a bad child or feature", i);
        }
    }
    for (size_t i = 0; i < draft->vote_count; i++) {
        const rn_draft_vote *vote = &draft->votes[i];
        if (!is_node(draft, vote->node) || (uint64_t)vote->target >= draft->target_count) {
            return RN_FAIL(RN_INVALID_MODEL, "weight %zu has a bad leaf or target", i);
        }
    }
    for (size_t i = 0; i < draft->tree_count; i++) {
        if (!is_node(draft, draft->roots[i])) {
            return RN_FAIL(RN_INVALID_MODEL, "tree %zu has a bad root", i);
        }
    }
    return RN_OK;
}

/* Takes away nodes that have no parent left. Any that remain lie on a cycle, or below one. */
static rn_status check_acyclic(const rn_forest_draft *draft, rn_arena *work)
{
    uint32_t *parents = RN_ARENA_NEW(work, uint32_t, draft->node_count);
    uint32_t *orphans = RN_ARENA_NEW(work, uint32_t, draft->node_count);
    if (parents == NULL || orphans == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < draft->node_count; i++) {
        if (draft->nodes[i].mode != RN_TREE_LEAF) {
            parents[draft->nodes[i].if_true]++;
            parents[draft->nodes[i].if_false]++;
        }
    }

    size_t count = 0;
    for (uint32_t i = 0; i < draft->node_count; i++) {
        if (parents[i] == 0) {
            orphans[count++] = i;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const rn_draft_node *node = &draft->nodes[orphans[i]];
        const int64_t children[] = {node->if_true, node->if_false};

        for (size_t j = 0; j < 2 && node->mode != RN_TREE_LEAF; j++) {
            if (--parents[children[j]] == 0) {
                orphans[count++] = (uint32_t)children[j];
            }
        }
    }
    return count == draft->node_count ? RN_OK : RN_FAIL(RN_INVALID_MODEL, "a tree has a cycle");
}

typedef struct {
    const rn_forest_draft *draft;
    rn_forest *forest;
    rn_arena *work;
    rn_lookup columns;
    uint32_t member_count;

    /* For each node of the draft. */
    rn_forest_node *forms;
    rn_forest_range *votes;
} builder;

static bool has_effect(const rn_forest_draft *draft, const rn_draft_vote *vote)
{
    return vote->weight != 0 || draft->aggregate > RN_AGGREGATE_SUM;
}

static void sort_votes(const builder *build)
{
    const rn_forest_draft *draft = build->draft;
    for (size_t i = 0; i < draft->vote_count; i++) {
        build->votes[draft->votes[i].node].count += has_effect(draft, &draft->votes[i]);
    }

    uint32_t total = 0;
    for (size_t i = 0; i < draft->node_count; i++) {
        uint32_t count = build->votes[i].count;
        build->votes[i] = (rn_forest_range){.first = total};
        total += count;
    }

    for (size_t i = 0; i < draft->vote_count; i++) {
        const rn_draft_vote *vote = &draft->votes[i];
        rn_forest_range *range = &build->votes[vote->node];
        if (has_effect(draft, vote)) {
            build->forest->votes[range->first + range->count++] =
                (rn_forest_vote){(uint32_t)vote->target, vote->weight};
            build->forest->has_negative_votes |= vote->weight < 0;
        }
    }
}

static rn_status find_column(builder *build, int64_t feature, bool lowers_nan, uint32_t *column)
{
    rn_forest *forest = build->forest;
    int64_t number = 2 * feature + lowers_nan;
    rn_string key = {(const char *)&number, sizeof number};

    int64_t found = rn_lookup_get(&build->columns, key);
    if (found == RN_NOT_FOUND) {
        found = (int64_t)forest->column_count++;
        forest->columns[found] = (rn_forest_column){(uint32_t)feature, lowers_nan};
        forest->feature_count = RN_MAX(forest->feature_count, (size_t)feature + 1);
        RN_TRY(rn_lookup_set(&build->columns, build->work, key, found));
    }

    *column = (uint32_t)found;
    return RN_OK;
}

static int by_value(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static rn_forest_range add_members(builder *build, const double *members, size_t count)
{
    rn_forest_range range = {build->member_count, (uint32_t)count};
    double *kept = build->forest->members + range.first;
    for (size_t i = 0; i < count; i++) {
        kept[i] = members[i];
    }

    qsort(kept, count, sizeof *kept, by_value);
    build->member_count += range.count;
    build->forest->tests_members = true;
    return range;
}

/* These tests are laid out as their opposites, with the children swapped. */
static bool is_negated(const rn_draft_node *node)
{
    bool is_order = node->mode == RN_TREE_AT_LEAST || node->mode == RN_TREE_GREATER;
    return node->mode == RN_TREE_NOT_EQUAL || (is_order && !isnan(node->threshold));
}

static rn_status form_test(builder *build, const rn_draft_node *node, rn_forest_node *form)
{
    /* A NaN differs from everything, whatever the node says of missing values. */
    bool is_true_for_nan = node->is_true_for_nan || node->mode == RN_TREE_NOT_EQUAL;
    bool nan_passes = is_true_for_nan != is_negated(node);
    bool is_strict = node->mode == RN_TREE_LESS || node->mode == RN_TREE_AT_LEAST;
    bool passes_nothing = isnan(node->threshold) || (is_strict && node->threshold == -INFINITY);

    if (node->mode < RN_TREE_EQUAL && !passes_nothing) {
        form->threshold = is_strict ? nextafter(node->threshold, -INFINITY) : node->threshold;
        return find_column(build, node->feature, nan_passes, &form->column);
    }

    if (node->mode == RN_TREE_MEMBER) {
        form->members =
            add_members(build, build->draft->members + node->first_member, node->member_count);
    } else {
        form->members = add_members(build, &node->threshold, passes_nothing ? 0 : 1);
    }
    RN_TRY(find_column(build, node->feature, false, &form->column));
    form->column |= RN_TESTS_MEMBERS | (nan_passes ? RN_NAN_IS_MEMBER : 0);
    return RN_OK;
}

static void place(const builder *build, int64_t node, uint32_t index)
{
    rn_forest *forest = build->forest;
    forest->nodes[index] = build->forms[node];
    forest->leaf_votes[index] = build->votes[node];

    if (build->draft->nodes[node].mode == RN_TREE_LEAF) {
        forest->nodes[index] = (rn_forest_node){.threshold = INFINITY, .next = index};
    }
}

static rn_status place_nodes(builder *build)
{
    const rn_forest_draft *draft = build->draft;

    uint32_t next = (uint32_t)draft->tree_count;
    for (size_t i = 0; i < draft->node_count; i++) {
        if (draft->nodes[i].mode != RN_TREE_LEAF) {
            RN_TRY(form_test(build, &draft->nodes[i], &build->forms[i]));
            build->forms[i].next = next;
            next += 2;
        }
    }

    for (uint32_t i = 0; i < draft->tree_count; i++) {
        place(build, draft->roots[i], i);
    }
    for (size_t i = 0; i < draft->node_count; i++) {
        const rn_draft_node *node = &draft->nodes[i];
        if (node->mode != RN_TREE_LEAF) {
            place(build, node->if_true, build->forms[i].next + is_negated(node));
            place(build, node->if_false, build->forms[i].next + !is_negated(node));
        }
    }
    return RN_OK;
}

static rn_status make_room(builder *build, rn_arena *arena)
{
    const rn_forest_draft *draft = build->draft;
    size_t branch_count = 0;
    size_t member_count = 0;
    for (size_t i = 0; i < draft->node_count; i++) {
        const rn_draft_node *node = &draft->nodes[i];
        branch_count += node->mode != RN_TREE_LEAF;
        member_count +=
            node->member_count + (node->mode == RN_TREE_EQUAL || node->mode == RN_TREE_NOT_EQUAL);
    }
    if (draft->tree_count + draft->node_count + draft->vote_count + member_count > MOST_ENTRIES) {
        return RN_FAIL(RN_LIMIT, "trees may have %d nodes, weights and members", MOST_ENTRIES);
    }

    rn_forest *forest = build->forest;
    size_t place_count = draft->tree_count + 2 * branch_count;
    forest->nodes = rn_arena_allocate_bulk(arena, place_count * sizeof(rn_forest_node));
    forest->leaf_votes = RN_ARENA_NEW(arena, rn_forest_range, place_count);
    forest->votes = RN_ARENA_NEW(arena, rn_forest_vote, draft->vote_count);
    forest->members = RN_ARENA_NEW(arena, double, member_count);
    forest->columns = RN_ARENA_NEW(build->work, rn_forest_column, branch_count + 1);
    build->forms = RN_ARENA_NEW(build->work, rn_forest_node, draft->node_count);
    build->votes = RN_ARENA_NEW(build->work, rn_forest_range, draft->node_count);

    bool has_all = forest->nodes != NULL && forest->leaf_votes != NULL && forest->votes != NULL &&
                   forest->members != NULL && forest->columns != NULL && build->forms != NULL &&
                   build->votes != NULL;
    return has_all ? RN_OK : RN_FAIL_MEMORY();
}

rn_status rn_forest_build(const rn_forest_draft *draft, rn_arena *arena, rn_arena *work,
                          rn_forest *forest)
{
    *forest = (rn_forest){
        .column_count = 1,
        .tree_count = draft->tree_count,
        .aggregate = draft->aggregate,
    };

    builder build = {.draft = draft, .forest = forest, .work = work};
    RN_TRY(check_indices(draft));
    RN_TRY(make_room(&build, arena));
    RN_TRY(check_acyclic(draft, work));

    sort_votes(&build);
    RN_TRY(place_nodes(&build));
    forest->columns =
        rn_arena_copy(arena, forest->columns, forest->column_count, sizeof *forest->columns);
    return forest->columns != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static void list_forest(rn_members *members, const void *object)
{
    const rn_forest *forest = object;
    RN_LIST_PACKED(members, forest, nodes);
    RN_LIST_PACKED(members, forest, leaf_votes);
    RN_LIST_PACKED(members, forest, votes);
    RN_LIST_PACKED(members, forest, members);
    RN_LIST_PACKED(members, forest, columns);
    RN_LIST_NUMBER(members, forest, column_count);
    RN_LIST_NUMBER(members, forest, tree_count);
    RN_LIST_NUMBER(members, forest, feature_count);
    RN_LIST_NUMBER(members, forest, aggregate);
    RN_LIST_NUMBER(members, forest, tests_members);
    RN_LIST_NUMBER(members, forest, has_negative_votes);
}

const rn_type rn_forest_type = RN_STRUCT_TYPE(rn_forest, list_forest);
