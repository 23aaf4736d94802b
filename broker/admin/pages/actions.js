// What the console can do to the broker. A question counts afresh, since the page may be paused.

import { addressOf, addressOfPlace, currentAddress, setting } from "./address.js";
import { get, lookUp, post } from "./api.js";
import { ask } from "./dialog.js";
import { element } from "./dom.js";
import { counted } from "./format.js";
import { code, field, input, quoted } from "./widgets.js";

/** @typedef {import("./types.js").Place} Place */
/** @typedef {import("./types.js").Message} Message */

const FINAL = " This cannot be undone.";

/** Shortens a name that would push the rest of a question out of sight. @param {string} text */
function strong(text) {
    const short = text.length > 140 ? `${text.slice(0, 90)}…${text.slice(-40)}` : text;
    return element("strong", { title: text }, quoted(short));
}

/** Leaves the view of something that is no more. @param {string} view @param {string} address */
function leave(view, address) {
    if (currentAddress().view === view) {
        location.replace(address);
    }
}

function targetField() {
    const control = input("to", { required: true });
    return { control, node: field("To the queue", control, "It is created if it does not exist.") };
}

/**
 * Words for the messages there that an action on all, or on the selected, would take.
 * @param {Place} place
 */
async function scope(place) {
    const selector = setting("selector");
    const kind = place.queue ? "queue" : "subscriber";
    const backlog = place.scheduled ? null : await lookUp(kind, place[kind]);
    const free = backlog ? backlog.messages - backlog.held : (await get("overview")).scheduled;
    return {
        parameters: { ...place, selector },
        words: [
            selector ? "Of the " : "The ",
            strong(counted(free, "message")),
            ...(backlog ? [" waiting in ", strong(backlog.name)] : [" scheduled"]),
            ...(selector ? [", those that match ", code(selector)] : []),
        ],
        held: backlog?.held
            ? ` Consumers keep the ${counted(backlog.held, "message")} that they hold.`
            : "",
    };
}

/** @param {string} verb @param {{count: number, skipped: number}} result */
function tally(verb, { count, skipped }) {
    const rest = skipped ? `, and left ${counted(skipped, "other")}` : "";
    return `${verb} ${counted(count, "message")}${rest}.`;
}

/** @param {"queue" | "topic"} kind */
export function create(kind) {
    const name = input("name", { required: true });
    ask(
        {
            title: `Create a ${kind}`,
            verb: "Create",
            field: field("Name", name),
            text: ["It stays, across restarts too, until it is deleted."],
        },
        async () => {
            await post(`${kind}s/create`, { [kind]: name.value.trim() });
            return `Created the ${kind}.`;
        },
    );
}

/** @param {"queue" | "topic" | "subscriber"} kind @param {string} key */
export async function remove(kind, key) {
    const { name, messages, consumers, subscribers } = await lookUp(kind, key);
    const readers = consumers
        ? counted(consumers, "consumer")
        : subscribers && counted(subscribers, "subscriber");
    ask(
        {
            title: `Delete this ${kind}?`,
            verb: `Delete ${kind}`,
            destructive: true,
            text: [
                strong(name),
                ...(kind === "topic"
                    ? [" will be deleted, with any messages that it keeps for late subscribers."]
                    : [
                          " will be deleted, and ",
                          strong(counted(messages, "message")),
                          " with it.",
                      ]),
                FINAL,
                readers && ` It has ${readers}, and the broker deletes nothing that is in use.`,
            ],
        },
        async () => {
            await post(`${kind}s/delete`, { [kind]: key });
            leave(kind, addressOf(`${kind}s`));
            return `Deleted the ${kind}.`;
        },
    );
}

/** @param {Place} place */
export async function purge(place) {
    const { parameters, words, held } = await scope(place);
    ask(
        {
            title: parameters.selector ? "Purge the matching messages?" : "Purge all messages?",
            verb: "Purge",
            destructive: true,
            text: [
                ...words,
                " will be deleted, as will any such that arrive before you answer.",
                held,
                FINAL,
            ],
        },
        async () => tally("Deleted", await post("queues/purge", parameters)),
    );
}

/** @param {Place} place */
export async function moveAll(place) {
    const { parameters, words, held } = await scope(place);
    const to = targetField();
    ask(
        {
            title: parameters.selector ? "Move the matching messages?" : "Move all messages?",
            verb: "Move",
            field: to.node,
            text: [...words, " will go to another queue.", held],
        },
        async () =>
            tally(
                "Moved",
                await post("queues/move", { ...parameters, to: to.control.value.trim() }),
            ),
    );
}

/** @param {Place} place */
export async function retryAll(place) {
    const { parameters, words, held } = await scope(place);
    ask(
        {
            title: parameters.selector
                ? "Retry the matching dead letters?"
                : "Retry all dead letters?",
            verb: "Retry",
            text: [...words, " will go back to where they failed, to be delivered again.", held],
        },
        async () => tally("Retried", await post("queues/retry", parameters)),
    );
}

/**
 * @param {string} action @param {Place} place @param {Message} message
 * @param {string} news @param {string} [to]
 */
async function actOnMessage(action, place, { ref }, news, to) {
    await post(`messages/${action}`, { ...place, ref, to });
    leave("message", addressOfPlace(place));
    return news;
}

/** @param {Place} place @param {Message} message */
export function deleteMessage(place, message) {
    ask(
        {
            title: "Delete this message?",
            verb: "Delete message",
            destructive: true,
            text: [
                strong(message.id),
                " for ",
                strong(message.destination),
                " will not be delivered",
                place.scheduled ? ", nor will any repeat of it." : ".",
                FINAL,
            ],
        },
        () => actOnMessage("delete", place, message, "Deleted the message."),
    );
}

/** @param {Place} place @param {Message} message */
export function moveMessage(place, message) {
    const to = targetField();
    ask(
        {
            title: "Move this message?",
            verb: "Move",
            field: to.node,
            text: [strong(message.id), " will go to another queue."],
        },
        () => actOnMessage("move", place, message, "Moved the message.", to.control.value.trim()),
    );
}

/** @param {Place} place @param {Message} message */
export function retryMessage(place, message) {
    ask(
        {
            title: "Retry this dead letter?",
            verb: "Retry",
            text: [
                strong(message.id),
                " will go back to ",
                strong(message.retry_to ?? ""),
                ", to be delivered again.",
            ],
        },
        () => actOnMessage("retry", place, message, "Sent the message back."),
    );
}

/** @param {string} id */
export async function closeConnection(id) {
    const { name, address, held } = await lookUp("connection", id);
    ask(
        {
            title: "Close this connection?",
            verb: "Close connection",
            destructive: true,
            text: [
                strong(name || address),
                " will be cut off, and lose its temporary destinations and open transactions.",
                ...(held
                    ? [
                          " It holds ",
                          strong(counted(held, "message")),
                          "; those from queues and durable subscriptions will be delivered again.",
                      ]
                    : []),
            ],
        },
        async () => {
            await post("connections/close", { connection: id });
            leave("connection", addressOf("connections"));
            return "Closed the connection.";
        },
    );
}
