/* tree.h: things filed under names or patterns, level by level, so that a search costs what it
 * finds. address.h says what matches what. */
#ifndef MQ_CORE_TREE_H
#define MQ_CORE_TREE_H

#include "broker/base/list.h"
#include "broker/base/map.h"
#include "broker/core/message.h"

struct mq_twig {
    struct mq_map_node in_parent;
    struct mq_twig *parent;
    struct mq_map children;
    struct mq_twig *any, *rest; /* those of them that are `*` and `>` */
    struct mq_list bindings;
    bool reserved; /* see mq_name_is_reserved */
};

/* Zeroed is empty, and an empty tree holds no memory. */
struct mq_tree {
    struct mq_twig root;
};

struct mq_binding {
    struct mq_link link;
    void *owner;
};

void mq_tree_bind(struct mq_tree *tree, struct mq_slice name, struct mq_binding *binding,
                  void *owner, struct mq_budget *budget);

/* Does nothing to a binding that is in no tree. */
void mq_tree_unbind(struct mq_binding *binding, struct mq_budget *budget);

/* The owner of the first binding under exactly that name, or NULL. */
void *mq_tree_find(const struct mq_tree *tree, struct mq_slice name);

/* A visit must not change the tree. */
typedef void mq_tree_visit(void *context, void *owner);

/* Visits what is bound to the name, or to a pattern that matches it. */
void mq_tree_match_name(const struct mq_tree *tree, struct mq_slice name, mq_tree_visit *visit,
                        void *context);

/* Visits what is bound to a name that the pattern matches. */
void mq_tree_match_pattern(const struct mq_tree *tree, struct mq_slice pattern,
                           mq_tree_visit *visit, void *context);

/* Visits every binding, with the name that it is filed under. */
typedef void mq_tree_named_visit(void *context, struct mq_slice name, void *owner);
void mq_tree_each(const struct mq_tree *tree, mq_tree_named_visit *visit, void *context);

#endif
