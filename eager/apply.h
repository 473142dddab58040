/* The general call, for an operator that is known by its id. */
#ifndef RN_EAGER_APPLY_H
#define RN_EAGER_APPLY_H

#include "eager/scope.h"
#include "runnel/apply.h"

void rn_apply_op_many(rn_scope *scope, rn_op_id op, rn_tensors inputs, rn_attributes attributes,
                      rn_tensor **outputs, size_t output_count);

rn_tensor *rn_apply_op(rn_scope *scope, rn_op_id op, rn_tensors inputs, rn_attributes attributes);

/* RN_APPLY(scope, add, left, right), and the same with attributes after the name. */
#define RN_APPLY(scope, name, ...) RN_APPLY_WITH(scope, name, RN_NO_ATTRIBUTES, __VA_ARGS__)
#define RN_APPLY_WITH(scope, name, attributes, ...) \
    rn_apply_op(scope, RN_ID(name), RN_TENSORS(__VA_ARGS__), attributes)

/* The attributes of a call that has just one integer, such as its axis. */
#define RN_ONE_INT(name, value) RN_ATTRIBUTES(rn_int_attribute(name, value))

#endif
