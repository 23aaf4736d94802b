// The links to other brokers.

import { element } from "./dom.js";
import { list, numberColumn, totalColumn } from "./list.js";
import { badge, code, emptyState, quoted, view } from "./widgets.js";

const DIRECTIONS = { out: "outward", in: "inward", both: "both ways" };

export function linksView() {
    return view(
        {
            section: "links",
            title: "Network",
            about: "Links carry messages to other brokers whose clients want them.",
        },
        list({
            path: "links",
            totals: ["sent", "received"],
            key: (/** @type {import("./types.js").Link} */ link) => link.url ?? link.name,
            columns: [
                {
                    title: "Broker",
                    style: "name",
                    sort: "name",
                    cell: ({ name, up }) => [
                        quoted(name),
                        element(
                            "span",
                            { class: "badges" },
                            up ? badge("up", "good") : badge("down", "bad"),
                        ),
                    ],
                },
                { title: "Dials", style: "text", cell: ({ url }) => code(url) },
                {
                    title: "Direction",
                    style: "brief",
                    cell: ({ direction }) => direction && DIRECTIONS[direction],
                },
                numberColumn("Waiting", "messages", "Messages that wait to cross"),
                totalColumn("Sent", "sent", "Messages sent over the link"),
                totalColumn("Received", "received", "Messages that came over the link"),
            ],
            empty: emptyState(
                "This broker stands alone",
                "To share its queues and topics with another, add ",
                code("links: [{to: tcp://HOST:61616, duplex: true}]"),
                " to its settings.",
            ),
        }),
    );
}
