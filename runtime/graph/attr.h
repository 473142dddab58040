/* Attributes as a file gives them, and the tables by which operators have them parsed. */
#ifndef RN_GRAPH_ATTR_H
#define RN_GRAPH_ATTR_H

#include "runtime/tensor/tensor.h"

#include <stddef.h>

/* A single number or string is a list of one. Even an empty list is not NULL. */
typedef enum {
    RN_ATTR_KIND_INTS,
    RN_ATTR_KIND_FLOATS,
    RN_ATTR_KIND_STRINGS,
    RN_ATTR_KIND_TENSOR,
    RN_ATTR_KIND_GRAPH,
    RN_ATTR_KIND_TYPE,
    RN_ATTR_KIND_REFERENCE, /* in a function's body: strings[0] names the caller's attribute */
} rn_attr_kind;

typedef struct {
    const char *name;
    rn_attr_kind kind;
    size_t count;
    union {
        const int64_t *ints;
        const float *floats;
        const rn_string *strings; /* each also ends in a NUL */
        const rn_tensor *tensor;  /* its data may be unaligned */
        const struct rn_source_graph *graph;
        const struct rn_fact *type; /* of unknown rank */
    };
} rn_attr;

/* A short list held by value, so that params can be copied, changed and compared. */
enum {
    RN_INT_LIST_CAPACITY = 2 * RN_MAX_RANK
};

typedef struct {
    int count;
    bool is_given;
    int64_t at[RN_INT_LIST_CAPACITY];
} rn_int_list;

typedef enum {
    RN_FIELD_INT,      /* int64_t */
    RN_FIELD_BOOL,     /* bool */
    RN_FIELD_FLOAT,    /* float */
    RN_FIELD_CHOICE,   /* an enum: the string's index in a NULL-terminated list, 0 by default */
    RN_FIELD_INT_LIST, /* rn_int_list */
    RN_FIELD_RAW,      /* const rn_attr *, of the given kind; NULL when absent */
    RN_FIELD_BODY,     /* no field: the node's next body */
    RN_FIELD_IGNORED,  /* no field: accepted, and has no effect on results */
} rn_field_type;

/* A table of these ends in {0}. A file's attribute that is not in it is refused. */
typedef struct {
    const char *name;
    rn_field_type type;
    rn_attr_kind kind;
    size_t offset;
    int64_t default_int;
    float default_float;
    bool is_required;
    const char *const *choices;
} rn_attr_spec;

/* A default for an integer whose absence means something of its own. */
#define RN_ATTR_ABSENT INT64_MIN

/* An attribute has the name of its field in the params struct. */
/* clang-format off */
#define RN_ATTR_FIELD(params, field, field_type, attr_kind) \
    .name = #field, .offset = offsetof(params, field), .type = (field_type), .kind = (attr_kind)

#define RN_ATTR_INT(params, field, fallback) \
    {RN_ATTR_FIELD(params, field, RN_FIELD_INT, RN_ATTR_KIND_INTS), .default_int = (fallback)}
#define RN_ATTR_BOOL(params, field, fallback) \
    {RN_ATTR_FIELD(params, field, RN_FIELD_BOOL, RN_ATTR_KIND_INTS), .default_int = (fallback)}
#define RN_ATTR_FLOAT(params, field, fallback) \
    {RN_ATTR_FIELD(params, field, RN_FIELD_FLOAT, RN_ATTR_KIND_FLOATS), .default_float = (fallback)}
#define RN_ATTR_CHOICE(params, field, names) \
    {RN_ATTR_FIELD(params, field, RN_FIELD_CHOICE, RN_ATTR_KIND_STRINGS), .choices = (names)}
#define RN_ATTR_INT_LIST(params, field) \
    {RN_ATTR_FIELD(params, field, RN_FIELD_INT_LIST, RN_ATTR_KIND_INTS)}
#define RN_ATTR_RAW(params, field, attr_kind) \
    {RN_ATTR_FIELD(params, field, RN_FIELD_RAW, attr_kind)}

#define RN_ATTR_REQUIRED_INT(params, field) \
    {RN_ATTR_FIELD(params, field, RN_FIELD_INT, RN_ATTR_KIND_INTS), .is_required = true}
#define RN_ATTR_REQUIRED_RAW(params, field, attr_kind) \
    {RN_ATTR_FIELD(params, field, RN_FIELD_RAW, attr_kind), .is_required = true}

#define RN_ATTR_BODY(attr_name) \
    {.name = (attr_name), .type = RN_FIELD_BODY, .kind = RN_ATTR_KIND_GRAPH, .is_required = true}
/* The field is a `const rn_attr *` that only tells, by being NULL, that the body is absent. */
#define RN_ATTR_OPTIONAL_BODY(params, field) \
    RN_ATTR_RAW(params, field, RN_ATTR_KIND_GRAPH), \
    {.name = #field, .type = RN_FIELD_BODY, .kind = RN_ATTR_KIND_GRAPH}
#define RN_ATTR_IGNORED(attr_name) {.name = (attr_name), .type = RN_FIELD_IGNORED}
/* clang-format on */

/* The attribute called `name`, or NULL. */
const rn_attr *rn_attr_find(const rn_attr *attrs, size_t count, const char *name);

/* The length of a list that may be absent. */
static inline size_t rn_attr_count(const rn_attr *attr)
{
    return attr != NULL ? attr->count : 0;
}

/* Of two attributes that stand for each other, the one that is given and not empty, if any is. */
static inline const rn_attr *rn_attr_either(const rn_attr *one, const rn_attr *other)
{
    return rn_attr_count(one) > 0 || other == NULL ? one : other;
}

/* A tensor as it is; a list as a 1-D tensor, or as a scalar if it has one element. */
rn_tensor rn_attr_as_tensor(const rn_attr *attr, bool is_scalar);

/* Takes the number in the attribute `name` as a dtype, which must be one of `allowed`. */
RN_MUST_CHECK rn_status rn_attr_dtype(const char *name, int64_t number, rn_dtype_set allowed,
                                      rn_dtype *dtype);

/* Fails with `status`, saying which kind the attribute `name` must have. */
rn_status rn_attr_refuse(rn_status status, const char *name, rn_attr_kind kind, bool is_list);

/* Fills zeroed `params`, which may keep pointers into `attrs`. `specs` may be NULL. */
RN_MUST_CHECK rn_status rn_attrs_parse(const rn_attr_spec *specs, const rn_attr *attrs,
                                       size_t count, void *params);

#endif
