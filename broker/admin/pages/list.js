// One of the API's lists as a card, which the broker filters, sorts and pages.

import { adjust, setting } from "./address.js";
import { get } from "./api.js";
import { button, element, show } from "./dom.js";
import { count, rate } from "./format.js";
import { Meter } from "./meter.js";
import { table } from "./table.js";
import { emptyState, figure, input, refusable } from "./widgets.js";

const PAGE_SIZE = 50;
const METER_MS = 5000;

/** @template Item @typedef {import("./table.js").Column<Item & {meter: Meter}>} Column */

/**
 * @param {string} title @param {string} name of a field that the API sorts by
 * @param {string} [help] @param {(value: number) => string} [format] @returns {Column<any>}
 */
export function numberColumn(title, name, help, format) {
    return { title, help, style: "number", sort: name, cell: (item) => figure(item[name], format) };
}

/**
 * A total, with its rate below.
 * @param {string} title
 * @param {string} name
 * @param {string} help
 * @returns {Column<any>}
 */
export function totalColumn(title, name, help) {
    return {
        ...numberColumn(title, name, help),
        cell(item) {
            const perSecond = item.meter.rate(name);
            return [
                figure(item[name]),
                perSecond > 0 && element("small", { class: "rate" }, rate(perSecond)),
            ];
        },
    };
}

/**
 * @template Item
 * @param {object} list
 * @param {string} list.path @param {Column<Item>[]} list.columns
 * @param {(item: Item) => string} list.key @param {Node} list.empty
 * @param {string} [list.title] for a list among other things, which has no search box
 * @param {import("./api.js").Parameters} [list.filter]
 * @param {string[]} [list.totals] those whose rates the columns show
 */
export function list({ path, columns, key, empty, title, filter = {}, totals = [] }) {
    const rows = table(title ?? path, columns);
    const search = input("search", {
        type: "search",
        value: setting("search"),
        placeholder: "Filter by name",
        "aria-label": "Filter by name",
    });
    search.addEventListener("input", () => adjust({ search: search.value, offset: 0 }));
    const noMatch = emptyState(
        "No name contains that",
        "Shorten the filter, or clear it to see them all.",
    );
    const offset = () => Math.max(parseInt(setting("offset")) || 0, 0);
    const previous = button("Previous", () =>
        adjust({ offset: Math.max(offset() - PAGE_SIZE, 0) }),
    );
    const next = button("Next", () => adjust({ offset: offset() + PAGE_SIZE }));
    const range = element("span");
    const pager = element("footer", {}, range, previous, next);
    const vacancy = element("div");
    /** @type {Map<string, Item & {meter: Meter}>} */
    let known = new Map();

    /** @param {Item[]} items @param {number} time */
    function measure(items, time) {
        const measured = new Map();
        for (const item of items) {
            let unique = key(item);
            for (let twin = 1; measured.has(unique); twin++) {
                unique = `${key(item)}\n${twin}`;
            }
            const meter = known.get(unique)?.meter ?? new Meter(totals, METER_MS);
            meter.record(time, /** @type {object} */ (item));
            measured.set(unique, { ...item, meter });
        }
        return measured;
    }

    const panel = refusable(
        [element("div", { class: "scroll" }, rows.node), vacancy, pager],
        async () => {
            const asked = { search: setting("search"), sort: setting("sort"), offset: offset() };
            const { items, total, now_ms } = await get(path, {
                limit: PAGE_SIZE,
                ...asked,
                ...filter,
            });
            if (!items.length && asked.offset) {
                return adjust({
                    offset: Math.max(Math.ceil(total / PAGE_SIZE) - 1, 0) * PAGE_SIZE,
                });
            }
            known = measure(items, now_ms);
            rows.update(known);
            show(vacancy, !total && (asked.search ? noMatch : empty).cloneNode(true));
            const end = asked.offset + items.length;
            show(range, `${count(asked.offset + 1)}–${count(end)} of ${count(total)}`);
            previous.disabled = !asked.offset;
            next.disabled = end >= total;
            pager.hidden = "limit" in filter || (previous.disabled && next.disabled);
        },
    );
    return {
        node: element(
            "section",
            { class: "card list" },
            element("header", {}, title ? element("h2", {}, title) : search),
            panel.node,
        ),
        refresh: panel.refresh,
    };
}
