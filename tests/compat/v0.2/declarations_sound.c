/* Joining graphs, and the features of sound. The headers must agree. */
#include <runnel/card.h>

#define FIELD_AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #field)

/* NOLINTBEGIN(readability-redundant-declaration) */

void rn_builder_load(rn_builder *builder, const char *path, rn_joints inputs, rn_joint *outputs,
                     size_t output_count);
rn_status rn_builder_features(rn_builder *builder, const rn_features_section *section,
                              int sample_rate, const rn_wire *sound, const rn_wire **features);
rn_status rn_card_read_model(const rn_card *card, const rn_options *options, rn_model **model);

/* NOLINTEND(readability-redundant-declaration) */

#if UINTPTR_MAX == UINT64_MAX
_Static_assert(sizeof(rn_joint) == 16 && sizeof(rn_joints) == 16, "joints");
_Static_assert(sizeof(rn_features_section) == 320, "features");
FIELD_AT(rn_joint, wire, 8);
FIELD_AT(rn_joints, count, 8);
FIELD_AT(rn_features_section, hop, 40);
FIELD_AT(rn_features_section, mels, 80);
FIELD_AT(rn_features_section, statistics, 176);
#endif
