/* TreeEnsembleRegressor and TreeEnsembleClassifier, which name a node by its tree and its id. */
#include "ops/ml/forest.h"
#include "ops/text/lookup.h"
#include "runtime/graph/frozen.h"

static const char *const mode_names[] = {
    [RN_TREE_AT_MOST] = "BRANCH_LEQ",  [RN_TREE_LESS] = "BRANCH_LT",
    [RN_TREE_AT_LEAST] = "BRANCH_GTE", [RN_TREE_GREATER] = "BRANCH_GT",
    [RN_TREE_EQUAL] = "BRANCH_EQ",     [RN_TREE_NOT_EQUAL] = "BRANCH_NEQ",
    [RN_TREE_LEAF] = "LEAF",
};

/* The default comes first. */
static const char *const aggregate_names[] = {"SUM", "AVERAGE", "MIN", "MAX", NULL};
static const rn_aggregate aggregates[] = {RN_AGGREGATE_SUM, RN_AGGREGATE_AVERAGE, RN_AGGREGATE_MIN,
                                          RN_AGGREGATE_MAX};

typedef struct {
    const rn_attr *nodes_treeids;
    const rn_attr *nodes_nodeids;
    const rn_attr *nodes_modes;
    const rn_attr *nodes_featureids;
    const rn_attr *nodes_values;
    const rn_attr *nodes_values_as_tensor;
    const rn_attr *nodes_truenodeids;
    const rn_attr *nodes_falsenodeids;
    const rn_attr *nodes_missing_value_tracks_true;
    const rn_attr *base_values;
    const rn_attr *base_values_as_tensor;
    rn_transform post_transform;

    /* These start with "target_" or with "class_". */
    const rn_attr *treeids;
    const rn_attr *nodeids;
    const rn_attr *ids;
    const rn_attr *weights;
    const rn_attr *weights_as_tensor;

    int aggregate_function;
    int64_t n_targets;
    const rn_attr *classlabels_int64s;
    const rn_attr *classlabels_strings;
} tree_params;

/* clang-format off */
#define VOTE_ATTR(prefix, field, attr_kind) \
    {.name = #prefix #field, .offset = offsetof(tree_params, field), .type = RN_FIELD_RAW, .kind = (attr_kind)}

#define TREE_ATTRS(prefix)                                                        \
    RN_ATTR_REQUIRED_RAW(tree_params, nodes_treeids, RN_ATTR_KIND_INTS),          \
    RN_ATTR_RAW(tree_params, nodes_nodeids, RN_ATTR_KIND_INTS),                   \
    RN_ATTR_RAW(tree_params, nodes_modes, RN_ATTR_KIND_STRINGS),                  \
    RN_ATTR_RAW(tree_params, nodes_featureids, RN_ATTR_KIND_INTS),                \
    RN_ATTR_RAW(tree_params, nodes_values, RN_ATTR_KIND_FLOATS),                  \
    RN_ATTR_RAW(tree_params, nodes_values_as_tensor, RN_ATTR_KIND_TENSOR),        \
    RN_ATTR_RAW(tree_params, nodes_truenodeids, RN_ATTR_KIND_INTS),               \
    RN_ATTR_RAW(tree_params, nodes_falsenodeids, RN_ATTR_KIND_INTS),              \
    RN_ATTR_RAW(tree_params, nodes_missing_value_tracks_true, RN_ATTR_KIND_INTS), \
    RN_ATTR_RAW(tree_params, base_values, RN_ATTR_KIND_FLOATS),                   \
    RN_ATTR_RAW(tree_params, base_values_as_tensor, RN_ATTR_KIND_TENSOR),         \
    RN_ATTR_CHOICE(tree_params, post_transform, rn_transform_names),              \
    RN_ATTR_IGNORED("nodes_hitrates"),                                            \
    RN_ATTR_IGNORED("nodes_hitrates_as_tensor"),                                  \
    VOTE_ATTR(prefix, treeids, RN_ATTR_KIND_INTS),                                \
    VOTE_ATTR(prefix, nodeids, RN_ATTR_KIND_INTS),                                \
    VOTE_ATTR(prefix, ids, RN_ATTR_KIND_INTS),                                    \
    VOTE_ATTR(prefix, weights, RN_ATTR_KIND_FLOATS),                              \
    VOTE_ATTR(prefix, weights_as_tensor, RN_ATTR_KIND_TENSOR)
/* clang-format on */

typedef struct {
    rn_forest forest;
    double *bases;  /* for each target */
    int only_class; /* of two, the one that gets all of the votes; else -1 */
} tree_model;

static rn_tensor numbers_of(const rn_attr *floats, const rn_attr *tensor)
{
    const rn_attr *given = rn_attr_either(floats, tensor);
    return given != NULL ? rn_attr_as_tensor(given, false)
                         : (rn_tensor){.dtype = RN_F32, .rank = 1};
}

static const rn_attr *labels_of(const tree_params *params)
{
    return rn_attr_either(params->classlabels_strings, params->classlabels_int64s);
}

static size_t count_targets(const tree_params *params)
{
    return labels_of(params) != NULL ? labels_of(params)->count : rn_size_of(params->n_targets);
}

static rn_status describe(const void *given, int64_t feature_count, rn_score_spec *scoring)
{
    const tree_params *params = given;
    size_t count = params->nodes_treeids->count;
    RN_TRY(RN_CHECK_LIST(params, nodes_nodeids, count));
    RN_TRY(RN_CHECK_LIST(params, nodes_modes, count));
    RN_TRY(RN_CHECK_LIST(params, nodes_featureids, count));
    RN_TRY(RN_CHECK_LIST(params, nodes_truenodeids, count));
    RN_TRY(RN_CHECK_LIST(params, nodes_falsenodeids, count));
    RN_TRY(
        rn_forest_check_list(rn_attr_either(params->nodes_values, params->nodes_values_as_tensor),
                             "nodes_values", count));
    if (rn_attr_count(params->nodes_missing_value_tracks_true) > 0) {
        RN_TRY(RN_CHECK_LIST(params, nodes_missing_value_tracks_true, count));
    }

    size_t vote_count = rn_attr_count(params->ids);
    RN_TRY(RN_CHECK_LIST(params, treeids, vote_count));
    RN_TRY(RN_CHECK_LIST(params, nodeids, vote_count));
    RN_TRY(rn_forest_check_list(rn_attr_either(params->weights, params->weights_as_tensor),
                                "weights", vote_count));

    scoring->width = count_targets(params);
    scoring->transform = params->post_transform;
    rn_forest_describe(count, feature_count, scoring);
    return RN_OK;
}

#define NODE_KEY(tree, node) \
    ((rn_string){(const char *)(const int64_t[]){tree, node}, 2 * sizeof(int64_t)})

/* A tree's root is the first of its nodes to be listed. */
static rn_status index_nodes(const tree_params *params, rn_arena *work, rn_lookup *index,
                             rn_forest_draft *draft)
{
    rn_lookup trees = {0};
    int64_t *roots = RN_ARENA_NEW(work, int64_t, draft->node_count);
    if (roots == NULL) {
        return RN_FAIL_MEMORY();
    }
    draft->roots = roots;

    for (int64_t i = 0; i < (int64_t)draft->node_count; i++) {
        int64_t tree = params->nodes_treeids->ints[i];
        RN_TRY(rn_lookup_set(index, work, NODE_KEY(tree, params->nodes_nodeids->ints[i]), i));

        if (rn_lookup_get(&trees, NODE_KEY(tree, 0)) == RN_NOT_FOUND) {
            RN_TRY(rn_lookup_set(&trees, work, NODE_KEY(tree, 0), i));
            roots[draft->tree_count++] = i;
        }
    }
    return RN_OK;
}

static rn_status find_mode(const char *name, rn_tree_mode *mode)
{
    for (*mode = 0; *mode <= RN_TREE_LEAF; ++*mode) {
        if (mode_names[*mode] != NULL && strcmp(mode_names[*mode], name) == 0) {
            return RN_OK;
        }
    }
    return RN_FAIL(RN_INVALID_MODEL, "the mode \"%s\" is unknown", name);
}

static rn_status draft_forest(const tree_params *params, rn_arena *work, rn_forest_draft *draft)
{
    rn_lookup index = {0};
    RN_TRY(index_nodes(params, work, &index, draft));

    const rn_attr *tracks = params->nodes_missing_value_tracks_true;
    rn_tensor thresholds = numbers_of(params->nodes_values, params->nodes_values_as_tensor);
    for (size_t i = 0; i < draft->node_count; i++) {
        int64_t tree = params->nodes_treeids->ints[i];
        draft->nodes[i] = (rn_draft_node){
            .is_true_for_nan = rn_attr_count(tracks) > 0 && tracks->ints[i] != 0,
            .feature = params->nodes_featureids->ints[i],
            .threshold = rn_tensor_real(&thresholds, i),
            .if_true = rn_lookup_get(&index, NODE_KEY(tree, params->nodes_truenodeids->ints[i])),
            .if_false = rn_lookup_get(&index, NODE_KEY(tree, params->nodes_falsenodeids->ints[i])),
        };
        RN_TRY(find_mode(params->nodes_modes->strings[i].bytes, &draft->nodes[i].mode));
    }

    rn_tensor weights = numbers_of(params->weights, params->weights_as_tensor);
    for (size_t i = 0; i < draft->vote_count; i++) {
        draft->votes[i] = (rn_draft_vote){
            rn_lookup_get(&index, NODE_KEY(params->treeids->ints[i], params->nodeids->ints[i])),
            params->ids->ints[i],
            rn_tensor_real(&weights, i),
        };
    }
    return RN_OK;
}

static int find_only_class(const tree_params *params)
{
    if (rn_attr_count(labels_of(params)) != 2 || rn_attr_count(params->ids) == 0) {
        return -1;
    }
    for (size_t i = 1; i < params->ids->count; i++) {
        if (params->ids->ints[i] != params->ids->ints[0]) {
            return -1;
        }
    }
    return (int)params->ids->ints[0];
}

static rn_status read_bases(const tree_params *params, tree_model *model)
{
    rn_tensor bases = numbers_of(params->base_values, params->base_values_as_tensor);
    size_t count = rn_tensor_count(&bases);

    if (count == 1 && rn_attr_count(labels_of(params)) == 2) {
        model->bases[RN_MAX(model->only_class, 0)] = rn_tensor_real(&bases, 0);
    } else if (count == count_targets(params)) {
        rn_convert(model->bases, RN_F64, bases.data, bases.dtype, count);
    } else if (count != 0) {
        return RN_FAIL(RN_INVALID_MODEL, "it needs %zu base values", count_targets(params));
    }
    return RN_OK;
}

static rn_status build(const tree_params *params, rn_arena *arena, rn_arena *work,
                       tree_model *model)
{
    rn_forest_draft draft = {
        .nodes = RN_ARENA_NEW(work, rn_draft_node, params->nodes_treeids->count),
        .node_count = params->nodes_treeids->count,
        .votes = RN_ARENA_NEW(work, rn_draft_vote, rn_attr_count(params->ids)),
        .vote_count = rn_attr_count(params->ids),
        .target_count = count_targets(params),
        .aggregate = aggregates[params->aggregate_function],
    };
    model->bases = RN_ARENA_NEW(arena, double, draft.target_count);
    if (draft.nodes == NULL || draft.votes == NULL || model->bases == NULL) {
        return RN_FAIL_MEMORY();
    }

    RN_TRY(draft_forest(params, work, &draft));
    RN_TRY(rn_forest_build(&draft, arena, work, &model->forest));
    model->only_class = find_only_class(params);
    return read_bases(params, model);
}

static rn_status trees_prepare(rn_prepare *ctx)
{
    tree_model *model = RN_ARENA_NEW(ctx->arena, tree_model, 1);
    if (model == NULL) {
        return RN_FAIL_MEMORY();
    }
    ctx->prepared = model;

    rn_arena work = {.allocator = ctx->arena->allocator};
    rn_status status = build(ctx->params, ctx->arena, &work, model);
    rn_arena_release(&work);
    return status;
}

static void list_tree_params(rn_members *members, const void *object)
{
    const tree_params *params = object;
    RN_LIST_POINTER(members, params, nodes_treeids, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, nodes_nodeids, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, nodes_modes, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, nodes_featureids, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, nodes_values, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, nodes_values_as_tensor, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, nodes_truenodeids, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, nodes_falsenodeids, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, nodes_missing_value_tracks_true, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, base_values, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, base_values_as_tensor, &rn_attr_type, 1);
    RN_LIST_NUMBER(members, params, post_transform);
    RN_LIST_POINTER(members, params, treeids, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, nodeids, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, ids, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, weights, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, weights_as_tensor, &rn_attr_type, 1);
    RN_LIST_NUMBER(members, params, aggregate_function);
    RN_LIST_NUMBER(members, params, n_targets);
    RN_LIST_POINTER(members, params, classlabels_int64s, &rn_attr_type, 1);
    RN_LIST_POINTER(members, params, classlabels_strings, &rn_attr_type, 1);
}

static const rn_type tree_params_type = RN_STRUCT_TYPE(tree_params, list_tree_params);

static void list_tree_model(rn_members *members, const void *object)
{
    const tree_model *model = object;
    RN_LIST_MEMBER(members, model, forest, &rn_forest_type);
    RN_LIST_PACKED(members, model, bases);
    RN_LIST_NUMBER(members, model, only_class);
}

static const rn_type tree_model_type = RN_STRUCT_TYPE(tree_model, list_tree_model);

static void trees_list(rn_members *members, const rn_node *node)
{
    RN_LIST_POINTER(members, node, prepared, &tree_model_type, 1);
}

static void regress(const rn_row_block *block)
{
    const tree_model *model = block->prepared;
    rn_forest_score(&model->forest, block);

    for (size_t row = 0; row < block->row_count; row++) {
        for (size_t i = 0; i < block->width; i++) {
            block->scores[row * block->width + i] += model->bases[i];
        }
    }
}

static const rn_attr_spec regressor_attrs[] = {
    TREE_ATTRS(target_),
    RN_ATTR_CHOICE(tree_params, aggregate_function, aggregate_names),
    RN_ATTR_INT(tree_params, n_targets, 1),
    {0},
};

const rn_op rn_op_tree_ensemble_regressor = {
    .id = RN_ID(tree_ensemble_regressor),
    .name = "TreeEnsembleRegressor",
    RN_OP_PARAMS(tree_params, regressor_attrs),
    .params_type = RN_IF_FREEZING(&tree_params_type),
    RN_SCORER(1, .describe = describe, .check = rn_forest_check, .score = regress),
    .prepare = trees_prepare,
    .list = RN_IF_FREEZING(trees_list),
};

static rn_status describe_classifier(const void *given, int64_t feature_count,
                                     rn_score_spec *scoring)
{
    const tree_params *params = given;
    RN_TRY(rn_choose_labels(params->classlabels_int64s, params->classlabels_strings,
                            &scoring->labels));
    return describe(params, feature_count, scoring);
}

/*
 * Converters write a model of two classes with one score, which speaks for the second class under
 * either id. It is a probability if it comes from a forest of those, and otherwise a margin.
 */
static void classify(const rn_row_block *block)
{
    const tree_params *params = block->params;
    const tree_model *model = block->prepared;
    bool is_probability =
        !model->forest.has_negative_votes && (params->post_transform == RN_TRANSFORM_NONE ||
                                              params->post_transform == RN_TRANSFORM_PROBIT);
    regress(block);

    for (size_t row = 0; row < block->row_count; row++) {
        double *scores = block->scores + row * block->width;
        if (model->only_class >= 0) {
            scores[1] =
                is_probability ? (float)scores[model->only_class] : scores[model->only_class];
            scores[0] = (is_probability ? 1 : 0) - scores[1];
        }
        block->winners[row] = rn_row_best(scores, block->width);
    }
}

static const rn_attr_spec classifier_attrs[] = {
    TREE_ATTRS(class_),
    RN_ATTR_RAW(tree_params, classlabels_int64s, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(tree_params, classlabels_strings, RN_ATTR_KIND_STRINGS),
    {0},
};

const rn_op rn_op_tree_ensemble_classifier = {
    .id = RN_ID(tree_ensemble_classifier),
    .name = "TreeEnsembleClassifier",
    RN_OP_PARAMS(tree_params, classifier_attrs),
    .params_type = RN_IF_FREEZING(&tree_params_type),
    RN_SCORER(2, .describe = describe_classifier, .check = rn_forest_check, .score = classify),
    .prepare = trees_prepare,
    .list = RN_IF_FREEZING(trees_list),
};
