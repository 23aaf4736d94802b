// Requests to the broker, under the login of this tab.

const READ_TIMEOUT_MS = 10_000;

/** The broker said no. */
export class Refusal extends Error {
    /** @param {number} status @param {string} reason */
    constructor(status, reason) {
        super(reason.charAt(0).toUpperCase() + reason.slice(1));
        this.status = status;
    }
}

/** No answer came. */
export class Silence extends Error {}

export const login = {
    exists: () => sessionStorage.getItem("authorization") !== null,
    forget: () => sessionStorage.removeItem("authorization"),
    /** Without a user, requests are anonymous. @param {string} user @param {string} password */
    keep(user, password) {
        const bytes = new TextEncoder().encode(`${user}:${password}`);
        sessionStorage.setItem(
            "authorization",
            user && `Basic ${btoa(String.fromCharCode(...bytes))}`,
        );
    },
};

/** @typedef {Record<string, string | number | null | undefined>} Parameters */

/** Leaves out the empty ones. @param {Parameters} parameters */
export function encode(parameters) {
    return new URLSearchParams(
        Object.entries(parameters)
            .filter(([, value]) => value)
            .map(([name, value]) => [name, String(value)]),
    );
}

/** @param {string} target @param {RequestInit} options @param {"json" | "blob"} form */
async function request(target, options, form = "json") {
    const headers = new Headers({ "X-Requested-With": "console", ...options.headers });
    const authorization = sessionStorage.getItem("authorization");
    if (authorization) {
        headers.set("Authorization", authorization);
    }
    let response, text;
    try {
        response = await fetch(`api/${target}`, { ...options, headers, cache: "no-store" });
        if (response.ok) {
            return await response[form]();
        }
        text = await response.text();
    } catch (cause) {
        throw new Silence(
            options.method === "POST"
                ? "The broker did not answer, so it may or may not have done this."
                : "The broker does not answer.",
            { cause },
        );
    }
    // What is refused before it reaches the API, as too large for one, is told in plain text.
    const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
    throw new Refusal(
        response.status,
        isJson ? JSON.parse(text).error : text || response.statusText,
    );
}

/** @param {string} path @param {Parameters} parameters */
export function get(path, parameters = {}) {
    return request(`${path}?${encode(parameters)}`, {
        signal: AbortSignal.timeout(READ_TIMEOUT_MS),
    });
}

/** @param {string} path @param {Parameters} parameters @returns {Promise<Blob>} */
export function getBytes(path, parameters) {
    return request(`${path}?${encode(parameters)}`, {}, "blob");
}

/** @param {string} path @param {Parameters} parameters */
export function post(path, parameters) {
    return request(path, { method: "POST", body: encode(parameters) });
}

/** @param {string} path @param {object} value */
export function postJson(path, value) {
    const headers = { "Content-Type": "application/json" };
    return request(path, { method: "POST", headers, body: JSON.stringify(value) });
}

/**
 * One item of a list, with the broker's `now_ms`.
 * @param {"queue" | "topic" | "subscriber" | "connection"} kind @param {string} key its name or id
 */
export async function lookUp(kind, key) {
    const named = kind === "queue" || kind === "topic";
    const name = key.replace(`temp-${kind}://`, "");
    const list = key && (await get(`${kind}s`, named ? { name } : { id: key }));
    const item = list?.items?.find(
        (/** @type {any} */ each) => !named || keyOf(kind, each) === key,
    );
    if (!item) {
        throw new Refusal(404, `There is no such ${kind}, or this login may not see it.`);
    }
    return { ...item, now_ms: list.now_ms };
}

/**
 * A destination as the API's parameters spell it.
 * @param {string} kind
 * @param {{name: string, temporary: boolean}} item
 */
export function keyOf(kind, { name, temporary }) {
    return temporary ? `temp-${kind}://${name}` : name;
}
