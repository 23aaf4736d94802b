// Making elements. Text only ever becomes a text node or an attribute's value.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
    const element = document.createElement(tag);
    element.className = className;
    element.append(...children);
    return element;
}

/**
 * @param {string} className
 * @param {string} label for those who do not see it, and as a tip; "" if its text will do
 * @param {() => void} action
 * @param {(Node | string)[]} children
 */
function makeButton(className, label, action, ...children) {
    const button = make("button", className, ...children);
    button.type = "button";
    button.addEventListener("click", action);
    if (label) {
        button.ariaLabel = button.title = label;
    }
    return button;
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {Node[]} children
 */
function makeShape(tag, attributes, ...children) {
    const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) {
        shape.setAttribute(name, value);
    }
    shape.append(...children);
    return shape;
}

/** @param {string} outline within 16 by 16 */
function makeIcon(outline) {
    return makeShape("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" },
        makeShape("path", { d: outline }));
}

/**
 * A name that may be cut short, and is then whole in its tip.
 * @param {string} name
 */
function makeName(name) {
    const element = make("b", "r-name", name);
    element.title = name;
    return element;
}

/** @param {number} share from 0 to 1 */
function percent(share) {
    return `${(100 * share).toFixed(2)}%`;
}
