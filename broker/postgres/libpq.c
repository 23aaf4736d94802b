#include "broker/postgres/libpq.h"

#include <dlfcn.h>

bool mq_libpq_load(struct mq_libpq *pq, struct mq_error *error)
{
    void *library = dlopen("libpq.so.5", RTLD_NOW);
#define FIND(name) &&(pq->name = dlsym(library, "PQ" #name))
    return (library MQ_LIBPQ_CALLS(FIND)) ||
           MQ_FAIL(error, "a store in PostgreSQL needs libpq 14 or later (Debian's libpq5): %s",
                   dlerror());
}
