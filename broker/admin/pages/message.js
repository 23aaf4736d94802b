// One message in full. It is fetched once, and so stays readable after a consumer has taken it.

import { addressOfPlace, setting } from "./address.js";
import { get, getBytes, Refusal } from "./api.js";
import { messageButtons, stateBadges } from "./browse.js";
import { actionButton } from "./dialog.js";
import { button, element, show } from "./dom.js";
import { count, hexDump, indentJson, moment, size, visible } from "./format.js";
import { card, facts, link, quoted, refusable, view } from "./widgets.js";

/** @typedef {import("./types.js").Message} Message */

const HEX_BYTES = 16 * 1024;

/** @param {Message} message */
function headers(message) {
    const text = (/** @type {string | null} */ value) => value !== null && quoted(value);
    const time = (/** @type {number | null} */ value) => value !== null && moment(value);
    return facts([
        ["Destination", text(message.destination)],
        ["Came from", text(message.original_destination)],
        ["Failed because", text(message.cause)],
        ["Correlation id", text(message.correlation_id)],
        ["Reply to", text(message.reply_to)],
        ["Type", text(message.type)],
        ["Group", text(message.group)],
        ["Group sequence", message.group !== null && String(message.group_sequence)],
        ["Persistent", message.persistent ? "yes" : "no"],
        ["Priority", String(message.priority)],
        ["Sent", time(message.timestamp_ms)],
        ["Due", time(message.due_ms)],
        ["Expires", time(message.expires_ms) || "never"],
        ["Deliveries", count(message.deliveries)],
    ]);
}

/** @param {Message} message */
function properties(message) {
    if (!message.properties.length) {
        return element("p", { class: "hint" }, "Its sender set none.");
    }
    return facts(
        message.properties.map(({ name, type, value }) => [
            quoted(name),
            element("span", {}, quoted(value), " ", element("small", {}, type)),
        ]),
    );
}

/** @param {import("./api.js").Parameters} which */
async function download(which) {
    const href = URL.createObjectURL(await getBytes("message/body", which));
    element("a", { href, download: "message-body.bin" }).click();
    URL.revokeObjectURL(href);
}

/** @param {import("./types.js").Body} body @param {import("./api.js").Parameters} which */
function bodyCard(body, which) {
    if (!body.data) {
        return card("Body", element("p", { class: "hint" }, "It has none."));
    }
    const isText = body.encoding === "text";
    const bytes = isText
        ? new TextEncoder().encode(body.data)
        : Uint8Array.from(atob(body.data), (character) => character.charCodeAt(0));
    const forms = Object.entries({
        Text: isText && body.data,
        JSON: isText && indentJson(body.data),
        Hex: hexDump(bytes.subarray(0, HEX_BYTES)),
    }).filter(([, text]) => text);
    const content = element("pre", { tabindex: 0 });
    const cut = element("p", { class: "notice" });
    const switches = forms.map(([name, text]) =>
        button(name, () => {
            const shownBytes = Math.min(bytes.length, name === "Hex" ? HEX_BYTES : Infinity);
            switches.forEach((each) =>
                each.setAttribute("aria-pressed", String(each.textContent === name)),
            );
            content.className = name.toLowerCase();
            content.textContent = visible(String(text));
            show(
                cut,
                (body.truncated || shownBytes < bytes.length) &&
                    `These are the first ${size(shownBytes)}. The download has it all.`,
            );
        }),
    );
    switches[0].click();
    return element(
        "section",
        { class: "card" },
        element(
            "header",
            {},
            element("h2", {}, "Body ", element("small", {}, `${body.kind}, ${size(body.bytes)}`)),
            element(
                "div",
                { class: "actions" },
                element("div", { class: "switch" }, ...switches),
                actionButton("Download", true, () => download(which)),
            ),
        ),
        cut,
        content,
    );
}

export function messageView() {
    const place = Object.fromEntries(
        ["queue", "subscriber", "scheduled"].map((name) => [name, setting(name)]),
    );
    const which = { ...place, ref: setting("ref") };
    const section = place.queue ? "queues" : place.subscriber ? "subscribers" : "scheduled";
    const above = link(
        place.queue || (place.subscriber ? "Subscriber" : "Scheduled"),
        addressOfPlace(place),
    );
    const [about, actions, content] = ["", "actions", "stack"].map((style) =>
        element("div", { class: style }),
    );

    return view(
        { section, title: "Message", above, about, actions: [actions] },
        refusable([content], async () => {
            if (content.hasChildNodes()) {
                return;
            }
            /** @type {Message} */
            const message = await get("message", which).catch((error) => {
                throw [404, 410].includes(error.status)
                    ? new Refusal(404, "This message has left, or the broker has restarted since.")
                    : error;
            });
            show(about, quoted(message.id), stateBadges(message));
            show(actions, ...messageButtons(place, message, true));
            show(
                content,
                element(
                    "div",
                    { class: "pair" },
                    card("Headers", headers(message)),
                    card("Properties", properties(message)),
                ),
                bodyCard(message.body, which),
            );
        }),
    );
}
