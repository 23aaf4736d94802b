// The small pieces that views are made of.

import { addressOf, setting } from "./address.js";
import { Refusal } from "./api.js";
import { chart } from "./chart.js";
import { element, show } from "./dom.js";
import { count, rate, visible } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./types.js").Panel} Panel */

/** Somebody's text, set apart so that its direction cannot spill over. @param {string} text */
export function quoted(text) {
    return element("bdi", {}, visible(text));
}

/** @param {string} text @param {string} href */
export function link(text, href) {
    return element("a", { href }, quoted(text));
}

/** @param {string} label @param {string} href @param {string} style */
export function linkButton(label, href, style = "") {
    return element("a", { href, class: `button ${style}` }, label);
}

/** @param {string} text @param {"" | "good" | "warn" | "bad"} tone @param {string} [title] */
export function badge(text, tone = "", title = undefined) {
    return element("span", { class: `badge ${tone}`, title }, text);
}

/** @param {string | null} text */
export function code(text) {
    return text && element("code", {}, visible(text));
}

/**
 * A count that fades when it is nothing.
 * @param {number | undefined} value
 * @param {(value: any) => string} format
 */
export function figure(value, format = count) {
    return element("span", { class: value ? undefined : "nothing" }, format(value));
}

/** @param {string} heading @param {Child[]} advice */
export function emptyState(heading, ...advice) {
    return element(
        "div",
        { class: "empty" },
        element("h3", {}, heading),
        element("p", {}, ...advice),
    );
}

/** @param {string} label @param {Child} value @param {Child} note */
export function tile(label, value, note) {
    return element(
        "div",
        { class: "card tile" },
        element("span", {}, label),
        element("b", {}, value),
        element("small", {}, note),
    );
}

/** Leaves out those without a value. @param {[Child, Child][]} pairs */
export function facts(pairs) {
    return element(
        "dl",
        { class: "facts" },
        ...pairs
            .filter(([, value]) => value)
            .map(([term, value]) =>
                element("div", {}, element("dt", {}, term), element("dd", {}, value)),
            ),
    );
}

/** @param {string} title @param {Child[]} content */
export function card(title, ...content) {
    return element(
        "section",
        { class: "card" },
        element("header", {}, element("h2", {}, title)),
        ...content,
    );
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
    return element("label", {}, label, control, hint && element("small", {}, hint));
}

/**
 * For names and code, which a phone must not correct.
 * @param {string} name
 * @param {import("./dom.js").Attributes} attributes
 */
export function input(name, attributes = {}) {
    return element("input", {
        name,
        autocomplete: "off",
        autocapitalize: "off",
        spellcheck: "false",
        ...attributes,
    });
}

/**
 * Children that are each replaced only when they change.
 * @template Data
 * @param {string} style @param {(data: Data) => Child[]} render always gives as many
 */
export function liveGroup(style, render) {
    const node = element("div", { class: style });
    return {
        node,
        /** @param {Data} data */
        update(data) {
            render(data).forEach((child, i) =>
                show(
                    node.children[i] ?? node.appendChild(element("div", { class: "slot" })),
                    child,
                ),
            );
        },
    };
}

/**
 * Charts of a meter's rates and levels, side by side.
 * @param {import("./meter.js").Meter} meter
 * @param {string[]} rateNames one for each of its totals
 * @param {string} levelTitle @param {Record<string, string>} levels figures, with their names
 */
export function charts(meter, rateNames, levelTitle, levels) {
    const toned = (/** @type {string[]} */ names, /** @type {string[]} */ tones) =>
        names.map((name, i) => ({ name, tone: tones[i] }));
    const flow = chart("Messages per second", toned(rateNames, ["blue", "green"]), rate);
    const depth = chart(levelTitle, toned(Object.values(levels), ["violet", "amber"]), count);
    return {
        node: element("div", { class: "pair" }, flow.node, depth.node),
        update() {
            flow.update(meter.ratePoints());
            depth.update(meter.levelPoints(Object.keys(levels)));
        },
    };
}

/**
 * Shows `content` while `load` succeeds, and the broker's reason in its place while that is refused.
 * @param {Node[]} content @param {Panel["refresh"]} load @returns {Panel}
 */
export function refusable(content, load) {
    const reason = element("p", { class: "notice bad", role: "alert" });
    const body = element("div", { class: "stack", hidden: true }, ...content);
    return {
        node: element("div", { class: "refusable" }, reason, body),
        async refresh(overview) {
            let refusal = "";
            try {
                await load(overview);
            } catch (error) {
                if (!(error instanceof Refusal) || error.status === 401) {
                    throw error;
                }
                refusal = visible(error.message);
            }
            show(reason, refusal);
            body.hidden = Boolean(refusal);
        },
    };
}

/**
 * @param {object} page
 * @param {string} page.section of the navigation @param {string} page.title
 * @param {Child} [page.about] @param {Child} [page.above] the way back
 * @param {Child[]} [page.actions]
 * @param {Panel} panel
 * @returns {import("./types.js").View}
 */
export function view({ section, title, about, above, actions = [] }, panel) {
    const node = element(
        "div",
        { class: "stack" },
        element(
            "header",
            { class: "heading" },
            element(
                "div",
                {},
                above && element("p", { class: "above" }, above),
                element("h1", {}, quoted(title)),
                about && element("div", { class: "about" }, about),
            ),
            element("div", { class: "actions" }, ...actions),
        ),
        panel.node,
    );
    return { section, title, node, refresh: panel.refresh };
}

/**
 * The view of the one item that the address names, with the list of its kind as the way back.
 * @template Item
 * @param {object} page
 * @param {string} page.section @param {string} page.key the setting that names it
 * @param {(key: string) => Promise<Item>} page.fetch
 * @param {(item: Item) => string} page.title
 * @param {(item: Item) => Child[]} page.about @param {(item: Item) => Child[]} page.actions
 * @param {{node: HTMLElement, update: (item: Item) => void}[]} page.summaries
 * @param {Panel[]} page.panels
 */
export function itemView(page) {
    const key = setting(page.key);
    const about = liveGroup("", page.about);
    const actions = liveGroup("actions", page.actions);
    const content = [...page.summaries, ...page.panels].map((each) => each.node);
    const above = link(
        page.section[0].toUpperCase() + page.section.slice(1),
        addressOf(page.section),
    );
    const made = view(
        { section: page.section, title: key, above, about: about.node, actions: [actions.node] },
        refusable(content, async (overview) => {
            const item = await page.fetch(key).catch((error) => {
                about.node.hidden = actions.node.hidden = error instanceof Refusal;
                throw error;
            });
            about.node.hidden = actions.node.hidden = false;
            made.title = page.title(item);
            show(made.node.getElementsByTagName("h1")[0], quoted(made.title));
            [about, actions, ...page.summaries].forEach((each) => each.update(item));
            await Promise.all(page.panels.map((panel) => panel.refresh(overview)));
        }),
    );
    return made;
}
