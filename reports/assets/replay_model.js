// The run that reports/replay.c wrote, and where everything is at any step of it.
// Times are nanoseconds on the scenario's clock. Item 0 of parties, spots and places is none.

/**
 * @typedef {{role: string, party: number, spot: number}} Place
 * @typedef {{name: string, count: number, traits: string[], immediate: boolean}} Party
 *     One client, or several that are folded together; a *spot* is the same for destinations.
 * @typedef {{name: string, row: number, party: number, traits: string[], story: string[]}} Message
 * @typedef {{kind: string, victim: string, remark: string, at: number, until: number | null,
 *     parties: number[], brokers: number[]}} Fault
 * @typedef {{name: string, happened: string, at: number, message: number}} Check
 * @typedef {{anchor: number, from: number | null, until: number | null, counts: number[][],
 *     moves: number[][]}} Cut
 * @typedef {{offersWhy: boolean, end: number, kinds: string[], nuances: string[], places: Place[],
 *     messages: Message[], clients: [string, number][], destinations: [string, number][],
 *     parties: Party[], spots: {name: string, count: number}[], faults: Fault[], checks: Check[],
 *     brokers: {name: string, primary: number}[],
 *     links: {from: number, to: number, duplex: boolean}[], windows: Cut[], lives: number[][]}} Run
 *
 * @typedef {{time: number, kind: string, nuance: string, message: Message | null, token: string,
 *     client: {name: string, party: number}, destination: {name: string, spot: number},
 *     from: Place, to: Place, count: number}} Move
 * @typedef {{time: number, moves: Move[], fault?: Fault, heals?: boolean, check?: Check,
 *     opening?: string}} Beat What one step of the replay shows.
 * @typedef {{key: string, message: Message, place: Place, isRepeat: boolean}} Token
 * @typedef {{counts: Map<Place, number>, tokens: Map<string, Token>, faults: Set<Fault>}} State
 */

/** @param {Move} move */
function isPresence(move) {
    return ["connect", "subscribe", "leave", "disconnect"].includes(move.kind);
}

/**
 * Whether several parties come or go together.
 * @param {Move[]} moves
 */
function isShared(moves) {
    return isPresence(moves[0]) && moves.some((move) => move.client.party !== moves[0].client.party);
}

/**
 * @param {Run} run
 * @param {number[][]} rows
 * @returns {Move[]}
 */
function readMoves(run, rows) {
    return rows.map(([time, kind, nuance, message, token, client, destination, from, to, count]) => ({
        time,
        count,
        kind: run.kinds[kind],
        nuance: run.nuances[nuance],
        message: message ? run.messages[message] : null,
        token: `${message}.${token}`,
        client: { name: run.clients[client][0], party: run.clients[client][1] },
        destination: { name: run.destinations[destination][0], spot: run.destinations[destination][1] },
        from: run.places[from],
        to: run.places[to],
    }));
}

/**
 * Whether a move is best told in one breath with the beat before it.
 * @param {Beat} beat
 * @param {Move} move
 */
function joins(beat, move) {
    const [first] = beat.moves;
    if (!first || isPresence(first) !== isPresence(move)) {
        return false;
    }
    if (isPresence(move)) {
        return move.time - first.time < 10e6
            && (first.to.role === "nowhere") === (move.to.role === "nowhere");
    }
    const isSame = (/** @type {Move} */ other) => other.message === move.message;
    // A burst of confirms is spread over the nanoseconds that their bytes take.
    return move.time - beat.time <= (move.kind === "confirm" ? 1000 : 0) && (
        (move.kind === first.kind && move.nuance === first.nuance && move.kind !== "receive"
            && (move.client.name === first.client.name || INFERRED.includes(move.kind)))
        || (move.kind === "copy" && beat.moves.some(isSame))
        || (first.kind === "receive" && ["hand", "take"].includes(move.kind)
            && first.token === move.token));
}

/**
 * Whether a beat rests on inference alone.
 * @param {Beat} beat
 */
function isInferred(beat) {
    return !beat.opening && INFERRED.includes(beat.moves[0]?.kind);
}

/** A window of the run, or all of it, as beats. */
class Scene {
    /**
     * @param {Run} run
     * @param {Cut} cut
     * @param {Move[]} lives
     */
    constructor(run, cut, lives) {
        this.run = run;
        this.cut = cut;
        this.moves = readMoves(run, cut.moves);
        this.messages = new Set(this.moves.flatMap((move) => move.message ?? []));
        this.earlier = lives.filter((move) => cut.from !== null && move.time < cut.from
            && move.message && this.messages.has(move.message));
        /** @type {Beat[]} */
        this.beats = [];
        this.#arrange();
    }

    /** @param {number} time */
    covers(time) {
        return (this.cut.from ?? -Infinity) <= time && time <= (this.cut.until ?? Infinity);
    }

    #arrange() {
        /** @type {Beat[]} */
        const marks = [
            ...this.run.faults.flatMap((fault) => [
                { time: fault.at, moves: [], fault },
                ...(fault.until === null || fault.until === fault.at || fault.until > this.run.end
                    ? [] : [{ time: fault.until, moves: [], fault, heals: true }])]),
            ...this.run.checks.map((check) => ({ time: check.at, moves: [], check })),
        ].filter((mark) => this.covers(mark.time));
        // A fault comes before what it causes, and a verdict after its evidence.
        marks.sort((a, b) => a.time - b.time || Number(!!a.check) - Number(!!b.check));
        /** @type {Beat} */
        const opening = {
            time: 0,
            moves: [],
            opening: this.cut.from === null ? "Nothing has been sent yet. Press Play, or step through."
                : "The window opens here. The counts include all that came before.",
        };
        this.beats.push(opening);
        for (const move of this.moves) {
            while (marks.length && (marks[0].check ? marks[0].time < move.time
                : marks[0].time <= move.time)) {
                this.beats.push(...marks.splice(0, 1));
            }
            const last = this.beats[this.beats.length - 1];
            if (last === opening ? this.cut.from === null && isPresence(move) && move.time <= 0
                : joins(last, move)) {
                last.moves.push(move);
                last.time = move.time;
            } else {
                this.beats.push({ time: move.time, moves: [move] });
            }
        }
        this.beats.push(...marks);
        opening.time = this.cut.from ?? Math.min(0, this.beats[1]?.time ?? 0);
    }

    /**
     * @param {number} position of the last beat that has happened
     * @returns {State}
     */
    stateAt(position) {
        const counts = new Map(this.cut.counts.map(([place, count]) => [this.run.places[place], count]));
        const faults = new Set(this.run.faults.filter((fault) => fault.at < (this.cut.from ?? -Infinity)
            && (fault.until ?? Infinity) >= (this.cut.from ?? 0)));
        /** @type {Map<string, Token>} */
        const tokens = new Map();
        const carry = (/** @type {Move} */ move, /** @type {Place} */ place) => {
            if (move.message && move.from !== move.to) {
                const isRepeat = tokens.get(move.token)?.isRepeat
                    || (move.kind === "receive" && move.nuance !== "" && place === move.to);
                tokens.delete(move.token); // the map keeps the order of arrival
                tokens.set(move.token, { key: move.token, message: move.message, place, isRepeat });
            }
        };
        this.earlier.forEach((move) => carry(move, move.to));
        this.moves.forEach((move) => tokens.has(move.token) || carry(move, move.from));
        this.beats.slice(0, position + 1).forEach((beat, at) => {
            if (beat.fault && beat.heals) {
                faults.delete(beat.fault);
            } else if (beat.fault && (beat.fault.until !== beat.fault.at || at === position)) {
                faults.add(beat.fault);
            }
            for (const move of beat.moves) {
                counts.set(move.from, (counts.get(move.from) ?? 0) - move.count);
                counts.set(move.to, (counts.get(move.to) ?? 0) + move.count);
                carry(move, move.to);
            }
        });
        return { counts, tokens, faults };
    }
}

/**
 * A colour for each party that sends, which its messages wear.
 * @param {Run} run
 * @param {number} party
 */
function colourOf(run, party) {
    const senders = new Set(run.places.filter((place) => place.role === "source")
        .map((place) => place.party).sort((a, b) => a - b));
    return `r-colour-${Math.max([...senders].indexOf(party), 0) % 8}`;
}
