/* TreeEnsemble, which lists branches and leaves apart and names them by their positions. */
#include "ops/ml/forest.h"
#include "runtime/graph/frozen.h"

#include <math.h>

typedef struct {
    int64_t aggregate_function;
    int64_t post_transform;
    int64_t n_targets;
    const rn_attr *tree_roots;
    const rn_attr *nodes_modes;
    const rn_attr *nodes_featureids;
    const rn_attr *nodes_splits;
    const rn_attr *nodes_truenodeids;
    const rn_attr *nodes_trueleafs;
    const rn_attr *nodes_falsenodeids;
    const rn_attr *nodes_falseleafs;
    const rn_attr *nodes_missing_value_tracks_true;
    const rn_attr *membership_values;
    const rn_attr *leaf_targetids;
    const rn_attr *leaf_weights;
} ensemble_params;

static const rn_attr_spec ensemble_attrs[] = {
    RN_ATTR_INT(ensemble_params, aggregate_function, RN_AGGREGATE_SUM),
    RN_ATTR_INT(ensemble_params, post_transform, RN_TRANSFORM_NONE),
    RN_ATTR_INT(ensemble_params, n_targets, 1),
    RN_ATTR_REQUIRED_RAW(ensemble_params, tree_roots, RN_ATTR_KIND_INTS),
    RN_ATTR_REQUIRED_RAW(ensemble_params, nodes_modes, RN_ATTR_KIND_TENSOR),
    RN_ATTR_REQUIRED_RAW(ensemble_params, nodes_featureids, RN_ATTR_KIND_INTS),
    RN_ATTR_REQUIRED_RAW(ensemble_params, nodes_splits, RN_ATTR_KIND_TENSOR),
    RN_ATTR_REQUIRED_RAW(ensemble_params, nodes_truenodeids, RN_ATTR_KIND_INTS),
    RN_ATTR_REQUIRED_RAW(ensemble_params, nodes_trueleafs, RN_ATTR_KIND_INTS),
    RN_ATTR_REQUIRED_RAW(ensemble_params, nodes_falsenodeids, RN_ATTR_KIND_INTS),
    RN_ATTR_REQUIRED_RAW(ensemble_params, nodes_falseleafs, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(ensemble_params, nodes_missing_value_tracks_true, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(ensemble_params, membership_values, RN_ATTR_KIND_TENSOR),
    RN_ATTR_REQUIRED_RAW(ensemble_params, leaf_targetids, RN_ATTR_KIND_INTS),
    RN_ATTR_REQUIRED_RAW(ensemble_params, leaf_weights, RN_ATTR_KIND_TENSOR),
    RN_ATTR_IGNORED("nodes_hitrates"),
    {0},
};

static rn_status describe(const void *given, int64_t feature_count, rn_score_spec *scoring)
{
    const ensemble_params *params = given;
    if ((uint64_t)params->aggregate_function >= RN_AGGREGATE_COUNT ||
        (uint64_t)params->post_transform >= RN_TRANSFORM_COUNT) {
        return RN_FAIL(RN_INVALID_MODEL, "its aggregate function or its transform is unknown");
    }

    size_t count = params->nodes_featureids->count;
    RN_TRY(RN_CHECK_LIST(params, nodes_modes, count));
    RN_TRY(RN_CHECK_LIST(params, nodes_splits, count));
    RN_TRY(RN_CHECK_LIST(params, nodes_truenodeids, count));
    RN_TRY(RN_CHECK_LIST(params, nodes_trueleafs, count));
    RN_TRY(RN_CHECK_LIST(params, nodes_falsenodeids, count));
    RN_TRY(RN_CHECK_LIST(params, nodes_falseleafs, count));
    RN_TRY(RN_CHECK_LIST(params, leaf_weights, params->leaf_targetids->count));
    if (rn_attr_count(params->nodes_missing_value_tracks_true) > 0) {
        RN_TRY(RN_CHECK_LIST(params, nodes_missing_value_tracks_true, count));
    }

    scoring->width = rn_size_of(params->n_targets);
    scoring->transform = (rn_transform)params->post_transform;
    scoring->keeps_dtype = true;
    rn_forest_describe(count, feature_count, scoring);
    return RN_OK;
}

/* In the draft, the leaves come after the branches. Gives -1 for a position that has neither. */
static int64_t child_index(const ensemble_params *params, int64_t position, int64_t is_leaf)
{
    size_t branch_count = params->nodes_featureids->count;
    if ((uint64_t)position >= (is_leaf != 0 ? params->leaf_targetids->count : branch_count)) {
        return -1;
    }
    return position + (is_leaf != 0 ? (int64_t)branch_count : 0);
}

static rn_status draft_branches(const ensemble_params *params, rn_forest_draft *draft,
                                size_t member_count)
{
    const rn_attr *tracks = params->nodes_missing_value_tracks_true;
    size_t member = 0;

    for (size_t i = 0; i < params->nodes_featureids->count; i++) {
        int64_t mode = rn_tensor_int(params->nodes_modes->tensor, i);
        if (mode < 0 || mode >= RN_TREE_LEAF ||
            (mode == RN_TREE_MEMBER && member >= member_count)) {
            return RN_FAIL(RN_INVALID_MODEL, "branch %zu has an unknown mode, or no members", i);
        }

        rn_draft_node *node = &draft->nodes[i];
        *node = (rn_draft_node){
            .mode = (rn_tree_mode)mode,
            .is_true_for_nan = rn_attr_count(tracks) > 0 && tracks->ints[i] != 0,
            .feature = params->nodes_featureids->ints[i],
            .threshold = rn_tensor_real(params->nodes_splits->tensor, i),
            .first_member = member,
            .if_true = child_index(params, params->nodes_truenodeids->ints[i],
                                   params->nodes_trueleafs->ints[i]),
            .if_false = child_index(params, params->nodes_falsenodeids->ints[i],
                                    params->nodes_falseleafs->ints[i]),
        };

        /* A NaN ends each node's members. */
        while (mode == RN_TREE_MEMBER && member < member_count &&
               !isnan(draft->members[member++])) {
            node->member_count++;
        }
    }
    return RN_OK;
}

static rn_status build(const ensemble_params *params, rn_arena *arena, rn_arena *work,
                       rn_forest *forest)
{
    const rn_attr *listed = params->membership_values;
    size_t member_count = listed != NULL ? rn_tensor_count(listed->tensor) : 0;
    size_t branch_count = params->nodes_featureids->count;
    size_t leaf_count = params->leaf_targetids->count;

    double *members = RN_ARENA_NEW(work, double, member_count);
    rn_forest_draft draft = {
        .nodes = RN_ARENA_NEW(work, rn_draft_node, branch_count + leaf_count),
        .node_count = branch_count + leaf_count,
        .votes = RN_ARENA_NEW(work, rn_draft_vote, leaf_count),
        .vote_count = leaf_count,
        .roots = params->tree_roots->ints,
        .tree_count = params->tree_roots->count,
        .members = members,
        .target_count = rn_size_of(params->n_targets),
        .aggregate = (rn_aggregate)params->aggregate_function,
    };
    if (members == NULL || draft.nodes == NULL || draft.votes == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < member_count; i++) {
        members[i] = rn_tensor_real(listed->tensor, i);
    }
    for (size_t i = 0; i < leaf_count; i++) {
        draft.nodes[branch_count + i].mode = RN_TREE_LEAF;
        draft.votes[i] =
            (rn_draft_vote){(int64_t)(branch_count + i), params->leaf_targetids->ints[i],
                            rn_tensor_real(params->leaf_weights->tensor, i)};
    }
    RN_TRY(draft_branches(params, &draft, member_count));
    return rn_forest_build(&draft, arena, work, forest);
}

static rn_status ensemble_prepare(rn_prepare *ctx)
{
    rn_forest *forest = RN_ARENA_NEW(ctx->arena, rn_forest, 1);
    if (forest == NULL) {
        return RN_FAIL_MEMORY();
    }
    ctx->prepared = forest;

    rn_arena work = {.allocator = ctx->arena->allocator};
    rn_status status = build(ctx->params, ctx->arena, &work, forest);
    rn_arena_release(&work);
    return status;
}

static void ensemble_list(rn_members *members, const rn_node *node)
{
    RN_LIST_POINTER(members, node, prepared, &rn_forest_type, 1);
}

static void score(const rn_row_block *block)
{
    rn_forest_score(block->prepared, block);
}

const rn_op rn_op_tree_ensemble = {
    .id = RN_ID(tree_ensemble),
    .name = "TreeEnsemble",
    .first_opset = 5,
    RN_OP_RAW_PARAMS(ensemble_params, ensemble_attrs),
    RN_SCORER(1, .describe = describe, .check = rn_forest_check, .score = score),
    .prepare = ensemble_prepare,
    .list = RN_IF_FREEZING(ensemble_list),
};
