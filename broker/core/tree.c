/* The walks recurse once a level, which the limit on a name's length bounds. */
#include "broker/core/tree.h"

/* A twig, and its share of its parent's hash table. */
enum { TWIG_BYTES = sizeof(struct mq_twig) + 320 };

struct walk {
    mq_tree_visit *visit;
    void *context;
    bool skips_reserved;
};

void mq_tree_bind(struct mq_tree *tree, struct mq_slice name, struct mq_binding *binding,
                  void *owner, struct mq_budget *budget)
{
    struct mq_twig *twig = &tree->root;
    for (struct mq_slice rest = name; rest.data && !(twig->parent && twig == twig->parent->rest);) {
        struct mq_slice level = mq_slice_split(&rest, '.');
        struct mq_twig *child = mq_map_obtain(&twig->children, level, sizeof *child);
        if (!child->parent) {
            child->parent = twig;
            twig->any = mq_level_is(level, '*') ? child : twig->any;
            twig->rest = mq_level_is(level, '>') ? child : twig->rest;
            budget->used_bytes += TWIG_BYTES;
        }
        twig = child;
    }
    twig->reserved = mq_name_is_reserved(name);
    binding->owner = owner;
    mq_list_append(&twig->bindings, &binding->link);
}

void mq_tree_unbind(struct mq_binding *binding, struct mq_budget *budget)
{
    if (!binding->link.list) {
        return;
    }
    struct mq_twig *twig = MQ_OWNER(binding->link.list, struct mq_twig, bindings);
    mq_list_remove(&binding->link);
    while (twig->parent && !twig->bindings.first && !twig->children.head) {
        struct mq_twig *parent = twig->parent;
        parent->any = parent->any == twig ? NULL : parent->any;
        parent->rest = parent->rest == twig ? NULL : parent->rest;
        mq_map_delete(&parent->children, &twig->in_parent);
        budget->used_bytes -= TWIG_BYTES;
        twig = parent;
    }
}

void *mq_tree_find(const struct mq_tree *tree, struct mq_slice name)
{
    const struct mq_twig *twig = &tree->root;
    while (twig && name.data) {
        twig = mq_map_find(&twig->children, mq_slice_split(&name, '.'));
    }
    const struct mq_binding *first =
        twig ? MQ_LINKED(twig->bindings.first, struct mq_binding, link) : NULL;
    return first ? first->owner : NULL;
}

static void visit_bindings(const struct mq_twig *twig, const struct walk *walk)
{
    if (twig && !(walk->skips_reserved && twig->reserved)) {
        MQ_LIST_EACH(struct mq_binding, binding, &twig->bindings, link)
        {
            walk->visit(walk->context, binding->owner);
        }
    }
}

static void match_name(const struct mq_twig *twig, struct mq_slice name, bool wild,
                       const struct walk *walk)
{
    for (; twig; wild = true) {
        visit_bindings(wild ? twig->rest : NULL, walk);
        if (!name.data) {
            visit_bindings(twig, walk);
            return;
        }
        struct mq_slice level = mq_slice_split(&name, '.');
        if (wild && twig->any) {
            match_name(twig->any, name, true, walk);
        }
        /* The advisory topic of a wildcard consumer has wildcards in its name. */
        twig = mq_level_is(level, '*') || mq_level_is(level, '>')
                   ? NULL
                   : mq_map_find(&twig->children, level);
    }
}

void mq_tree_match_name(const struct mq_tree *tree, struct mq_slice name, mq_tree_visit *visit,
                        void *context)
{
    const struct mq_twig *root = &tree->root;
    if (root->children.head) {
        match_name(root, name, (root->any || root->rest) && !mq_name_is_reserved(name),
                   &(struct walk){visit, context, false});
    }
}

static void match_pattern(const struct mq_twig *twig, struct mq_slice pattern,
                          const struct walk *walk)
{
    if (!twig || !pattern.data) {
        visit_bindings(twig, walk);
        return;
    }
    struct mq_slice rest = pattern;
    struct mq_slice level = mq_slice_split(&rest, '.');
    if (mq_level_is(level, '>')) {
        visit_bindings(twig, walk);
        rest = pattern;
    } else if (!mq_level_is(level, '*')) {
        match_pattern(mq_map_find(&twig->children, level), rest, walk);
        return;
    }
    MQ_MAP_EACH(struct mq_twig, child, &twig->children)
    {
        match_pattern(child, rest, walk);
    }
}

void mq_tree_match_pattern(const struct mq_tree *tree, struct mq_slice pattern,
                           mq_tree_visit *visit, void *context)
{
    struct mq_slice rest = pattern;
    bool starts_wild = mq_name_is_pattern(mq_slice_split(&rest, '.'));
    match_pattern(&tree->root, pattern, &(struct walk){visit, context, starts_wild});
}

static void visit_children(const struct mq_twig *twig, struct mq_buffer *name,
                           mq_tree_named_visit *visit, void *context)
{
    size_t size = name->size;
    MQ_MAP_EACH(struct mq_twig, child, &twig->children)
    {
        name->size = size;
        mq_buffer_add_slice(name, mq_map_key(&child->in_parent));
        MQ_LIST_EACH(struct mq_binding, binding, &child->bindings, link)
        {
            visit(context, mq_buffer_slice(name), binding->owner);
        }
        mq_buffer_add_byte(name, '.');
        visit_children(child, name, visit, context);
    }
}

void mq_tree_each(const struct mq_tree *tree, mq_tree_named_visit *visit, void *context)
{
    struct mq_buffer name = {0};
    visit_children(&tree->root, &name, visit, context);
    mq_buffer_fini(&name);
}
