// A table that follows changing rows, and leaves the focus and a selection where they are.

import { adjust, setting } from "./address.js";
import { button, element, holdsSelection, show } from "./dom.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => import("./dom.js").Child | import("./dom.js").Child[]} cell
 * @property {"name" | "text" | "brief" | "number" | "controls"} style
 * @property {string} [sort] what the API calls it
 * @property {string} [help]
 */

/** @param {Column<any>} column */
function heading({ title, style, sort, help }) {
    // Names rise at first, and numbers fall.
    const [first, second] = sort === "name" ? [sort, `-${sort}`] : [`-${sort}`, sort];
    const toggle = () =>
        adjust({ sort: (setting("sort") || "name") === first ? second : first, offset: 0 });
    return element(
        "th",
        { scope: "col", class: style, title: help },
        sort ? button(title, toggle) : element("span", {}, title),
    );
}

/**
 * Moves any row but the focused one, which would lose the focus.
 * @param {Element} body
 * @param {Element[]} rows
 */
function arrange(body, rows) {
    let next = body.firstElementChild;
    for (const row of rows) {
        if (row === next || row.contains(document.activeElement)) {
            next = row.nextElementSibling;
        } else {
            body.insertBefore(row, next);
        }
    }
}

/**
 * @template Row
 * @param {string} label @param {Column<Row>[]} columns
 */
export function table(label, columns) {
    const headings = columns.map(heading);
    const body = element("tbody");
    const node = element(
        "table",
        { "aria-label": label },
        element("thead", {}, element("tr", {}, ...headings)),
        body,
    );
    /** @type {Map<string, HTMLTableRowElement>} */
    let shown = new Map();

    const newRow = () =>
        element(
            "tr",
            {},
            ...columns.map(({ title, style }) =>
                element("td", { class: style, "data-label": title }),
            ),
        );

    /** @param {HTMLTableRowElement} line @param {Row} row */
    function fill(line, row) {
        columns.forEach((column, i) =>
            [column.cell(row)].flat().forEach((child, j) => {
                const cell = line.cells[i];
                show(
                    cell.children[j] ?? cell.appendChild(element("div", { class: "slot" })),
                    child,
                );
            }),
        );
    }

    return {
        node,
        /** @param {Map<string, Row>} rows by a key that lasts */
        update(rows) {
            const order = setting("sort") || "name";
            columns.forEach(({ sort }, i) => {
                headings[i].ariaSort =
                    { [`${sort}`]: "ascending", [`-${sort}`]: "descending" }[order] ?? null;
            });
            if (!holdsSelection(body)) {
                shown.forEach((line, key) => rows.has(key) || line.remove());
                shown = new Map([...rows.keys()].map((key) => [key, shown.get(key) ?? newRow()]));
                arrange(body, [...shown.values()]);
            }
            for (const [key, row] of rows) {
                const line = shown.get(key);
                if (line) {
                    fill(line, row);
                }
            }
            node.hidden = shown.size === 0;
        },
    };
}
