// The messages in one place, a page at a time. Looking takes none of them.

import { deleteMessage, moveAll, moveMessage, purge, retryAll, retryMessage } from "./actions.js";
import { addressOf, adjust, refresh, setting } from "./address.js";
import { get, Refusal } from "./api.js";
import { actionButton, toast } from "./dialog.js";
import { button, element, show } from "./dom.js";
import { count, counted, duration, moment, size, visible } from "./format.js";
import { table } from "./table.js";
import { badge, emptyState, input, link, liveGroup, quoted, refusable } from "./widgets.js";

/** @typedef {import("./types.js").Message} Message */
/** @typedef {import("./types.js").Place} Place */

const PAGE_SIZE = 25;

/** @param {Message} message */
export function stateBadges({ state, persistent, cause, deliveries }) {
    return element(
        "span",
        { class: "badges" },
        state === "held" && badge("held", "warn", "A consumer has it, and has not acknowledged it"),
        state === "parked" &&
            badge("parked", "warn", "It waits for the consumer that owns its group"),
        cause !== null && badge("dead letter", "bad"),
        deliveries > 1 && badge(`delivered ${deliveries} times`, "warn"),
        !persistent && badge("transient", "", "It does not survive a restart"),
    );
}

/** @param {Place} place @param {Message} message @param {boolean} allowed */
export function messageButtons(place, message, allowed) {
    const free = message.state !== "held";
    return [
        free &&
            message.retry_to !== null &&
            actionButton("Retry", allowed, () => retryMessage(place, message)),
        free &&
            !place.scheduled &&
            actionButton("Move", allowed, () => moveMessage(place, message)),
        free && actionButton("Delete", allowed, () => deleteMessage(place, message), "danger"),
    ];
}

/** @param {import("./types.js").Body} body */
function preview({ kind, bytes, encoding, data, truncated }) {
    if (encoding === "text" && data) {
        return element("code", { class: "preview" }, visible(data), truncated && "…");
    }
    return element(
        "span",
        { class: "nothing" },
        bytes
            ? `${size(bytes)} of ${kind === "object" ? "a serialized object" : "binary data"}`
            : "No body",
    );
}

/** @param {Message} message */
function schedule({ properties }) {
    const [period, repeat, cron] = ["PERIOD", "REPEAT", "CRON"].map(
        (suffix) => properties.find(({ name }) => name === `AMQ_SCHEDULED_${suffix}`)?.value,
    );
    const repeats = Number(repeat ?? 0);
    return (
        [
            cron && `cron ${cron}`,
            repeats && (repeats < 0 ? "without end" : counted(repeats, "repeat")),
            repeats && period && `${duration(Number(period))} apart`,
        ]
            .filter(Boolean)
            .join(", ") || "once"
    );
}

/**
 * @param {Place} place
 * @param {() => boolean} mayAct
 * @returns {import("./table.js").Column<Message>[]}
 */
function columns(place, mayAct) {
    /** @typedef {import("./table.js").Column<Message>} Column */
    /** @type {(title: string, text: (message: Message) => string | null) => Column} */
    const textColumn = (title, text) => ({
        title,
        style: "text",
        cell: (message) => text(message) && quoted(text(message) ?? ""),
    });
    /** @type {(title: string, name: "due_ms" | "timestamp_ms") => Column} */
    const timeColumn = (title, name) => ({
        title,
        style: "brief",
        cell: (message) => message[name] !== null && moment(message[name]),
    });
    return [
        {
            title: "Message",
            style: "name",
            cell: (message) => [
                link(message.id || "(no id)", addressOf("message", { ...place, ref: message.ref })),
                stateBadges(message),
                preview(message.body),
                message.cause !== null &&
                    element(
                        "small",
                        { class: "cause" },
                        "From ",
                        quoted(message.original_destination ?? "?"),
                        ": ",
                        quoted(message.cause),
                    ),
            ],
        },
        ...(place.scheduled
            ? [
                  textColumn("To", (message) => message.destination),
                  timeColumn("Due", "due_ms"),
                  textColumn("Schedule", schedule),
              ]
            : [
                  textColumn("Correlation id", (message) => message.correlation_id),
                  textColumn("Reply to", (message) => message.reply_to),
                  timeColumn("Sent", "timestamp_ms"),
              ]),
        { title: "Priority", style: "number", cell: (message) => String(message.priority) },
        {
            title: "Actions",
            style: "controls",
            cell: (message) => messageButtons(place, message, mayAct()),
        },
    ];
}

/**
 * @param {Place} place @param {Node} empty
 * @param {() => {mayAct: boolean, deadLetters?: boolean}} traits of the place, as last seen
 * @returns {import("./types.js").Panel}
 */
export function browser(place, empty, traits) {
    const rows = table(
        "Messages",
        columns(place, () => traits().mayAct),
    );
    const selector = input("selector", {
        type: "search",
        value: setting("selector"),
        "aria-label": "Selector",
        placeholder: "Selector: amount > 100",
    });
    const filter = element("form", {}, selector, element("button", {}, "Apply"));
    const bulk = liveGroup("actions", (/** @type {boolean} */ any) => {
        const { mayAct, deadLetters } = traits();
        const which = setting("selector") ? "matching" : "all";
        return [
            any && deadLetters && actionButton(`Retry ${which}`, mayAct, () => retryAll(place)),
            any && !place.scheduled && actionButton(`Move ${which}`, mayAct, () => moveAll(place)),
            any && actionButton(`Purge ${which}`, mayAct, () => purge(place), "danger"),
        ];
    });
    const vacancy = element("div");
    const range = element("span");
    /** @type {string[]} the cursors of the pages before this one */
    let trail = [];
    let nextCursor = "";
    // A request examines only so many messages. The search goes on from where the last found none.
    let search = { cursor: "", examined: 0 };

    /** @param {import("./api.js").Parameters} settings */
    function turn(settings) {
        search = { cursor: "", examined: 0 };
        next.disabled = true;
        adjust(settings);
    }
    const previous = button("Previous", () => turn({ cursor: trail.pop() }));
    const next = button("Next", () => {
        trail.push(setting("cursor"));
        turn({ cursor: nextCursor });
    });
    const pager = element("footer", {}, range, previous, next);
    filter.addEventListener("submit", (event) => {
        event.preventDefault();
        trail = [];
        turn({ selector: selector.value.trim(), cursor: "" });
    });
    selector.addEventListener("input", () => selector.value || filter.requestSubmit());

    /** @param {boolean} searching */
    function nothingHere(searching) {
        if (searching) {
            return emptyState(
                "Searching…",
                `None of ${counted(search.examined, "message")} has matched so far.`,
            );
        }
        if (setting("cursor")) {
            return emptyState("No more messages", "There are none from here on.");
        }
        return setting("selector")
            ? emptyState(
                  "No message matches",
                  "Text in a selector stands in single quotes: region = 'north'.",
              )
            : empty.cloneNode(true);
    }

    async function load() {
        const asked = search;
        const cursor = search.cursor || setting("cursor");
        const page = await get("messages", {
            ...place,
            selector: setting("selector"),
            cursor,
            limit: PAGE_SIZE,
        });
        if (asked !== search) {
            return;
        }
        /** @type {Message[]} */
        const messages = page.items;
        const searching = !messages.length && page.next !== null;
        if (searching) {
            search = { cursor: page.next, examined: search.examined + page.examined };
            refresh();
        }
        rows.update(new Map(messages.map((message) => [message.ref, message])));
        bulk.update(messages.length > 0);
        show(vacancy, !messages.length && nothingHere(searching));
        show(range, `Showing ${count(messages.length)} of ${counted(page.total, "message")}`);
        nextCursor = page.next;
        previous.disabled = !setting("cursor");
        next.disabled = searching || page.next === null;
        pager.hidden = !page.total && previous.disabled;
    }

    const panel = refusable([element("div", { class: "scroll" }, rows.node), vacancy, pager], () =>
        load().catch((error) => {
            if (error instanceof Refusal) {
                bulk.update(false);
            }
            if (error.status !== 410) {
                throw error;
            }
            toast("The broker has restarted, so this is the first page again.");
            trail = [];
            turn({ cursor: "" });
        }),
    );
    return {
        node: element(
            "section",
            { class: "card list messages" },
            element("header", {}, element("h2", {}, "Messages"), filter, bulk.node),
            panel.node,
        ),
        refresh: panel.refresh,
    };
}
