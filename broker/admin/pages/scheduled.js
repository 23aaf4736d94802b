// The messages that wait for their time.

import { addressOf } from "./address.js";
import { browser } from "./browse.js";
import { emptyState, link, view } from "./widgets.js";

export function scheduledView() {
    const empty = emptyState(
        "Nothing is scheduled",
        link("Send a message", addressOf("send")),
        " with a delay, a period or a cron entry, and it waits here.",
    );
    return view(
        {
            section: "scheduled",
            title: "Scheduled",
            about: "These messages reach their destination when they are due.",
        },
        browser({ scheduled: "true" }, empty, () => ({ mayAct: true })),
    );
}
