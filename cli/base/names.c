/* Looks up a model's names, and suggests one for a mistyped one. */
#include "cli/base/names.h"

#include "loaders/card/suggest.h"
#include "loaders/data/failure.h"

size_t names_feedable_count(const rn_model *model)
{
    return rn_model_input_count(model) + rn_model_default_input_count(model);
}

const rn_port *names_feedable(const rn_model *model, size_t index)
{
    size_t listed = rn_model_input_count(model);
    return index < listed ? rn_model_input(model, index)
                          : rn_model_default_input_at(model, index - listed);
}

bool names_find_default(const rn_model *model, const char *name, size_t *index)
{
    const rn_port *wanted = rn_model_default_input(model, name);
    for (*index = rn_model_input_count(model); wanted && *index < names_feedable_count(model);
         ++*index) {
        if (names_feedable(model, *index) == wanted) {
            return true;
        }
    }
    return false;
}

bool names_suggest(const rn_model *model, port_getter *get_port, const char *typed)
{
    rn_suggestion suggestion = {.typed = typed};

    const rn_port *port = NULL;
    for (size_t i = 0; (port = get_port(model, i)); i++) {
        rn_suggestion_offer(&suggestion, rn_port_name(port));
    }
    return FAIL("%s%s", failure_message(), rn_suggestion_hint(&suggestion));
}
