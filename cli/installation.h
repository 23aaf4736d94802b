/* installation.h: the files that come with mqlab, which lie beside it wherever it is. */
#ifndef MQ_CLI_INSTALLATION_H
#define MQ_CLI_INSTALLATION_H

#include "broker/base/array.h"
#include "broker/base/error.h"

/* For the caller to free. */
char *mq_installation_path(const char *relative);

typedef MQ_ARRAY(char *) mq_names;

/* The YAML files of a folder, in alphabetical order. Release them with mq_names_free. */
mq_names mq_bundled_names(const char *relative);
mq_names mq_bundled_scenarios(void);
void mq_names_free(mq_names *names);

bool mq_is_same_file(const char *one, const char *other);

/* The path of a file, whose .yaml may be left off, or of the bundled scenario of that name. The
 * caller frees it. NULL if there is neither, or if the name could mean both. */
char *mq_find_scenario(const char *name, struct mq_error *error);

#endif
