/*
 * A model's weights as its files had them, in the memory that the files were read into.
 *
 * Variants are built from these originals, so none may be lost. But one that no run reads, and that
 * can be restored exactly from its packed or aligned copy, is discarded while no variant is being
 * built. A source whose files are mapped or borrowed has no originals. One thread at a time.
 */
#ifndef RN_PACK_ORIGINALS_H
#define RN_PACK_ORIGINALS_H

#include "compiler/source/source.h"
#include "runtime/graph/run.h"

typedef struct {
    rn_mapping extent;
    bool must_stay;
    bool is_discarded;

    /* What it can be restored from, if anything: an input of a call of `prepare`, or a copy. */
    const rn_prepare *packed;
    int input;
    const void *copy;
} rn_original;

typedef struct {
    const rn_source *source;
    rn_original *list; /* none overlaps any other tensor */
    size_t count;
} rn_originals;

/* Lists a source's originals, and discards the parts of its files that no tensor points into. */
RN_MUST_CHECK rn_status rn_originals_find(rn_originals *originals, rn_source *source);

/* Gives back an original's pages, unless it must stay or could not be restored. */
void rn_originals_discard(rn_originals *originals, rn_original *original);

/* Before a variant is built. It may fail half way. */
RN_MUST_CHECK rn_status rn_originals_restore(rn_originals *originals, const rn_machine *machine);

/* After a build that succeeded: its graph may read whatever it has not discarded. */
void rn_originals_keep_rest(rn_originals *originals);

/* After a build that failed. */
void rn_originals_discard_rest(rn_originals *originals);

#endif
