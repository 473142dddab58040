/*
 * Decision trees, laid out for walking. The operators translate their attributes into a draft,
 * from which forest_build.c makes the layout that forest.c walks.
 */
#ifndef RN_ML_FOREST_H
#define RN_ML_FOREST_H

#include "ops/ml/scoring.h"
#include "runtime/base/members.h"

/* The branches are in the order of TreeEnsemble's numbers for them. */
typedef enum {
    RN_TREE_AT_MOST,
    RN_TREE_LESS,
    RN_TREE_AT_LEAST,
    RN_TREE_GREATER,
    RN_TREE_EQUAL,
    RN_TREE_NOT_EQUAL,
    RN_TREE_MEMBER,
    RN_TREE_LEAF,
} rn_tree_mode;

/* Likewise. */
typedef enum {
    RN_AGGREGATE_AVERAGE,
    RN_AGGREGATE_SUM,
    RN_AGGREGATE_MIN,
    RN_AGGREGATE_MAX,
    RN_AGGREGATE_COUNT,
} rn_aggregate;

typedef struct {
    rn_tree_mode mode;
    bool is_true_for_nan;
    int64_t feature;
    double threshold;
    size_t first_member; /* in the draft's `members` */
    size_t member_count;
    int64_t if_true;
    int64_t if_false;
} rn_draft_node;

typedef struct {
    int64_t node;
    int64_t target;
    double weight;
} rn_draft_vote;

/* Nodes are named by their index. Building checks them all; branches may share a child. */
typedef struct {
    rn_draft_node *nodes;
    size_t node_count;
    rn_draft_vote *votes;
    size_t vote_count;
    const int64_t *roots;
    size_t tree_count;
    const double *members;
    size_t target_count;
    rn_aggregate aggregate;
} rn_forest_draft;

typedef struct {
    uint32_t first;
    uint32_t count;
} rn_forest_range;

/*
 * Four nodes fill a cache line. A walk goes on to `next` when the row's value in `column` is at
 * most the threshold, and else to the node after that. A leaf leads to itself.
 */
typedef struct {
    union {
        double threshold;
        rn_forest_range members; /* with RN_TESTS_MEMBERS: `next` is for the values among these */
    };
    uint32_t column;
    uint32_t next;
} rn_forest_node;

/* Flags in a node's `column`. */
enum {
    RN_NAN_IS_MEMBER = 1 << 29,
    RN_TESTS_MEMBERS = 1 << 30,
};

/*
 * Only features that are tested become columns. A NaN fails every test, unless its column turns it
 * into minus infinity, which passes every one. Column 0 is for the leaves, and holds 0.
 */
typedef struct {
    uint32_t feature;
    bool lowers_nan;
} rn_forest_column;

typedef struct {
    uint32_t target;
    double weight;
} rn_forest_vote;

typedef struct {
    rn_forest_node *nodes;       /* the roots, then the two children of each branch */
    rn_forest_range *leaf_votes; /* for each node */
    rn_forest_vote *votes;
    double *members; /* sorted within each node's range */
    rn_forest_column *columns;
    size_t column_count;
    size_t tree_count;
    size_t feature_count; /* that a row needs */
    rn_aggregate aggregate;
    bool tests_members;
    bool has_negative_votes;
} rn_forest;

extern const rn_type rn_forest_type;

/* The forest lives in `arena`. Nothing of the draft is kept, nor of what goes into `work`. */
RN_MUST_CHECK rn_status rn_forest_build(const rn_forest_draft *draft, rn_arena *arena,
                                        rn_arena *work, rn_forest *forest);

/* Sets the workspace and the cost, from the number of nodes in the attributes. */
void rn_forest_describe(size_t node_count, int64_t feature_count, rn_score_spec *scoring);

/* An rn_scorer's `check`, for what was prepared if that starts with an rn_forest. */
RN_MUST_CHECK rn_status rn_forest_check(const void *prepared, size_t feature_count);

/* Sets the block's scores to the aggregated votes. A target that got none has 0. */
void rn_forest_score(const rn_forest *forest, const rn_row_block *block);

/* Fails unless a list, which may be a tensor or absent, has `count` elements. */
RN_MUST_CHECK rn_status rn_forest_check_list(const rn_attr *list, const char *name, size_t count);

#define RN_CHECK_LIST(params, field, count) rn_forest_check_list((params)->field, #field, count)

#endif
