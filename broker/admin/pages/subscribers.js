// The list of topics' subscribers, and one subscriber.

import { remove } from "./actions.js";
import { addressOfPlace, setting } from "./address.js";
import { lookUp } from "./api.js";
import { backlogSummaries, COLUMNS, TOTALS } from "./backlog.js";
import { browser } from "./browse.js";
import { consumerList } from "./consumers.js";
import { actionButton } from "./dialog.js";
import { element } from "./dom.js";
import { list } from "./list.js";
import { badge, code, emptyState, itemView, link, quoted, view } from "./widgets.js";

/** @typedef {import("./types.js").Subscriber} Subscriber */

/** @param {Subscriber} subscriber */
function badges({ kind, active }) {
    return element(
        "span",
        { class: "badges" },
        kind !== "plain" && badge(kind === "mqtt" ? "MQTT" : kind),
        active ? badge("online", "good") : badge("offline", "warn"),
    );
}

/** @param {Subscriber} subscriber */
function interest({ topics, selector }) {
    return element("span", {}, quoted(topics.join(", ")), selector && " where ", code(selector));
}

/** @param {Subscriber} subscriber */
const deleteButton = ({ id, durable, may }) =>
    durable && actionButton("Delete", may.admin, () => remove("subscriber", id), "danger");

export const SUBSCRIBER_LIST = {
    path: "subscribers",
    key: (/** @type {Subscriber} */ subscriber) => subscriber.id,
    totals: TOTALS,
    /** @type {import("./list.js").Column<Subscriber>[]} */
    columns: [
        {
            title: "Name",
            style: "name",
            sort: "name",
            cell: (subscriber) => [
                link(subscriber.name, addressOfPlace({ subscriber: subscriber.id })),
                badges(subscriber),
            ],
        },
        {
            title: "Client id",
            style: "text",
            cell: ({ client_id }) => client_id && quoted(client_id),
        },
        { title: "Topics", style: "text", cell: interest },
        COLUMNS.messages,
        COLUMNS.held,
        COLUMNS.enqueued,
        COLUMNS.dequeued,
        { title: "Actions", style: "controls", cell: deleteButton },
    ],
    empty: emptyState("No subscribers", "They appear when a client subscribes to a topic."),
};

export function subscribersView() {
    return view(
        {
            section: "subscribers",
            title: "Subscribers",
            about: "Each follows topics. A durable one collects messages while it is offline.",
        },
        list(SUBSCRIBER_LIST),
    );
}

export function subscriberView() {
    const place = { subscriber: setting("id") };
    let mayAct = false;
    const empty = emptyState(
        "Nothing waits",
        "This subscriber has taken all that was published for it.",
    );
    return itemView({
        section: "subscribers",
        key: "id",
        /** @returns {Promise<Subscriber & {now_ms: number}>} */
        async fetch(key) {
            const subscriber = await lookUp("subscriber", key);
            mayAct = subscriber.may.admin;
            return subscriber;
        },
        title: (subscriber) => subscriber.name,
        about: (subscriber) => [
            subscriber.client_id ? quoted(subscriber.client_id) : "It",
            " follows ",
            interest(subscriber),
            badges(subscriber),
        ],
        actions: (subscriber) => [deleteButton(subscriber)],
        summaries: backlogSummaries(),
        panels: [browser(place, empty, () => ({ mayAct })), consumerList(place)],
    });
}
