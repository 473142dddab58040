/* The targets, and the kernels that work on a model for each of them. */
#include "codegen/targets.h"

#include "codegen/texts.h"
#include "runtime/base/integer.h"

#include <string.h>

/* The geometry of NEON and of WebAssembly's vectors, in plain C. */
extern const rn_kernels rn_kernels_stand_in;

#define X86_64(target_name, table_name, features)                           \
    {                                                                       \
        target_name, #table_name, "x86_64", {"kernels_" #table_name},       \
            .condition = "defined(__x86_64__)", .gcc_features = (features), \
            .clang_features = (features), .pointer_size = 8                 \
    }

#define AARCH64(target_name, table_name, gcc, clang, has_dot)                                      \
    {                                                                                              \
        target_name, #table_name, "aarch64", {"kernels_" #table_name},                             \
            .condition = "defined(__aarch64__)", .gcc_features = (gcc), .clang_features = (clang), \
            .tile_rows = 8, .has_dot_instruction = (has_dot), .pointer_size = 8                    \
    }

#define AVX512_FEATURES "avx2,fma,avx512f,avx512bw,avx512dq,avx512vl"

static const rn_target targets[] = {
    {"scalar", "scalar", .texts = {"kernels_scalar"}, .pointer_size = 8},
    X86_64("avx2", avx2, "avx2,fma,f16c"),
    X86_64("avx512", avx512, AVX512_FEATURES),
    X86_64("avx512-vnni", avx512_vnni, AVX512_FEATURES ",avx512vnni"),
    AARCH64("neon", neon, NULL, NULL, false),
    AARCH64("neon-dot", neon_dot, "arch=armv8.2-a+dotprod", "dotprod", true),
    AARCH64("neon-i8mm", neon_i8mm, "arch=armv8.2-a+dotprod+i8mm", "dotprod,i8mm", true),
    {"armv7",
     "neon",
     "arm",
     {"kernels_scalar", "kernels_armv7"},
     "defined(__ARM_NEON)",
     "arm_neon.h",
     .tile_rows = 6,
     .pointer_size = 4},
    {"cortex-m", "scalar", .texts = {"kernels_scalar"}, .pointer_size = 4, .is_for_size = true,
     .has_little_ram = true},
    {"wasm",
     "simd128",
     "wasm32",
     {"kernels_simd128"},
     "defined(__wasm_simd128__)",
     "wasm_simd128.h",
     .tile_rows = 4,
     .pointer_size = 4,
     .is_for_size = true},
};

static bool is_of_this_processor(const rn_target *target)
{
    return target->processor == NULL || strcmp(target->processor, RN_PROCESSOR) == 0;
}

/* NULL if this machine cannot run them. */
static const rn_kernels *own_kernels(const rn_target *target)
{
    const rn_kernels *kernels = NULL;
    for (size_t i = 0; is_of_this_processor(target) && (kernels = rn_kernels_at(i)) != NULL; i++) {
        if (strcmp(kernels->name, target->table) == 0) {
            break;
        }
    }
    return kernels;
}

static void stand_in_for(const rn_target *target, rn_target_choice *choice)
{
    choice->stand_in = rn_kernels_stand_in;
    choice->gemm = *rn_kernels_stand_in.gemm;
    choice->integer_gemm = *rn_kernels_stand_in.integer_gemm;

    choice->gemm.tile_rows = target->tile_rows;
    choice->integer_gemm.has_dot_instruction = target->has_dot_instruction;
    choice->stand_in.gemm = &choice->gemm;
    choice->stand_in.integer_gemm = &choice->integer_gemm;
    choice->kernels = &choice->stand_in;
}

static rn_status refuse_name(const char *name)
{
    char names[RN_MESSAGE_CAPACITY / 4];
    rn_text text = rn_text_over(names, sizeof names);
    for (size_t i = 0; i < RN_COUNT_OF(targets); i++) {
        rn_text_append(&text, "%s%s", i > 0 ? ", " : "", targets[i].name);
    }
    return RN_FAIL(RN_BAD_INPUT, "there is no target \"%.100s\": choose one of %s", name, names);
}

static rn_status choose_own(rn_isa isa, rn_target_choice *choice)
{
    RN_TRY(rn_kernels_select(isa, &choice->kernels));

    for (size_t i = 0; i < RN_COUNT_OF(targets); i++) {
        if (own_kernels(&targets[i]) == choice->kernels) {
            choice->target = &targets[i];
            return RN_OK;
        }
    }
    return refuse_name(choice->kernels->name);
}

rn_status rn_target_find(const char *name, const rn_target **target)
{
    for (*target = targets; *target < targets + RN_COUNT_OF(targets); ++*target) {
        if (strcmp((*target)->name, name) == 0) {
            return RN_OK;
        }
    }
    return refuse_name(name);
}

rn_status rn_target_read_engine(const rn_target *target, rn_engine *engine)
{
    RN_TRY(rn_engine_add(engine, rn_text_named(rn_embedded_texts, "engine")));
    for (size_t i = 0; i < RN_COUNT_OF(target->texts) && target->texts[i] != NULL; i++) {
        RN_TRY(rn_engine_add(engine, rn_text_named(rn_embedded_texts, target->texts[i])));
    }
    return RN_OK;
}

rn_status rn_target_choose(const char *name, rn_isa isa, rn_target_choice *choice)
{
    if (name == NULL) {
        return choose_own(isa, choice);
    }

    const rn_target *target = NULL;
    RN_TRY(rn_target_find(name, &target));

    choice->target = target;
    choice->kernels = own_kernels(target);
    if (choice->kernels == NULL && target->tile_rows > 0) {
        stand_in_for(target, choice);
    }
    return choice->kernels != NULL
               ? RN_OK
               : RN_FAIL(RN_UNSUPPORTED,
                         "compiling for %s takes a machine that can run those kernels, which this "
                         "one cannot: compile there, or choose another target",
                         name);
}
