/*
 * An entry: one prepared model in one file, which only the build that wrote it reads.
 *
 *     header | objects | relocations | small bytes | packed weights | other weights
 *
 * A load copies the objects, whose pointers are stored as offsets, and maps the bytes.
 */
#ifndef RN_CACHE_ENTRY_H
#define RN_CACHE_ENTRY_H

#include "compiler/cache/folder.h"
#include "compiler/compile.h"

typedef struct {
    rn_digest checksum; /* of the rest of this, the objects and the relocations */
    rn_digest key;
    uint64_t file_size;

    /* The writer gave the file this date, in the past, so that any later write shows. */
    int64_t modified_ns;

    /* Offsets in the file. The objects follow this header. */
    uint64_t root;
    uint64_t objects_end;
    uint64_t relocations_end;
} rn_entry_header;

/* A relocation is a uint32_t: the offset of a pointer, plus what the number there stands for. */
typedef enum {
    RN_TO_OBJECT,   /* an offset in the file */
    RN_TO_BYTES,    /* likewise */
    RN_TO_OPERATOR, /* an id, or RN_NO_ID for a sink's */
    RN_TO_KERNELS,
    RN_RELOCATION_KINDS,
} rn_relocation_kind;

static inline rn_cache_file rn_entry_file(const rn_options *options, rn_digest key)
{
    return (rn_cache_file){options->cache_folder, key, "model"};
}

/* `start` is the file's, with at least the objects and the relocations. */
static inline rn_digest rn_entry_checksum(const rn_entry_header *start)
{
    rn_digest checksum = {0};
    rn_digest_add(&checksum, (const char *)start + sizeof checksum,
                  (size_t)start->relocations_end - sizeof checksum);
    return checksum;
}

/*
 * Writes a model that was compiled to be frozen, and has no variant yet. Fails with RN_UNSUPPORTED
 * if it has no frozen form. It leaves the model as it was.
 */
RN_MUST_CHECK rn_status rn_entry_write(rn_compiled_model *compiled, rn_digest key);

/* Gives a model that does not list its files yet. Fails if the entry is absent or unsound. */
RN_MUST_CHECK rn_status rn_entry_read(const rn_options *options, rn_digest key,
                                      rn_compiled_model **compiled);

#endif
