// The list of queues, and one queue.

import { create, purge, remove } from "./actions.js";
import { addressOf, addressOfPlace, setting } from "./address.js";
import { keyOf, lookUp } from "./api.js";
import { backlogSummaries, COLUMNS, TOTALS } from "./backlog.js";
import { browser } from "./browse.js";
import { consumerList } from "./consumers.js";
import { actionButton } from "./dialog.js";
import { element } from "./dom.js";
import { list } from "./list.js";
import { sendButton } from "./send.js";
import { badge, emptyState, itemView, link, view } from "./widgets.js";

/** @typedef {import("./types.js").Queue} Queue */

/** @param {Queue} queue */
const queueKey = (queue) => keyOf("queue", queue);

/** @param {Queue} queue */
function badges({ dead_letters, temporary, messages, consumers }) {
    return element(
        "span",
        { class: "badges" },
        dead_letters && badge("dead letters", messages ? "bad" : ""),
        temporary && badge("temporary"),
        !dead_letters && messages > 0 && !consumers && badge("no consumer", "warn"),
    );
}

/** @param {Queue} queue */
const deleteButton = (queue) =>
    !queue.temporary &&
    actionButton("Delete", queue.may.admin, () => remove("queue", queue.name), "danger");

export const QUEUE_LIST = {
    path: "queues",
    key: queueKey,
    totals: TOTALS,
    /** @type {import("./list.js").Column<Queue>[]} */
    columns: [
        {
            title: "Name",
            style: "name",
            sort: "name",
            cell: (queue) => [
                link(queue.name, addressOfPlace({ queue: queueKey(queue) })),
                badges(queue),
            ],
        },
        ...Object.values(COLUMNS),
    ],
    empty: emptyState(
        "No queues yet",
        "A queue appears when a client first uses it. To see one now, ",
        link("send a message", addressOf("send")),
        ".",
    ),
};

export function queuesView() {
    return view(
        {
            section: "queues",
            title: "Queues",
            about: "A queue keeps each message until one consumer has taken it.",
            actions: [actionButton("Create queue", true, () => create("queue"), "primary")],
        },
        list({
            ...QUEUE_LIST,
            columns: [
                ...QUEUE_LIST.columns,
                {
                    title: "Actions",
                    style: "controls",
                    cell: (queue) => [
                        sendButton("Send", { queue: queueKey(queue) }, queue.may.write),
                        actionButton("Purge", queue.may.admin, () =>
                            purge({ queue: queueKey(queue) }),
                        ),
                        deleteButton(queue),
                    ],
                },
            ],
        }),
    );
}

export function queueView() {
    const place = { queue: setting("name") };
    let traits = { mayAct: false, deadLetters: false };
    const empty = emptyState(
        "This queue is empty",
        "Messages wait here until a consumer takes them. ",
        link("Send one", addressOf("send", place)),
        " to see it.",
    );
    return itemView({
        section: "queues",
        key: "name",
        /** @returns {Promise<Queue & {now_ms: number}>} */
        async fetch(key) {
            const queue = await lookUp("queue", key);
            traits = { mayAct: queue.may.admin, deadLetters: queue.dead_letters };
            return queue;
        },
        title: (queue) => queue.name,
        about: (queue) => [badges(queue)],
        actions: (queue) => [
            deleteButton(queue),
            sendButton("Send a message", place, queue.may.write, "primary"),
        ],
        summaries: backlogSummaries(),
        panels: [browser(place, empty, () => traits), consumerList(place)],
    });
}
