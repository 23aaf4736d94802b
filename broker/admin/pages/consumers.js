// The consumers of a queue, a subscriber or a connection.

import { addressOf, addressOfPlace } from "./address.js";
import { COLUMNS } from "./backlog.js";
import { element } from "./dom.js";
import { count } from "./format.js";
import { list } from "./list.js";
import { badge, code, emptyState, link, quoted } from "./widgets.js";

/** @typedef {import("./types.js").Consumer} Consumer */

/** @param {Consumer} consumer */
function badges({ full, exclusive, browser, remote, priority }) {
    return element(
        "span",
        { class: "badges" },
        full && badge("prefetch full", "warn", "It gets no more until it acknowledges some"),
        exclusive && badge("exclusive"),
        browser && badge("browser"),
        remote && badge("on another broker"),
        priority !== 0 && badge(`priority ${priority}`),
    );
}

/** @param {Consumer} consumer */
function source({ name, queue, subscriber }) {
    return link(name, addressOfPlace(queue ? { queue } : { subscriber: subscriber ?? "" }));
}

/** @param {Consumer} consumer */
function client({ client_id, connection }) {
    const name = client_id || `Connection ${connection}`;
    return connection ? link(name, addressOf("connection", { id: connection })) : "Another broker";
}

/** @param {Record<string, string>} filter */
export function consumerList(filter) {
    return list({
        path: "consumers",
        title: "Consumers",
        filter,
        key: (/** @type {Consumer} */ each) =>
            JSON.stringify([each.connection, each.queue, each.subscriber]),
        columns: [
            {
                title: filter.connection ? "Reads" : "Client",
                style: "name",
                cell: (consumer) => [
                    (filter.connection ? source : client)(consumer),
                    badges(consumer),
                ],
            },
            { title: "User", style: "text", cell: ({ user }) => user && quoted(user) },
            { title: "Selector", style: "text", cell: ({ selector }) => code(selector) },
            COLUMNS.held,
            {
                title: "Prefetch",
                style: "number",
                sort: "prefetch",
                help: "How many it may hold",
                cell: ({ prefetch }) => (prefetch === null ? "no acks" : count(prefetch)),
            },
        ],
        empty: emptyState(
            "No consumers",
            filter.connection
                ? "This client has subscribed to nothing."
                : "Messages wait until a client subscribes.",
        ),
    });
}
