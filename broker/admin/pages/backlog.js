// What queues and subscribers have in common: messages that wait, and figures about them.

import { count, size } from "./format.js";
import { numberColumn, totalColumn } from "./list.js";
import { Meter } from "./meter.js";
import { charts, liveGroup, tile } from "./widgets.js";

/** @typedef {import("./types.js").Backlog & {now_ms: number}} Backlog */

export const TOTALS = ["enqueued", "dequeued"];

export const COLUMNS = {
    messages: numberColumn("Messages", "messages", "Not yet acknowledged, held ones too"),
    held: numberColumn("Held", "held", "Delivered to a consumer, and not yet acknowledged"),
    consumers: numberColumn("Consumers", "consumers"),
    enqueued: totalColumn("In", "enqueued", "Enqueued since the broker started"),
    dequeued: totalColumn(
        "Out",
        "dequeued",
        "Acknowledged, expired, dead-lettered, moved or purged",
    ),
    bytes: numberColumn("Size", "bytes", undefined, size),
};

/** Tiles and charts. */
export function backlogSummaries() {
    const meter = new Meter(TOTALS);
    const plots = charts(meter, ["In", "Out"], "Backlog", { messages: "Messages", held: "Held" });
    return [
        liveGroup("tiles", (/** @type {Backlog} */ backlog) => [
            tile("Messages", count(backlog.messages), size(backlog.bytes)),
            tile("Consumers", count(backlog.consumers), `holding ${count(backlog.held)}`),
            tile("In", count(backlog.enqueued), "since the start"),
            tile(
                "Out",
                count(backlog.dequeued),
                `${count(backlog.expired)} expired, ${count(backlog.dead_lettered)} dead-lettered`,
            ),
        ]),
        {
            node: plots.node,
            /** @param {Backlog} backlog */
            update(backlog) {
                meter.record(backlog.now_ms, backlog);
                plots.update();
            },
        },
    ];
}
