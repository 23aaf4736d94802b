// Logs in, opens the view that the address names, and keeps it current.

import { addressOf, currentAddress } from "./address.js";
import { get, login, Refusal } from "./api.js";
import { connectionsView, connectionView } from "./connections.js";
import { closeDialog, reasonFor } from "./dialog.js";
import { element, part, show } from "./dom.js";
import { compact, moment, visible } from "./format.js";
import { linksView } from "./links.js";
import { messageView } from "./message.js";
import { brokerMeter, overviewView } from "./overview.js";
import { queuesView, queueView } from "./queues.js";
import { scheduledView } from "./scheduled.js";
import { sendView } from "./send.js";
import { subscribersView, subscriberView } from "./subscribers.js";
import { topicsView, topicView } from "./topics.js";
import { emptyState, link, quoted, view } from "./widgets.js";

/** @typedef {import("./types.js").Overview} Overview */

const VIEWS = new Map(
    Object.entries({
        "": overviewView,
        queues: queuesView,
        queue: queueView,
        topics: topicsView,
        topic: topicView,
        subscribers: subscribersView,
        subscriber: subscriberView,
        connections: connectionsView,
        connection: connectionView,
        scheduled: scheduledView,
        links: linksView,
        send: sendView,
        message: messageView,
    }),
);
// Where the overview has a count of the same name, the section shows it.
const SECTIONS = Object.entries({
    "": "Overview",
    queues: "Queues",
    topics: "Topics",
    subscribers: "Subscribers",
    connections: "Connections",
    scheduled: "Scheduled",
    links: "Network",
    send: "Send",
}).map(([name, label]) => {
    const tally = element("small");
    const anchor = element("a", { href: addressOf(name), "aria-label": label }, label, tally);
    return { name, tally, anchor };
});
/** @type {Record<string, string>} */
const PROBLEMS = {
    disk_full:
        "The disk is full. Persistent messages are refused until consumers or a purge make room.",
    memory_full:
        "Memory is short. Senders to long backlogs wait until consumers or a purge make room.",
};
// A broker that is slow to answer is asked less often.
const REST_MS = { least: 1000, most: 5000, perBusyMs: 5 };

const loginForm = /** @type {HTMLFormElement} */ (part("login"));
/** @type {import("./types.js").View} */
let current;
/** @type {Overview | undefined} */
let lastSeen;
let paused = false;
let fetching = false;
let wantedAgain = false;
let timer = 0;

function unknownView() {
    return view(
        { section: "unknown", title: "No such page" },
        {
            node: element(
                "div",
                { class: "card" },
                emptyState(
                    "The console has nothing at this address",
                    link("Go to the overview", addressOf("")),
                ),
            ),
            refresh() {},
        },
    );
}

function openView() {
    closeDialog();
    current = (VIEWS.get(currentAddress().view) ?? unknownView)();
    part("view").replaceChildren(current.node);
    for (const { name, anchor } of SECTIONS) {
        anchor.ariaCurrent = name === current.section ? "page" : null;
    }
    poll();
}

/** @param {string} label @param {string} tone @param {string[]} alerts */
function showStatus(label, tone, alerts) {
    show(part("status"), element("span", { class: `dot ${tone}` }), label);
    show(part("alerts"), ...alerts.map((text) => element("p", { class: "notice bad" }, text)));
    part("view").classList.toggle("stale", tone === "bad");
    part("console").hidden = false;
    loginForm.hidden = true;
}

/** @param {Overview} overview */
function showBroker(overview) {
    if (overview.started_ms !== lastSeen?.started_ms) {
        brokerMeter.samples = [];
    }
    lastSeen = overview;
    brokerMeter.record(overview.now_ms, overview);
    showStatus(
        paused ? "Paused" : "Live",
        paused ? "warn" : "good",
        overview.problems.map((problem) => PROBLEMS[problem] ?? problem),
    );
    show(part("broker-name"), quoted(overview.name));
    show(part("user"), quoted(overview.user ?? "Logged in"));
    for (const { name, tally } of SECTIONS) {
        const number = overview[/** @type {keyof Overview} */ (name)];
        show(tally, typeof number === "number" && number > 0 && compact(number));
    }
}

/** @param {string} reason */
function askForLogin(reason) {
    login.forget();
    closeDialog();
    part("console").hidden = true;
    loginForm.hidden = false;
    show(part("login-refusal"), reason);
    loginForm.querySelector("input")?.focus();
}

async function fetchAndShow() {
    try {
        const overview = await get("overview");
        showBroker(overview);
        await current.refresh(overview);
        document.title = visible(`${current.title} · ${overview.name} · mqlab`);
    } catch (error) {
        if (error instanceof Refusal && error.status === 401) {
            return askForLogin("The broker did not accept this user name and password.");
        }
        const age = lastSeen ? ` What you see is from ${moment(lastSeen.now_ms)}.` : "";
        showStatus("Offline", "bad", [
            `${reasonFor(error)}${age}${paused ? "" : " Trying again…"}`,
        ]);
    }
}

/** One round at a time, so that a late answer never replaces a newer one. */
async function poll() {
    clearTimeout(timer);
    wantedAgain = fetching;
    if (fetching || !login.exists()) {
        return;
    }
    fetching = true;
    const began = performance.now();
    try {
        await fetchAndShow();
    } finally {
        fetching = false;
        const restMs = Math.max(
            REST_MS.least,
            Math.min(REST_MS.most, REST_MS.perBusyMs * (performance.now() - began)),
        );
        if (wantedAgain || !(paused || document.hidden)) {
            timer = setTimeout(poll, wantedAgain ? 0 : restMs);
        }
    }
}

loginForm.addEventListener("submit", (event) => {
    event.preventDefault();
    const form = new FormData(loginForm);
    login.keep(String(form.get("user")).trim(), String(form.get("password")));
    loginForm.reset();
    openView();
});
part("logout").addEventListener("click", () => {
    login.forget();
    location.reload();
});
part("pause").addEventListener("click", () => {
    paused = !paused;
    part("pause").textContent = paused ? "Resume" : "Pause";
    poll();
});
addEventListener("hashchange", () => {
    openView();
    part("view").focus({ preventScroll: true });
    scrollTo(0, 0);
});
addEventListener("refresh", poll);
document.addEventListener("visibilitychange", () => paused || document.hidden || poll());

part("sections").append(...SECTIONS.map(({ anchor }) => anchor));
if (login.exists()) {
    openView();
} else {
    askForLogin("");
}
