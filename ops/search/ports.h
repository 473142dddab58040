/* The bodies of a search, and what each of their inputs is to be fed. */
#ifndef RN_SEARCH_PORTS_H
#define RN_SEARCH_PORTS_H

#include "ops/search/search.h"

/* The opener runs once, first: it is an encoder, or a decoder for the prompt. A node may lack it.
 */
enum {
    RN_DECODER_BODY,
    RN_OPENER_BODY,
};

/* A decoder's outputs are its logits, and then one for each input that is a cache. */
enum {
    RN_DECODER_LOGITS,
    RN_DECODER_CACHES,
};

typedef enum {
    RN_PORT_TOKENS,
    RN_PORT_POSITIONS,
    RN_PORT_MASK,
    RN_PORT_SOURCE, /* what an encoder encodes */
    RN_PORT_SOURCE_MASK,
    RN_PORT_ENCODED,
    RN_PORT_PAST_LENGTH, /* with it, each cache has room for the longest sequence */
    RN_PORT_BEAM_WIDTH,
    RN_PORT_INDIRECTION,
    RN_PORT_CACHE,
    RN_PORT_CROSS_CACHE, /* the encoder's keys or values */
} rn_port_role;

/* The sizes that vary. Within a run of a body, each is the same wherever it stands. */
typedef enum {
    RN_SIZE_ROWS,
    RN_SIZE_ENTRIES,
    RN_SIZE_BEAMS,
    RN_SIZE_TOKENS,
    RN_SIZE_TOTAL,
    RN_SIZE_PAST,
    RN_SIZE_SOURCE,
    RN_SIZE_COUNT,
} rn_port_size;

/* An axis has a fixed size, or RN_VARYING of one of those. */
#define RN_VARYING(size) (-1 - (int64_t)(size))

typedef struct {
    rn_port_role role;
    int number; /* among the caches of its kind */
    rn_tensor form;
} rn_decoder_port;

typedef struct {
    rn_decoder_port *ports;
    int count;
    int caches;
    int cross_caches;
} rn_signature;

/* Goes by the inputs' names and declared shapes, as ONNX Runtime does. `arena` holds the ports. */
RN_MUST_CHECK rn_status rn_read_signature(const rn_node *node, int body, rn_arena *arena,
                                          rn_signature *signature);

/* The first port with this role, or NULL. */
const rn_decoder_port *rn_find_port(const rn_signature *signature, rn_port_role role);

/* Infers a body on all that a search may feed it, and gives the fact of its first output. */
RN_MUST_CHECK rn_status rn_infer_search_body(rn_infer *ctx, int body, rn_fact *first_output);

/* Fails unless the feeds are as that inference took them to be. */
RN_MUST_CHECK rn_status rn_check_feeds(const rn_signature *signature,
                                       const rn_tensor *const *feeds);

#endif
