// The whole broker at a glance.

import { addressOf } from "./address.js";
import { element } from "./dom.js";
import { count, counted, duration, size } from "./format.js";
import { list } from "./list.js";
import { Meter } from "./meter.js";
import { QUEUE_LIST } from "./queues.js";
import { charts, linkButton, liveGroup, tile, view } from "./widgets.js";

/** @typedef {import("./types.js").Overview} Overview */

/** It is fed whichever view is open, so that the charts have no gaps. */
export const brokerMeter = new Meter(["received", "delivered"]);

/** @param {Overview} broker */
function tiles(broker) {
    const paged = broker.paged_bytes ? `, ${size(broker.paged_bytes)} paged` : "";
    return [
        tile("Messages", count(broker.messages), "not yet acknowledged"),
        tile(
            "Connections",
            count(broker.connections),
            `with ${counted(broker.consumers, "consumer")}`,
        ),
        tile("Received", count(broker.received), `${count(broker.delivered)} delivered`),
        tile("Dead-lettered", count(broker.dead_lettered), `${count(broker.expired)} expired`),
        tile("Memory", size(broker.memory_bytes), `of ${size(broker.memory_limit_bytes)}${paged}`),
    ];
}

export function overviewView() {
    const about = liveGroup(
        "",
        (/** @type {Overview} */ { version, store, now_ms, started_ms }) => [
            `mqlabd ${version}, storing in ${store === "journal" ? "its journal" : "PostgreSQL"}, `,
            `up for ${duration(now_ms - started_ms)}`,
        ],
    );
    const figures = liveGroup("tiles", tiles);
    const plots = charts(brokerMeter, ["Received", "Delivered"], "Backlog", {
        messages: "Messages",
        scheduled: "Scheduled",
    });
    const longest = list({
        ...QUEUE_LIST,
        title: "Longest queues",
        filter: { sort: "-messages", limit: 5 },
        columns: QUEUE_LIST.columns.map((column) => ({ ...column, sort: undefined })),
    });
    return view(
        {
            section: "",
            title: "Overview",
            about: about.node,
            actions: [linkButton("Send a message", addressOf("send"), "primary")],
        },
        {
            node: element("div", { class: "stack" }, figures.node, plots.node, longest.node),
            refresh(overview) {
                [about, figures, plots].forEach((each) => each.update(overview));
                return longest.refresh(overview);
            },
        },
    );
}
