// The list of topics, and one topic.

import { create, remove } from "./actions.js";
import { addressOf, setting } from "./address.js";
import { keyOf, lookUp } from "./api.js";
import { actionButton } from "./dialog.js";
import { counted } from "./format.js";
import { list, numberColumn, totalColumn } from "./list.js";
import { Meter } from "./meter.js";
import { sendButton } from "./send.js";
import { SUBSCRIBER_LIST } from "./subscribers.js";
import { badge, charts, emptyState, itemView, link, view } from "./widgets.js";

/** @typedef {import("./types.js").Topic} Topic */

/** @param {Topic} topic */
const topicKey = (topic) => keyOf("topic", topic);

/** @param {Topic} topic */
const deleteButton = (topic) =>
    !topic.temporary &&
    actionButton("Delete", topic.may.admin, () => remove("topic", topic.name), "danger");

export function topicsView() {
    return view(
        {
            section: "topics",
            title: "Topics",
            about: "A topic gives a copy of each message to every subscriber.",
            actions: [actionButton("Create topic", true, () => create("topic"), "primary")],
        },
        list({
            path: "topics",
            key: topicKey,
            totals: ["enqueued"],
            columns: [
                {
                    title: "Name",
                    style: "name",
                    sort: "name",
                    cell: (topic) => [
                        link(topic.name, addressOf("topic", { name: topicKey(topic) })),
                        topic.temporary && badge("temporary"),
                    ],
                },
                numberColumn("Subscribers", "subscribers", "By wildcard too"),
                totalColumn("Published", "enqueued", "Since the broker started"),
                {
                    title: "Actions",
                    style: "controls",
                    cell: (topic) => [
                        sendButton("Send", { topic: topicKey(topic) }, topic.may.write),
                        deleteButton(topic),
                    ],
                },
            ],
            empty: emptyState(
                "No topics yet",
                "A topic appears when a client first uses it, or when you create one.",
            ),
        }),
    );
}

export function topicView() {
    const filter = { topic: setting("name") };
    const meter = new Meter(["enqueued"]);
    const plots = charts(meter, ["Published"], "Audience", { subscribers: "Subscribers" });
    return itemView({
        section: "topics",
        key: "name",
        /** @returns {Promise<Topic>} */
        async fetch(key) {
            const topic = await lookUp("topic", key);
            meter.record(topic.now_ms, topic);
            return topic;
        },
        title: (topic) => topic.name,
        about: (topic) => [`${counted(topic.enqueued, "message")} published since the start`],
        actions: (topic) => [
            deleteButton(topic),
            sendButton("Send a message", filter, topic.may.write, "primary"),
        ],
        summaries: [plots],
        panels: [
            list({
                ...SUBSCRIBER_LIST,
                title: "Subscribers",
                filter,
                empty: emptyState(
                    "Nobody subscribes",
                    "A topic keeps no backlog, so what is published now reaches no one.",
                ),
            }),
        ],
    });
}
