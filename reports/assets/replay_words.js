// Moves and faults in words. What no client saw is worded as an inference.

const INFERRED = ["store", "copy", "release", "return", "bury", "expire", "drop", "lose", "miss"];
const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });

/** @param {number} count */
function showCount(count) {
    return count.toLocaleString("en-US");
}

/** @param {number} ns */
function showTime(ns) {
    return `${(ns / 1e9).toFixed(6)} s`;
}

/** @param {number} ns */
function showSpan(ns) {
    const [size, unit] = ns < 1e6 ? [1e3, "µs"] : ns < 1e9 ? [1e6, "ms"] : [1e9, "s"];
    return `${showCount(Number((ns / size).toPrecision(3)))} ${unit}`;
}

/**
 * "a and b", or how many if they are many.
 * @param {string[]} names
 * @param {string} plural
 */
function showNames(names, plural, most = 3) {
    const distinct = [...new Set(names)].sort(NATURAL_ORDER.compare);
    return distinct.length > most ? `${showCount(distinct.length)} ${plural}`
        : new Intl.ListFormat("en-GB").format(distinct);
}

/** @param {Move[]} moves all of one kind */
function showMessages(moves, most = 3) {
    if (moves.every((move) => move.message)) {
        return showNames(moves.map((move) => move.message?.name ?? ""), "messages", most);
    }
    const count = moves.reduce((sum, move) => sum + move.count, 0);
    return count === 1 ? "a message" : `${showCount(count)} messages`;
}

/**
 * @param {Move[]} moves all of one kind
 * @returns {[string, string]} a sentence, and a word or two for the sequence diagram
 */
function tellMoves(moves) {
    const { kind, nuance } = moves[0];
    const what = showMessages(moves);
    const who = moves.some((move) => !move.client.name) ? "several clients"
        : showNames(moves.map((move) => move.client.name), "clients");
    const where = showNames(moves.map((move) => move.destination.name || "several destinations"),
        "destinations");
    const isOne = moves.every((move) => move.message && move.message === moves[0].message)
        || what === "a message";
    const [it, was] = isOne ? ["it", "was"] : ["them", "were"];
    const unseen = `${what} ${was} never seen again`;
    /** @type {Record<string, [string, string]>} */
    const words = {
        "connect": [`${who} connected`, "connects"],
        "subscribe": [`${who} subscribed to ${where}`, "subscribe"],
        "leave": [`${who} stopped receiving from ${where}`, "leaves"],
        "disconnect": [`${who} ${who === moves[0].client.name ? "was" : "were"} no longer connected`, "disconnected"],
        "send": [`${who} sent ${what} to ${where}`, "send"],
        "send transaction": [`${who} sent ${what} to ${where}, in a transaction`, "send"],
        "resend": [`${who} sent ${what} again`, "resend"],
        "confirm": [`the broker confirmed ${what} to ${who}`, "confirm"],
        "confirm transaction": [`${who} learned that ${what} ${was} committed`, "committed"],
        "refuse": [`the broker refused ${what}`, "refuse"],
        "refuse transaction": [`the sending of ${what} was rolled back`, "rolled back"],
        "doubt": [`${who} lost its connection with ${what} unconfirmed`, "in doubt:"],
        "receive": [`${who} received ${what} from ${where}`, "deliver"],
        "receive redelivered": [`${who} received ${what}, marked as redelivered`, "redeliver"],
        "receive replayed": [`${who} got ${what} again from its own client library`, "retry"],
        "receive unmarked": [`${who} received ${what}, delivered before but not marked so`, "again"],
        "hand": [`${who} began work on ${what}`, "work on"],
        "take": [`${who} began work on ${what}, with no ack to give`, "work on"],
        "ack": [`${who} acknowledged ${what}`, "ack"],
        "ack transaction": [`${who} learned that its ack of ${what} was committed`, "commit ack"],
        "ack unanswered": [`${who} acknowledged ${what}, but never got an answer`, "ack?"],
        "ack in_doubt": [`${who} tried to commit its ack of ${what}, and never learned the outcome`,
            "commit ack?"],
        "reject": [`${who} rejected ${what}`, "reject"],
        "reject transaction": [`the work of ${who} on ${what} was rolled back`, "roll back"],
        "find": [`the final sweep found ${what} still in ${where}`, "left over:"],
        "store": [`${what} must have reached ${where} by about now`, "arrived:"],
        "copy": [`a copy is kept ${moves.every((move) => move.to.party) ? `for ${who}` : `in ${where}`}`,
            "copy"],
        "release": [`the broker released ${what} after delaying ${it}`, "released:"],
        "return": [moves[0].to.role === "nowhere"
            ? `${who} could no longer acknowledge ${what}, delivered again in the meantime`
            : `${what} went back to ${where}, never acknowledged by ${who}`, "return"],
        "return unanswered": [`${what} ${was} still in ${where}: the ack of ${who} cannot have taken effect`,
            "ack lost:"],
        "bury": [`${what} turned up later in ${where}`, "move"],
        "bury rejected": [`${what} went to ${where}, having been rejected`, "dead letter"],
        "bury expired": [`${what} expired, and turned up later in ${where}`, "dead letter"],
        "expire": [`${what} expired, and ${was} never seen again`, "expired:"],
        "drop": [`${what} went with a subscription or a queue that had ended`, "dropped:"],
        "drop rejected": [`${unseen} after being rejected`, "dropped:"],
        "lose": [`${unseen}, and when the broker let go of ${it} is not known`, "lost:"],
        "lose outage": [`${unseen}: presumably this outage took ${it}`, "lost:"],
        "lose prefetch": [`${what} never got from the prefetch of ${who} to its application, and `
            + `the broker had already forgotten ${it}`, "lost:"],
        "miss": [`${what} ${was} never confirmed, and nobody ever saw ${it}`, "never seen:"],
        "miss unswept": [`${unseen}, and may still be in ${where}`, "unknown:"],
    };
    const [sentence, word] = words[`${kind} ${nuance}`] ?? words[kind];
    return [sentence, !isPresence(moves[0]) ? `${word} ${showMessages(moves, 1)}`
        : isShared(moves) ? sentence : word];
}

/** @param {Fault} fault */
function nameFault(fault) {
    /** @type {Record<string, string>} */
    const nouns = { isolate: "isolation", disconnect: "disconnection", slow: "slowdown",
        skew: "clock skew", disk_full: "full disk" };
    return nouns[fault.kind] ?? fault.kind.replaceAll("_", " ");
}

/**
 * @param {Beat} beat
 * @returns {[string, string]} as tellMoves does
 */
function tellBeat(beat) {
    if (beat.check) {
        return [`The ${beat.check.name} check fails: ${beat.check.happened}`,
            `${beat.check.name} fails`];
    }
    if (beat.fault) {
        const { at, until, remark, victim } = beat.fault;
        const title = `${nameFault(beat.fault)} of ${victim}`;
        const length = until === null || until === at ? "" : `, for ${showSpan(until - at)}`;
        return beat.heals ? [`The ${title} is over.`, `${title} is over`]
            : [`Fault: ${title}${length}${remark ? ` (${remark})` : ""}.`, title];
    }
    if (beat.opening) {
        return [beat.opening, "start"];
    }
    const kinds = [...new Set(beat.moves.map((move) => move.kind))];
    const implied = { connect: "subscribe", leave: "disconnect" };
    const told = kinds
        .filter((kind) => !Object.entries(implied).some(([minor, major]) => kind === minor
            && kinds.includes(major)))
        .map((kind) => tellMoves(beat.moves.filter((move) => move.kind === kind)));
    const text = kinds[0] === "receive" && told.length === 2
        ? `${told[0][0]}, and began work${kinds[1] === "take" ? ", with no ack to give" : ""}.`
        : `${told.map(([sentence]) => sentence).join("; ")}.`;
    // Names keep their case.
    return [text.replace(/^(the|a|several) /, (word) => word[0].toUpperCase() + word.slice(1)), told[0][1]];
}

/** @param {string} word */
function quoteForShell(word) {
    return /^[\w%+,./:=@-][\w%+,./:=@#-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
