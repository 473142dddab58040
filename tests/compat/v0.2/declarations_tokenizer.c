/* The tokenizers of runnel-pipeline. The header must agree. */
#include <runnel/tokenizer.h>

#define FIELD_AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #field)

/* NOLINTBEGIN(readability-redundant-declaration) */

rn_status rn_tokenizer_load(const char *path, rn_tokenizer **tokenizer);
void rn_tokenizer_free(rn_tokenizer *tokenizer);
size_t rn_tokenizer_size(const rn_tokenizer *tokenizer);
int64_t rn_tokenizer_find(const rn_tokenizer *tokenizer, const char *token);
rn_string rn_tokenizer_token(const rn_tokenizer *tokenizer, int64_t id);
bool rn_tokenizer_is_special(const rn_tokenizer *tokenizer, int64_t id);
rn_status rn_tokenizer_encode(const rn_tokenizer *tokenizer, const rn_encode_request *request,
                              rn_encoding **encoding);
void rn_encoding_free(rn_encoding *encoding);
rn_status rn_detokenizer_create(const rn_tokenizer *tokenizer, bool keeps_special,
                                rn_detokenizer **detokenizer);
void rn_detokenizer_free(rn_detokenizer *detokenizer);
rn_status rn_detokenizer_push(rn_detokenizer *detokenizer, const int64_t *ids, size_t count,
                              rn_string *piece);
rn_status rn_detokenizer_flush(rn_detokenizer *detokenizer, rn_string *piece);

/* NOLINTEND(readability-redundant-declaration) */

#if UINTPTR_MAX == UINT64_MAX
FIELD_AT(rn_encode_request, text, 0);
FIELD_AT(rn_encode_request, pair, 16);
FIELD_AT(rn_encode_request, omits_special, 32);
FIELD_AT(rn_encode_request, max_length, 40);
FIELD_AT(rn_encode_request, wants_offsets, 48);
_Static_assert(sizeof(rn_encode_request) == 88, "rn_encode_request");

FIELD_AT(rn_token_span, start, 0);
FIELD_AT(rn_token_span, end, 8);
_Static_assert(sizeof(rn_token_span) == 16, "rn_token_span");

FIELD_AT(rn_encoding, count, 0);
FIELD_AT(rn_encoding, ids, 8);
FIELD_AT(rn_encoding, types, 16);
FIELD_AT(rn_encoding, offsets, 24);
FIELD_AT(rn_encoding, cut_count, 32);
FIELD_AT(rn_encoding, texts, 40);
#endif
