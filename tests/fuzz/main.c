/* libFuzzer's entry points. FUZZ_TARGET names the target, and its seeds are written to the folder
 * FUZZ_SEEDS if that is set. */
#include <inttypes.h>
#include <stdio.h>

#include "broker/base/hash.h"
#include "tests/fuzz/target.h"

enum { SEED_BYTES_MAX = 16 << 10 };

static const struct fuzz_target *chosen;

static void save_seed(struct mq_slice input)
{
    if (input.size > SEED_BYTES_MAX) {
        return;
    }
    char *path =
        mq_format("%s/%016" PRIx64, getenv("FUZZ_SEEDS"), XXH3_64bits(input.data, input.size));
    fuzz_save(path, input);
    free(path);
}

/* NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): libFuzzer's. */
int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count;
    (void)arguments;
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && fuzz_targets[i]; i++) {
        chosen = strcmp(fuzz_targets[i]->name, name) == 0 ? fuzz_targets[i] : chosen;
    }
    if (!chosen) {
        fputs("FUZZ_TARGET must be one of:", stderr);
        for (size_t i = 0; fuzz_targets[i]; i++) {
            fprintf(stderr, " %s", fuzz_targets[i]->name);
        }
        fputs("\n", stderr);
        exit(2);
    }
    if (getenv("FUZZ_SEEDS")) {
        chosen->sow(save_seed);
        exit(0);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen->run((struct mq_slice){(const char *)data, size});
    return 0;
}
/* NOLINTEND(readability-identifier-naming,readability-non-const-parameter) */
