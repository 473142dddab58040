/* Transcribing. The headers must agree. */
#include <runnel/transcribe.h>

#define FIELD_AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #field)

/* NOLINTBEGIN(readability-redundant-declaration) */

const rn_transcribe_section *rn_card_transcribe(const rn_card *card);

rn_status rn_speech_model_load(const char *path, const rn_options *options,
                               rn_speech_model **model);
rn_status rn_speech_model_create(const rn_card *card, const rn_options *options,
                                 rn_speech_model **model);
void rn_speech_model_free(rn_speech_model *model);
const rn_audio_section *rn_speech_model_audio(const rn_speech_model *model);

rn_status rn_transcriber_create(const rn_speech_model *model, rn_transcriber **transcriber);
void rn_transcriber_free(rn_transcriber *transcriber);
rn_status rn_transcriber_start(rn_transcriber *transcriber, const rn_sound *sound,
                               const rn_transcribe_request *request);
rn_status rn_transcriber_start_reader(rn_transcriber *transcriber, rn_sound_reader *reader,
                                      const rn_transcribe_request *request);
rn_status rn_transcriber_advance(rn_transcriber *transcriber);
const rn_transcript *rn_transcriber_result(const rn_transcriber *transcriber);
void rn_transcriber_set_cancelled(rn_transcriber *transcriber, bool cancelled);

/* NOLINTEND(readability-redundant-declaration) */

_Static_assert(RN_SPEECH_WHISPER == 0 && RN_SPEECH_CTC == 1, "kinds");

#if UINTPTR_MAX == UINT64_MAX
_Static_assert(sizeof(rn_phrase) == 32 && sizeof(rn_transcribe_request) == 48, "sizes");
FIELD_AT(rn_phrase, text, 16);
FIELD_AT(rn_transcribe_request, wants_times, 9);
FIELD_AT(rn_transcript, phrases, 16);
FIELD_AT(rn_transcript, language, 32);
FIELD_AT(rn_transcript, is_complete, 56);
FIELD_AT(rn_transcribe_section, vocabulary, 56);
#endif
