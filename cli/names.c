/* Suggests one of a model's names for a mistyped one. */
#include "cli/names.h"

#include "loaders/card/spelling.h"
#include "loaders/data/failure.h"

bool names_suggest(const rn_model *model, port_getter *get_port, const char *typed)
{
    rn_spelling spelling = {.typed = typed};

    const rn_port *port = NULL;
    for (size_t i = 0; (port = get_port(model, i)); i++) {
        rn_spelling_offer(&spelling, rn_port_name(port));
    }
    return FAIL("%s%s", failure_message(), rn_spelling_hint(&spelling));
}
