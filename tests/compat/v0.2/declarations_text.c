/* Folders, generating and embedding. The headers must agree. */
#include <runnel/embed.h>
#include <runnel/generate.h>
#include <runnel/pipeline.h>

#define FIELD_AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #field)

/* NOLINTBEGIN(readability-redundant-declaration) */

rn_status rn_card_load_folder(const char *path, const char *variant, rn_card **card);
rn_status rn_card_open(const char *path, rn_card **card);
const rn_text_section *rn_card_text(const rn_card *card);
const rn_embed_section *rn_card_embed(const rn_card *card);
const rn_generate_section *rn_card_generate(const rn_card *card);

rn_status rn_pipeline_set_text(rn_pipeline *pipeline, const char *text, const char *pair,
                               bool *is_cut);

rn_status rn_language_model_load(const char *path, const rn_options *options,
                                 rn_language_model **model);
rn_status rn_language_model_create(const rn_card *card, const rn_options *options,
                                   rn_language_model **model);
void rn_language_model_free(rn_language_model *model);
rn_status rn_generation_create(const rn_language_model *model, rn_generation **generation);
void rn_generation_free(rn_generation *generation);
const rn_sampling *rn_generation_sampling(const rn_generation *generation);
rn_status rn_generation_set_sampling(rn_generation *generation, const rn_sampling *sampling);
void rn_generation_set_seed(rn_generation *generation, uint64_t seed);
void rn_generation_set_max_tokens(rn_generation *generation, size_t max_tokens);
rn_status rn_generation_set_stop_strings(rn_generation *generation, const char *const *strings,
                                         size_t count);
void rn_generation_set_cancelled(rn_generation *generation, bool cancelled);
rn_status rn_generation_start(rn_generation *generation, const char *prompt);
rn_status rn_generation_start_chat(rn_generation *generation, const rn_conversation *conversation);
rn_status rn_generation_next(rn_generation *generation, rn_string *piece);
const rn_generated *rn_generation_result(rn_generation *generation);

rn_status rn_embedder_load(const char *path, const rn_options *options, rn_embedder **embedder);
rn_status rn_embedder_create(const rn_card *card, const rn_model *model, rn_embedder **embedder);
void rn_embedder_free(rn_embedder *embedder);
rn_status rn_embedder_set_prompt(rn_embedder *embedder, const char *prompt);
rn_status rn_embedder_run(rn_embedder *embedder, const char *const *texts, size_t count,
                          rn_tensor **vectors);
size_t rn_embedder_cut_count(const rn_embedder *embedder);
rn_session *rn_embedder_session(rn_embedder *embedder);

/* NOLINTEND(readability-redundant-declaration) */

_Static_assert(RN_TEXT_GOES_ON == 0 && RN_TEXT_STOP_TOKEN == 1 && RN_TEXT_STOP_STRING == 2 &&
                   RN_TEXT_MAX_TOKENS == 3,
               "ends");

#if UINTPTR_MAX == UINT64_MAX
FIELD_AT(rn_generated, tokens, 16);
FIELD_AT(rn_generated, prompt_tokens, 32);
FIELD_AT(rn_generated, end, 48);
#endif
