/* Sound that is in memory, as a source for a reader. */
#ifndef RN_AUDIO_WHOLE_SOUND_H
#define RN_AUDIO_WHOLE_SOUND_H

#include "runnel/sound.h"

/* The source borrows `rest`, and empties it as it is read. */
rn_sound_source rn_sound_as_source(rn_sound *rest);

#endif
