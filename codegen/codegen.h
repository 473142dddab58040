/*
 * Compiles a model ahead of time, to C that needs nothing of Runnel. docs/compile.md describes the
 * result, and docs/architecture.md how it is made.
 *
 * Create a generator for a target, load the model with options that it has adjusted, and generate.
 * It works on the engine's private structs, so it is linked with the static library.
 */
#ifndef RN_CODEGEN_H
#define RN_CODEGEN_H

#include "runnel/options.h"
#include "runnel/stream.h"

typedef struct rn_codegen rn_codegen;

/* Every generated file has this in its first line. */
#define RN_CODEGEN_SIGNATURE "Made by `runnel compile`"

/* A NULL target is this processor, with the kernels that `isa` chooses. */
RN_MUST_CHECK rn_status rn_codegen_create(const char *target, rn_isa isa, rn_codegen **codegen);

/* After the models that were loaded for it. NULL is allowed. */
void rn_codegen_free(rn_codegen *codegen);

/* Has a load pack the weights for the target, in a form that can be frozen. */
void rn_codegen_adjust_options(const rn_codegen *codegen, rn_options *options);

typedef struct {
    const char *symbol;
    int64_t size;
} rn_largest_size;

typedef struct {
    const char *name; /* of the files, and the start of every public name */
    const rn_model *model;

    /* For a stream on one thread. Without it, each symbol of the inputs needs a largest size. */
    const rn_stream_options *stream;
    const rn_largest_size *largest;
    size_t largest_count;

    int sample_rate; /* for the header; 0 if there is none */
    bool has_main;
} rn_codegen_request;

typedef struct {
    const char *name;
    const char *contents; /* NULL for a file that this request leaves out */
    size_t size;
} rn_codegen_file;

/* Sizes are in bytes. */
typedef struct {
    const char *target;
    const rn_codegen_file *files;
    size_t file_count;

    size_t code; /* an estimate, with the frozen graph */
    size_t weights;
    size_t state;
    size_t scratch;
} rn_codegen_result;

/* The result lasts as long as the generator. */
RN_MUST_CHECK rn_status rn_codegen_generate(rn_codegen *codegen, const rn_codegen_request *request,
                                            rn_codegen_result *generated);

/* Makes a name for the request out of any text, such as a file's stem. `name` has room for it. */
enum {
    RN_LONGEST_NAME = 63
};
void rn_codegen_suggest_name(const char *text, char name[RN_LONGEST_NAME + 1]);

#endif
