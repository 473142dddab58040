/*
 * The rule that joins f32 elementwise nodes into chains. A node takes in one producer at a time,
 * once it is that producer's only reader, so a diamond closes when its sides have been taken in.
 */
#include "compiler/rules/rules.h"
#include "ops/elementwise/chain.h"

#include <string.h>

enum {
    MOST_INPUTS = RN_MOST_CHAIN_LINKS * RN_MAX_OPERANDS
};

static bool is_f32_operand(const rn_node *node, int index)
{
    if (node->inputs[index] == NULL) {
        return true;
    }

    const rn_fact *input = &node->inputs[index]->fact;
    if (node->op->id == RN_ID(clip) && index > 0 && rn_fact_count(input) != 1) {
        return false;
    }
    return input->rank != RN_RANK_UNKNOWN && input->rank <= node->outputs[0]->fact.rank &&
           (input->dtype == RN_F32 || (node->op->id == RN_ID(where) && index == 0));
}

/* How many links a node would bring to a chain, or 0 when it cannot be in one. */
static int link_count_of(const rn_node *node)
{
    if (node->op->id == RN_ID(chain)) {
        return ((const rn_chain_params *)node->params)->link_count;
    }

    const rn_elementwise *function = rn_elementwise_of(node->op);
    if (function == NULL || function->finish != NULL || rn_node_is_settled(node) ||
        (function->is_variadic && node->input_count != 2)) {
        return 0;
    }

    for (int i = 0; i < node->input_count; i++) {
        if (!is_f32_operand(node, i)) {
            return 0;
        }
    }
    return 1;
}

static bool is_read_only_by(const rn_value *value, const rn_node *node)
{
    const rn_use *use = value->uses;
    while (use != NULL && use->node == node) {
        use = use->next;
    }
    return use == NULL;
}

/* A producer of a smaller shape stays out, or it would be computed again for every repeat. */
static const rn_node *producer_to_take_in(const rn_node *node)
{
    int own_links = link_count_of(node);

    for (int i = 0; i < node->input_count && own_links > 0; i++) {
        const rn_value *input = node->inputs[i];
        int links = input != NULL && input->producer != NULL ? link_count_of(input->producer) : 0;

        if (links > 0 && own_links + links <= RN_MOST_CHAIN_LINKS && is_read_only_by(input, node) &&
            rn_fact_same_shape(&input->fact, &node->outputs[0]->fact)) {
            return input->producer;
        }
    }
    return NULL;
}

typedef struct {
    rn_value *inputs[MOST_INPUTS];
    int input_count;
    rn_chain_link *links;
    int link_count;
    const rn_value *joint; /* what the producer gives the consumer */
    int joint_link;
} chain;

/* The operand that stands for a value. */
static int operand_of(const chain *joined, const rn_value *value)
{
    if (value == NULL) {
        return RN_NO_OPERAND;
    }
    if (value == joined->joint) {
        return joined->input_count + joined->joint_link;
    }

    int index = 0;
    while (index < joined->input_count && joined->inputs[index] != value) {
        index++;
    }
    return index;
}

static void add_inputs(chain *joined, const rn_node *node)
{
    for (int i = 0; i < node->input_count; i++) {
        rn_value *input = node->inputs[i];
        if (input != joined->joint && operand_of(joined, input) == joined->input_count) {
            joined->inputs[joined->input_count++] = input;
        }
    }
}

static void add_links(chain *joined, const rn_node *node)
{
    rn_chain_link only;
    rn_chain_params own = rn_chain_of(node, &only);

    int first_result = joined->input_count + joined->link_count;
    for (int i = 0; i < own.link_count; i++) {
        rn_chain_link link = own.links[i];
        for (int j = 0; j < link.operand_count; j++) {
            int old = link.operands[j];
            if (old >= node->input_count) {
                link.operands[j] = first_result + old - node->input_count;
            } else if (old != RN_NO_OPERAND) {
                link.operands[j] = operand_of(joined, node->inputs[old]);
            }
        }
        joined->links[joined->link_count++] = link;
    }
}

static rn_value *take_in_producer(rn_rewrite *rewrite)
{
    const rn_node *consumer = rewrite->root;
    const rn_node *producer = producer_to_take_in(consumer);
    if (producer == NULL) {
        return NULL;
    }

    chain joined = {.joint = producer->outputs[0], .joint_link = link_count_of(producer) - 1};
    size_t link_count = (size_t)link_count_of(producer) + (size_t)link_count_of(consumer);
    joined.links = RN_ARENA_NEW(rewrite->graph->arena, rn_chain_link, link_count);
    if (joined.links == NULL) {
        rewrite->status = RN_FAIL_MEMORY();
        return NULL;
    }

    add_inputs(&joined, producer);
    add_inputs(&joined, consumer);
    add_links(&joined, producer);
    add_links(&joined, consumer);

    rn_chain_params params;
    memset(&params, 0, sizeof params);
    params.links = joined.links;
    params.link_count = joined.link_count;
    return RN_EMIT_LIST(rewrite, chain, &params, joined.inputs, joined.input_count);
}

const rn_rule rn_chain_rules[] = {
    {
        .name = "elementwise-chain",
        .pattern = RN_ANY_OP_AS(RN_NO_SLOT, RN_REST),
        .build = take_in_producer,
    },
    {0},
};
