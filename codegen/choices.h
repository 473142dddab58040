/*
 * A *choice* is an If of the main graph that data decides, and whose branches may give different
 * shapes. What follows it takes different memory for each, so every combination is rehearsed.
 */
#ifndef RN_CODEGEN_CHOICES_H
#define RN_CODEGEN_CHOICES_H

#include "runtime/exec/executor.h"

/* Any further If must give one shape. */
enum {
    RN_MOST_CHOICES = 6
};

/* The environment of an executor whose choices are made for it. */
typedef struct {
    rn_environment base;
    const rn_node *choices[RN_MOST_CHOICES];
    int count;
    unsigned branches; /* to take: a bit for each choice */
} rn_choosing;

/* After rn_rehearse_every_branch, for a planned executor whose environment is that of `choosing`.
 */
void rn_choosing_start(rn_choosing *choosing, rn_executor *executor);

/* Its place among the choices, or -1. `choosing` may be NULL. */
static inline int rn_choosing_find(const rn_choosing *choosing, const rn_node *node)
{
    for (int i = 0; choosing != NULL && i < choosing->count; i++) {
        if (choosing->choices[i] == node) {
            return i;
        }
    }
    return -1;
}

#endif
