/* Answers a question with a language model: generate_text FOLDER QUESTION */
#include <runnel/generate.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    rn_chat_message question = {"user", argc > 2 ? argv[2] : "Who are you?"};
    rn_conversation chat = {.messages = &question, .message_count = 1, .wants_reply = true};

    rn_language_model *model = NULL;
    rn_generation *reply = NULL;
    bool ok = rn_language_model_load(argc > 1 ? argv[1] : ".", NULL, &model) == RN_OK &&
              rn_generation_create(model, &reply) == RN_OK &&
              rn_generation_start_chat(reply, &chat) == RN_OK;

    for (rn_string piece = {"", 0}; ok && piece.bytes != NULL;) {
        fputs(piece.bytes, stdout);
        fflush(stdout);
        ok = rn_generation_next(reply, &piece) == RN_OK;
    }
    fprintf(ok ? stdout : stderr, "%s\n", ok ? "" : rn_last_error());

    rn_generation_free(reply);
    rn_language_model_free(model);
    return ok ? 0 : 1;
}
