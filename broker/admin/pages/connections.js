// The list of connections, and one connection.

import { closeConnection } from "./actions.js";
import { addressOf, setting } from "./address.js";
import { lookUp } from "./api.js";
import { COLUMNS } from "./backlog.js";
import { consumerList } from "./consumers.js";
import { actionButton } from "./dialog.js";
import { element } from "./dom.js";
import { count, duration, moment, size } from "./format.js";
import { list, numberColumn } from "./list.js";
import { badge, emptyState, itemView, link, liveGroup, quoted, tile, view } from "./widgets.js";

/** @typedef {import("./types.js").Connection} Connection */

/** @type {Record<string, string>} */
const PROTOCOLS = { openwire: "OpenWire", link: "network link" };

/** @param {Connection} connection */
const nameOf = ({ name }) => name || "Not logged in";

/** @param {Connection} connection */
function badges({ protocol, blocked }) {
    return element(
        "span",
        { class: "badges" },
        badge(PROTOCOLS[protocol] ?? protocol.toUpperCase()),

        blocked && badge("blocked", "bad", "It waits for the broker to have room"),
    );
}

/** @param {Connection} connection */
const closeButton = ({ id }) => actionButton("Close", true, () => closeConnection(id), "danger");

export function connectionsView() {
    return view(
        {
            section: "connections",
            title: "Connections",
            about: "The clients that are connected now, in any protocol.",
        },
        list({
            path: "connections",
            key: (/** @type {Connection} */ connection) => connection.id,
            columns: [
                {
                    title: "Name",
                    style: "name",
                    sort: "name",
                    cell: (connection) => [
                        link(nameOf(connection), addressOf("connection", { id: connection.id })),
                        badges(connection),
                    ],
                },
                { title: "User", style: "text", cell: ({ user }) => user && quoted(user) },
                { title: "Address", style: "brief", cell: ({ address }) => address },
                {
                    title: "Opened",
                    style: "brief",
                    sort: "opened_ms",
                    cell: ({ opened_ms }) => moment(opened_ms),
                },
                COLUMNS.consumers,
                COLUMNS.held,
                numberColumn(
                    "Unsent",
                    "unsent_bytes",
                    "Written for the client, and not yet read by it",
                    size,
                ),
                { title: "Actions", style: "controls", cell: closeButton },
            ],
            empty: emptyState(
                "No connections",
                "The broker’s log tells where it listens. This console does not count.",
            ),
        }),
    );
}

export function connectionView() {
    /** @typedef {Connection & {now_ms: number}} Item */
    return itemView({
        section: "connections",
        key: "id",
        /** @returns {Promise<Item>} */
        fetch: (key) => lookUp("connection", key),
        title: nameOf,
        about: (connection) => [
            quoted(connection.user ?? "A client"),
            connection.address && ` at ${connection.address}`,
            badges(connection),
        ],
        actions: (connection) => [closeButton(connection)],
        summaries: [
            liveGroup("tiles", (/** @type {Item} */ connection) => [
                tile(
                    "Open for",
                    duration(connection.now_ms - connection.opened_ms),
                    `since ${moment(connection.opened_ms)}`,
                ),
                tile("Consumers", count(connection.consumers), "of queues and topics"),
                tile("Held", count(connection.held), "not yet acknowledged"),
                tile("Unsent", size(connection.unsent_bytes), "not yet read by the client"),
            ]),
        ],
        panels: [consumerList({ connection: setting("id") })],
    });
}
