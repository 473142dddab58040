/* Saving a model's results for -o. */
#ifndef CLI_SAVING_OUTPUTS_H
#define CLI_SAVING_OUTPUTS_H

#include "runnel/card.h"

typedef struct {
    const rn_card *card; /* or NULL */
    int sample_rate;     /* of sound that the card gives no rate; or 0 */
} save_settings;

/*
 * `outputs` has an entry for each of the model's, and those that are NULL are left out. The path's
 * extension chooses among NumPy's files, sound and pictures.
 */
bool outputs_save(const save_settings *settings, const char *path, const rn_model *model,
                  const rn_tensor *const *outputs);

/* Whether those that are not NULL could be saved there, for asking before a signal is spent. */
bool outputs_check(const save_settings *settings, const char *path, const rn_model *model,
                   const rn_tensor *const *outputs);

/* Saves uint8 RGB pixels of shape [height, width, 3] as a picture. */
bool outputs_save_pixels(const char *path, rn_tensor *pixels);

#endif
