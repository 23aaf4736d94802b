// Asks before an action, and tells how it went.

import { refresh } from "./address.js";
import { Refusal, Silence } from "./api.js";
import { button, element, part, show } from "./dom.js";
import { visible } from "./format.js";

/** News that fades by itself. @param {string} text @param {"good" | "bad"} tone */
export function toast(text, tone = "good") {
    part("toast").replaceChildren(element("p", { class: tone }, visible(text)));
}

/**
 * What to tell the user of a failed request. Any other error is a bug, and goes on.
 * @param {unknown} error
 */
export function reasonFor(error) {
    if (error instanceof Refusal || error instanceof Silence) {
        return visible(error.message);
    }
    throw error;
}

/**
 * @param {string} label @param {boolean} allowed by the user's rights
 * @param {() => unknown} action @param {string} style
 */
export function actionButton(label, allowed, action, style = "") {
    const title = allowed ? undefined : "This login has no right to that";
    return button(
        label,
        async () => {
            try {
                await action();
            } catch (error) {
                toast(reasonFor(error), "bad");
            }
        },
        { class: style, disabled: !allowed, title },
    );
}

/**
 * Runs `act` if the user agrees. A refusal is shown in the dialog, which stays open.
 * @param {object} question
 * @param {string} question.title @param {import("./dom.js").Child[]} question.text
 * @param {string} question.verb on the button that agrees
 * @param {boolean} [question.destructive] @param {HTMLElement} [question.field]
 * @param {() => Promise<string>} act gives the news of what it did
 */
export function ask({ title, text, verb, destructive, field }, act) {
    if (document.querySelector("dialog[open]")) {
        return; // the second click of a double one
    }
    const refusal = element("p", { class: "notice bad", role: "alert" });
    const cancel = button("Cancel", () => dialog.close(), { autofocus: !field });
    const agree = element("button", { class: destructive ? "primary danger" : "primary" }, verb);
    const form = element(
        "form",
        { class: "stack" },
        element("h2", { id: "question" }, title),
        element("p", { id: "consequence" }, ...text),
        field,
        refusal,
        element("div", { class: "actions" }, cancel, agree),
    );
    const dialog = element(
        "dialog",
        { "aria-labelledby": "question", "aria-describedby": "consequence" },
        form,
    );

    /** @param {boolean} busy */
    function setBusy(busy) {
        agree.disabled = cancel.disabled = busy;
        agree.textContent = busy ? "Working…" : verb;
    }

    form.addEventListener("submit", async (event) => {
        event.preventDefault();
        setBusy(true);
        try {
            toast(await act());
            dialog.close();
        } catch (error) {
            if (dialog.open) {
                show(refusal, reasonFor(error));
            } else {
                toast(reasonFor(error), "bad");
            }
        }
        setBusy(false);
        refresh();
    });
    dialog.addEventListener("cancel", (event) => agree.disabled && event.preventDefault());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    dialog.showModal();
}

export function closeDialog() {
    document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
}
