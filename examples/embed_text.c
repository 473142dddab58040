/* Prints a vector for each text: embed_text FOLDER TEXT ... */
#include <runnel/embed.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    size_t count = argc > 2 ? (size_t)argc - 2 : 0;
    rn_embedder *embedder = NULL;
    rn_tensor *vectors = NULL;
    bool ok = rn_embedder_load(argc > 1 ? argv[1] : ".", NULL, &embedder) == RN_OK &&
              rn_embedder_run(embedder, (const char *const *)argv + 2, count, &vectors) == RN_OK;
    if (!ok) {
        fprintf(stderr, "%s\n", rn_last_error());
    }

    for (size_t i = 0; ok && i < rn_tensor_count(vectors); i++) {
        const float *values = rn_tensor_data(vectors);
        bool ends_row = (i + 1) % (size_t)rn_tensor_shape(vectors)[1] == 0;
        printf("%g%c", (double)values[i], ends_row ? '\n' : ' ');
    }

    rn_tensor_free(vectors);
    rn_embedder_free(embedder);
    return ok ? 0 : 1;
}
