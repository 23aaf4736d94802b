// A view and all its settings stand in the address, as in #/queues?search=orders&sort=-messages.

import { encode } from "./api.js";

/** @param {string} view @param {import("./api.js").Parameters} settings */
export function addressOf(view, settings = {}) {
    const query = String(encode(settings));
    return `#/${view}${query && "?"}${query}`;
}

export function currentAddress() {
    const [, view, query] = /^#?\/?([^?]*)\??(.*)/.exec(location.hash) ?? [];
    return { view, settings: Object.fromEntries(new URLSearchParams(query)) };
}

/** @param {string} name */
export function setting(name) {
    return currentAddress().settings[name] ?? "";
}

/** Has the view fetch its data now. */
export function refresh() {
    dispatchEvent(new Event("refresh"));
}

/**
 * Changes settings of the view without building it anew.
 * @param {import("./api.js").Parameters} changes
 */
export function adjust(changes) {
    const { view, settings } = currentAddress();
    history.replaceState(null, "", addressOf(view, { ...settings, ...changes }));
    refresh();
}

/** The view that lists the messages there. @param {import("./types.js").Place} place */
export function addressOfPlace({ queue, subscriber }) {
    if (queue) {
        return addressOf("queue", { name: queue });
    }
    return subscriber ? addressOf("subscriber", { id: subscriber }) : addressOf("scheduled");
}
