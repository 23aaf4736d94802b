// The beats around the present one, as arrows between the lifelines of clients and destinations.

const SEQUENCE_ROWS = 10;
const LIFELINE_WIDTH = 68;
const TO_BROKER = ["send", "resend", "ack", "reject", "return", "subscribe"];
const MISHAPS = ["refuse", "reject", "doubt", "bury", "expire", "drop", "miss", "return"];

/**
 * Where a beat's arrow starts and ends; the same twice for what happens in one place.
 * @param {Beat} beat
 * @returns {string[]} "party 3" or "spot 1"; none for what concerns everybody
 */
function endsOf(beat) {
    const move = beat.moves.find((each) => each.kind === "subscribe") ?? beat.moves[0];
    if (!move || beat.opening || isShared(beat.moves)) {
        return [];
    }
    const own = [move.from, move.to].find((place) => place.party)?.party ?? 0;
    const party = `party ${move.client.party || own}`;
    const spot = `spot ${move.destination.spot || move.from.spot || move.to.spot}`;
    const ends = TO_BROKER.includes(move.kind) ? [party, spot]
        : move.nuance === "replayed" || move.nuance === "prefetch" || isPresence(move) ? [party, party]
        : ["confirm", "refuse", "receive"].includes(move.kind) ? [spot, party]
        : ["hand", "take", "doubt"].includes(move.kind) ? [party, party]
        : move.kind === "bury" && move.from.spot ? [`spot ${move.from.spot}`, spot] : [spot, spot];
    return ends.some((end) => end.endsWith(" 0")) ? [] : ends;
}

/** @param {Beat} beat */
function toneOf(beat) {
    const { kind, nuance } = beat.moves[0] ?? {};
    return beat.check || kind === "lose" ? "r-bad"
        : beat.fault || MISHAPS.includes(kind) || (kind === "receive" && nuance) ? "r-odd" : "";
}

class Sequence {
    /**
     * @param {Run} run
     * @param {(position: number) => void} choose
     */
    constructor(run, choose) {
        this.run = run;
        this.first = 0;
        this.width = 0;
        this.heads = make("div", "r-lifelines");
        this.heads.ariaHidden = "true";
        // The rows are reused, so that one which has the focus keeps it.
        this.rows = Array.from({ length: SEQUENCE_ROWS }, (_, at) =>
            makeButton("", "", () => choose(this.first + at)));
        this.element = make("div", "r-sequence", make("h3", "", "Sequence"),
            make("div", "r-diagram", this.heads, ...this.rows));
    }

    /**
     * Those that only send, then destinations, then the rest.
     * @param {Beat[]} beats
     */
    #lifelinesOf(beats) {
        const rank = (/** @type {string} */ end) => {
            const [kind, number] = end.split(" ");
            const has = (/** @type {string} */ role, /** @type {"party" | "spot"} */ key) =>
                this.run.places.some((place) => place.role === role && place[key] === Number(number));
            const group = kind === "spot" ? (has("source", "spot") ? 1 : 2)
                : has("subscribed", "party") ? 3 : 0;
            return 100 * group + Number(number);
        };
        return [...new Set(beats.flatMap(endsOf))].sort((a, b) => rank(a) - rank(b));
    }

    /** @type {(beat: Beat, share: (end: string) => number) => HTMLElement} */
    #makeLane(beat, share) {
        const label = make("span", "r-word", tellBeat(beat)[1]);
        const [from, to] = endsOf(beat).map(share);
        if (from === undefined) {
            return make("span", "r-lane r-band", label);
        }
        const [left, right] = [Math.min(from, to), Math.max(from, to)];
        const arrow = make("i", from === to ? "r-dot" : from < to ? "r-right" : "r-left");
        arrow.style.left = percent(left);
        arrow.style.right = percent(1 - right);
        if ((right - left) * this.width > 130) {
            label.style.left = percent(left);
            label.style.right = percent(1 - right);
            label.style.textAlign = "center";
        } else if (left + right <= 1) {
            label.style.left = percent(left);
            label.style.maxWidth = percent(1 - left);
        } else {
            label.style.right = percent(1 - right);
            label.style.maxWidth = percent(right);
        }
        return make("span", from === to ? "r-lane r-alone" : "r-lane", arrow, label);
    }

    /** @type {(scene: Scene, position: number, followed: Message | null) => void} */
    show(scene, position, followed) {
        this.first = Math.max(Math.min(position - 6, scene.beats.length - SEQUENCE_ROWS), 0);
        const beats = scene.beats.slice(this.first, this.first + SEQUENCE_ROWS);
        const all = this.#lifelinesOf(scene.beats);
        this.width = this.heads.clientWidth;
        const lines = all.length * LIFELINE_WIDTH <= this.width ? all : this.#lifelinesOf(beats);
        this.heads.replaceChildren(...lines.map((end) => {
            const [kind, number] = end.split(" ");
            const { name } = (kind === "spot" ? this.run.spots : this.run.parties)[Number(number)];
            const head = makeName(name);
            head.textContent = kind === "spot" && lines.length > 4
                ? name.replace(/^(queue|topic)\//, "").replace(/^the reply queue of /, "reply: ") : name;
            return make("span", `r-of-${kind}`, head);
        }));
        this.heads.classList.toggle("r-crowded", lines.length > 2 && [...this.heads.children]
            .some((head) => 7 * (head.textContent ?? "").length + 12 > this.width / lines.length));
        this.rows.forEach((row, at) => {
            const beat = beats[at];
            row.hidden = !beat;
            if (beat) {
                row.className = `r-row ${toneOf(beat)}`;
                row.classList.toggle("r-future", this.first + at > position);
                row.classList.toggle("r-inferred", isInferred(beat));
                row.classList.toggle("r-followed",
                    beat.moves.some((move) => followed && move.message === followed));
                row.ariaCurrent = this.first + at === position ? "step" : null;
                row.ariaLabel = row.title = `${showTime(beat.time)}: ${tellBeat(beat)[0]}`;
                row.replaceChildren(make("span", "r-time", showTime(beat.time)),
                    this.#makeLane(beat, (end) => (lines.indexOf(end) + 0.5) / lines.length));
            }
        });
    }
}
