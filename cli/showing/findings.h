/* What the views of a run find, as a line of JSON or drawn on the picture. */
#ifndef CLI_SHOWING_FINDINGS_H
#define CLI_SHOWING_FINDINGS_H

#include "cli/showing/views.h"

/* Whether there are boxes or a mask: in a card, which may be NULL, or among the views. */
bool findings_are_in(const rn_card *card);
bool findings_can_be_drawn(const view_list *views);

bool findings_draw(const view_list *views, const cli_runner *runner, const char *path);

/* Whether there are views, and none of segments. */
bool findings_suit_json(const view_list *views);

/* `file` is NULL when it is the only one. */
bool findings_print_json(const view_list *views, const cli_runner *runner, const char *file);

#endif
