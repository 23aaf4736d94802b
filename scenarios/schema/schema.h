/* schema.h: the scenario language as a JSON Schema (draft 7), made from the loader's own tables.
 * It knows keys, words and shapes. What depends on other values is left to the loader. */
#ifndef MQ_SCHEMA_SCHEMA_H
#define MQ_SCHEMA_SCHEMA_H

#include <jansson.h>
#include <stdbool.h>

/* A lesson is a scenario that must have its `lesson` section. The caller releases the result. */
json_t *mq_schema_new(bool of_lesson);

#endif
