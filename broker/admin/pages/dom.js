// Builds and updates elements. Strings become text nodes, so nothing here can make markup of them.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * @template {Element} Made
 * @param {Made} made @param {Attributes} attributes @param {Child[]} children
 */
function furnish(made, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (value !== false && value !== undefined) {
            made.setAttribute(name, value === true ? "" : String(value));
        }
    }
    made.append(...present(children));
    return made;
}

/** @param {Child[]} children */
function present(children) {
    return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
    return furnish(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
export function shape(tag, attributes = {}, ...children) {
    return furnish(
        document.createElementNS("http://www.w3.org/2000/svg", tag),
        attributes,
        children,
    );
}

/** @param {string} label @param {() => unknown} action @param {Attributes} attributes */
export function button(label, action, attributes = {}) {
    const made = element("button", { type: "button", ...attributes }, label);
    made.addEventListener("click", action);
    return made;
}

/** An element of index.html. @param {string} id */
export function part(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Element} container */
export function holdsSelection(container) {
    const selection = getSelection();
    return Boolean(selection && !selection.isCollapsed && selection.containsNode(container, true));
}

/**
 * Replaces the children, unless they look the same or are selected: a refresh must not take
 * away the focus, or text that is about to be copied.
 * @param {Element} container @param {Child[]} children
 */
export function show(container, ...children) {
    const wanted = /** @type {Element} */ (container.cloneNode());
    wanted.append(...present(children));
    if (!wanted.isEqualNode(container) && !holdsSelection(container)) {
        container.replaceChildren(...wanted.childNodes);
    }
}
