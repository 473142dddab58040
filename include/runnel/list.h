/*
 * Lists that are passed by value: a pointer and a count. A list borrows its elements, and no call
 * keeps one that it is given. What the macros make lasts to the end of the enclosing block in C,
 * and to the end of the statement in C++, unless it is stored in an `auto` variable there.
 */
#ifndef RUNNEL_LIST_H
#define RUNNEL_LIST_H

#include "runnel/tensor.h"

/* A shape, an index, or a list of axes. For an array: `rn_ints shape = {sizes, rank};`. */
typedef struct rn_ints {
    const int64_t *at;
    size_t count;
} rn_ints;

typedef struct rn_tensors {
    const rn_tensor *const *at;
    size_t count;
} rn_tensors;

#ifdef __cplusplus
extern "C++" {
template <typename List, typename Element, size_t Count> struct rn_list_literal {
    Element at[Count];

    operator List() const
    {
        return List{at, Count};
    }
};

template <typename List, typename Element, typename... Given>
rn_list_literal<List, Element, sizeof...(Given)> rn_list_of(Given... given)
{
    return {{static_cast<Element>(given)...}};
}
}

#define RN_LIST(list, element, ...) (rn_list_of<list, element>(__VA_ARGS__))
#define RN_LIST_OVER(list, elements, count) (list{elements, count})
#else
#define RN_LIST(list, element, ...) \
    ((list){(element[]){__VA_ARGS__}, sizeof((element[]){__VA_ARGS__}) / sizeof(element)})
#define RN_LIST_OVER(list, elements, count) ((list){elements, count})
#endif

/* RN_INTS(2, 3) and RN_TENSORS(x, y). In C++, an absent tensor is spelled nullptr. */
#define RN_INTS(...) RN_LIST(rn_ints, int64_t, __VA_ARGS__)
#define RN_TENSORS(...) RN_LIST(rn_tensors, const rn_tensor *, __VA_ARGS__)

/* The empty lists. RN_NO_INTS is the shape of a scalar, and as a list of axes it names none. */
#define RN_NO_INTS RN_LIST_OVER(rn_ints, NULL, 0)
#define RN_NO_TENSORS RN_LIST_OVER(rn_tensors, NULL, 0)

/* In place of a list of a tensor's axes: all that it has, in order. */
#define RN_ALL_AXES RN_LIST_OVER(rn_ints, NULL, SIZE_MAX)

#endif
