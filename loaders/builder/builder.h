/* What a builder holds, and how it adds to the source that it fills. */
#ifndef RN_BUILDER_BUILDER_H
#define RN_BUILDER_BUILDER_H

#include "compiler/source/options.h"
#include "compiler/source/source.h"
#include "runnel/builder.h"

/* What a builder shares with its subgraphs. */
typedef struct {
    rn_arena arena; /* holds the builders, the wires and this struct */
    rn_options options;
    rn_source *source; /* NULL once a model has taken it over */
    size_t name_count;
    rn_failure failure;
} rn_workshop;

struct rn_builder {
    rn_workshop *shop;
    const rn_builder *parent;
    rn_source_graph *graph;
};

struct rn_wire {
    const rn_builder *builder;
    const char *name;
};

static inline bool rn_builder_is_working(const rn_builder *builder)
{
    return builder != NULL && builder->shop->failure.status == RN_OK;
}

/* Keeps the first failure, and returns whether there is none. */
static inline bool rn_builder_check(const rn_builder *builder, rn_status status)
{
    return rn_failure_note(&builder->shop->failure, status);
}

/* For what the model is to keep. */
static inline rn_arena *rn_builder_arena(const rn_builder *builder)
{
    return &builder->shop->source->arena;
}

/* Returns `list`, or a copy with room for one more. Its room is its count, up to a power of two. */
void *rn_make_room(rn_arena *arena, const void *list, size_t count, size_t element_size);

/* Appends `element` to a list of the source, or returns from the calling function. */
#define RN_APPEND(builder, type, list, count, element)                                    \
    do {                                                                                  \
        void *room_ = rn_make_room(rn_builder_arena(builder), list, count, sizeof(type)); \
        if (room_ == NULL) {                                                              \
            return RN_FAIL_MEMORY();                                                      \
        }                                                                                 \
        ((type *)room_)[(count)++] = (element);                                           \
        (list) = room_;                                                                   \
    } while (0)

RN_MUST_CHECK rn_status rn_builder_copy_text(const rn_builder *builder, const char *text,
                                             const char **copy);

/* Fails on NULL and "". `what` is that which has the name, such as "an input". */
RN_MUST_CHECK rn_status rn_check_name(const char *name, const char *what);

/*
 * Unless it is to keep `name`, the wire gets one like "Conv#3". So do those of a subgraph, which
 * would otherwise hide the outer wires of the same name.
 */
RN_MUST_CHECK rn_status rn_builder_new_wire(rn_builder *builder, const char *name, bool keeps_name,
                                            const rn_wire **result);

#endif
