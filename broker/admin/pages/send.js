// The form that sends messages. It keeps what was typed, for sending the next.

import { addressOf, adjust, refresh, setting } from "./address.js";
import { postJson } from "./api.js";
import { actionButton, reasonFor } from "./dialog.js";
import { button, element, show } from "./dom.js";
import { counted } from "./format.js";
import { card, code, field, input, link, view } from "./widgets.js";

const MOST_COPIES = 1000;

/**
 * @param {string} label
 * @param {Record<string, string>} destination
 * @param {boolean} allowed
 * @param {string} [style]
 */
export function sendButton(label, destination, allowed, style) {
    return actionButton(
        label,
        allowed,
        () => location.assign(addressOf("send", destination)),
        style,
    );
}

/** @param {string} name @param {Record<string, string>} options labels by value */
function choice(name, options) {
    return element(
        "select",
        { name },
        ...Object.entries(options).map(([value, label]) => element("option", { value }, label)),
    );
}

/** @param {string} name @param {import("./dom.js").Attributes} attributes */
const wholeNumber = (name, attributes = {}) =>
    input(name, { type: "number", min: 0, max: Number.MAX_SAFE_INTEGER, ...attributes });

/** Nothing if the text is not of the type. @param {string} type @param {string} text */
function typed(type, text) {
    if (type === "number") {
        const number = /^\s*[-+]?\.?\d[\d.]*(e[-+]?\d+)?\s*$/i.test(text) ? Number(text) : NaN;
        return Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : undefined;
    }
    return type === "text"
        ? text
        : new Map([
              ["true", true],
              ["false", false],
          ]).get(text.trim().toLowerCase());
}

function propertyEditor() {
    /** @type {Set<{name: HTMLInputElement, type: HTMLSelectElement, value: HTMLInputElement}>} */
    const rows = new Set();
    const add = button("Add a property", () => {
        const row = {
            name: input("property-name", {
                required: true,
                placeholder: "Name",
                "aria-label": "Property name",
            }),
            type: choice("property-type", { text: "Text", number: "Number", boolean: "Boolean" }),
            value: input("property-value", {
                placeholder: "Value",
                "aria-label": "Property value",
            }),
        };
        row.type.ariaLabel = "Property type";
        const line = element(
            "div",
            { class: "property" },
            row.name,
            row.type,
            row.value,
            button("Remove", () => {
                rows.delete(row);
                line.remove();
                check();
                add.focus();
            }),
        );
        rows.add(row);
        add.before(line);
        row.name.focus();
    });

    function check() {
        const names = new Set();
        for (const { name, type, value } of rows) {
            name.setCustomValidity(
                names.has(name.value.trim()) ? "Another property has this name." : "",
            );
            names.add(name.value.trim());
            const wanted =
                type.value === "number"
                    ? "a number with up to 15 digits before the point"
                    : "true or false";
            value.setCustomValidity(
                typed(type.value, value.value) === undefined ? `Enter ${wanted}.` : "",
            );
        }
    }

    const node = element("div", { class: "properties" }, add);
    node.addEventListener("input", check);
    node.addEventListener("change", check);
    return {
        node,
        read: () =>
            Object.fromEntries(
                [...rows].map(({ name, type, value }) => [
                    name.value.trim(),
                    typed(type.value, value.value),
                ]),
            ),
    };
}

/** Fields whose names are the API's keys. */
function headerFields() {
    return element(
        "div",
        { class: "fields" },
        field("Correlation id", input("correlation_id")),
        field("Reply to", input("reply_to", { placeholder: "A queue, or topic://NAME" })),
        field("Type", input("type")),
        field("Priority", wholeNumber("priority", { max: 9, placeholder: "4, from 0 to 9" })),
        field("Group", input("group")),
        field("Group sequence", wholeNumber("group_sequence", { min: -1 })),
        field("Time to live (ms)", wholeNumber("time_to_live_ms", { placeholder: "For good" })),
        field("Delivery", choice("persistent", { true: "Persistent", false: "Transient" })),
    );
}

function scheduleFields() {
    return element(
        "div",
        { class: "fields" },
        field("Delay (ms)", wholeNumber("delay_ms", { placeholder: "None" })),
        field("Cron", input("cron", { placeholder: "Such as 0 9 * * 1" })),
        field("Period (ms)", wholeNumber("period_ms")),
        field("Repeats", wholeNumber("repeat", { min: -1, placeholder: "-1 for no end" })),
    );
}

/** Those that are filled in. @param {HTMLElement} fields */
function read(fields) {
    return Object.fromEntries(
        [...fields.querySelectorAll("input")]
            .filter(({ value }) => value)
            .map(({ name, type, value }) => [name, type === "number" ? Number(value) : value]),
    );
}

export function sendView() {
    const kind = choice("kind", { queue: "Queue", topic: "Topic" });
    kind.value = setting("topic") ? "topic" : "queue";
    const name = input("destination", {
        required: true,
        value: setting(kind.value),
        placeholder: "Such as orders",
    });
    const body = element("textarea", { name: "body", rows: 8, spellcheck: "false" });
    const encoding = choice("encoding", { text: "Text", base64: "Bytes, typed as Base64" });
    const copies = wholeNumber("copies", { min: 1, max: MOST_COPIES, value: 1, required: true });
    const [headers, schedule, properties] = [headerFields(), scheduleFields(), propertyEditor()];
    const submit = element("button", { class: "primary" }, "Send");
    const outcome = element("p", { role: "status", id: "outcome" });
    const form = element(
        "form",
        { class: "pair send" },
        element(
            "div",
            { class: "stack" },
            card(
                "Message",
                element(
                    "div",
                    { class: "stack" },
                    element(
                        "div",
                        { class: "fields destination" },
                        field("To a", kind),
                        field("Name", name),
                    ),
                    field("Body", body),
                    element(
                        "div",
                        { class: "fields" },
                        field("The body is", encoding),
                        field("Copies", copies),
                    ),
                ),
            ),
            card("Properties", properties.node),
        ),
        element("div", { class: "stack" }, card("Headers", headers), card("Schedule", schedule)),
        element("div", { class: "submit" }, submit, outcome),
    );

    async function send() {
        const destination = { kind: kind.value, name: name.value.trim() };
        const timing = read(schedule);
        const message = {
            [destination.kind]: destination.name,
            encoding: encoding.value,
            body: encoding.value === "text" ? body.value : body.value.replace(/\s/g, ""),
            persistent: new FormData(form).get("persistent") === "true",
            ...read(headers),
            ...timing,
            properties: properties.read(),
        };
        const wanted = copies.valueAsNumber;
        let sent = 0;
        let id = "";
        try {
            for (; sent < wanted; sent++) {
                ({ id } = await postJson("messages/send", message));
            }
        } catch (error) {
            outcome.className = "notice bad";
            return show(
                outcome,
                sent > 0 && `Sent ${counted(sent, "message")}, and then stopped. `,
                reasonFor(error),
            );
        }
        outcome.className = "notice good";
        show(
            outcome,
            ...(sent > 1 ? [`Sent ${counted(sent, "message")}`] : ["Sent ", code(id)]),
            ". ",
            timing.delay_ms || timing.cron
                ? link("See what is scheduled", addressOf("scheduled"))
                : link(
                      `Open the ${destination.kind}`,
                      addressOf(destination.kind, { name: destination.name }),
                  ),
        );
    }

    for (const control of [kind, name]) {
        control.addEventListener("change", () =>
            adjust({ queue: "", topic: "", [kind.value]: name.value.trim() }),
        );
    }
    form.addEventListener("submit", async (event) => {
        event.preventDefault();
        if (submit.ariaDisabled) {
            return;
        }
        submit.ariaDisabled = "true"; // a disabled button would lose the focus
        outcome.replaceChildren();
        await send();
        submit.ariaDisabled = null;
        refresh();
    });
    return view(
        {
            section: "send",
            title: "Send",
            about: "Only the name is needed. A destination appears on first use.",
        },
        { node: form, refresh() {} },
    );
}
