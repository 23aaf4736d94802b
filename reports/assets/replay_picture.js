// Senders, brokers with their destinations, and receivers, with each message in the tray where it is.

/** @type {Record<string, string>} */
const BINS = {
    refused: "refused or rolled back", expired: "expired", dropped: "dropped", lost: "lost",
    unseen: "unconfirmed, never seen",
};
const FRONT_FIRST = ["waiting", "delayed", "held", "working", "sending"];

/**
 * @typedef {{element: HTMLElement, count: HTMLElement, chips: HTMLElement}} Tray
 * @typedef {{party: number, element: HTMLElement, status: HTMLElement, sent?: HTMLElement}} Card
 */

/**
 * Its number; after that of its sender, where several share a colour.
 * @type {(run: Run, message: Message) => string}
 */
function chipText(run, { name, party }) {
    const both = run.parties[party].count > 1 ? name.match(/\.(\d{1,6})#(\d+)$/) : null;
    return both && both[0].length <= 9 ? `${both[1]}·${both[2]}`
        : name.match(/\d{1,7}$/)?.[0] ?? [...name].slice(-4).join("");
}

class Picture {
    /** @type {Map<Place, Tray>} */ trays = new Map();
    /** @type {Card[]} */ cards = [];
    /** @type {Map<number, HTMLElement>} */ spots = new Map();
    /** @type {Map<string, HTMLElement>} */ chips = new Map();
    /** @type {{place: Place, ends: HTMLElement[], path: SVGElement}[]} */ wires = [];

    /**
     * @param {Run} run
     * @param {(message: Message) => void} follow
     */
    constructor(run, follow) {
        this.run = run;
        this.follow = follow;
        this.brokers = run.brokers.map((_, at) => this.#makeBroker(at));
        const used = (/** @type {string[]} */ roles, /** @type {"party" | "spot"} */ key) =>
            [...new Set(run.places.filter((place) => roles.includes(place.role))
                .map((place) => place[key]))].sort((a, b) => a - b);
        // Dead letters come last, and clients in the order of their destinations, so few wires cross.
        const order = [...new Set([...used(["source"], "spot"), ...used(["subscribed"], "spot"),
            ...used(["waiting"], "spot")])];
        const facing = (/** @type {string} */ role) => {
            const rank = (/** @type {number} */ party) =>
                order.findIndex((spot) => this.#find(role, party, spot));
            return (/** @type {number} */ a, /** @type {number} */ b) => rank(a) - rank(b);
        };
        const spots = order.map((spot) => this.#makeSpot(spot));
        const bins = Object.keys(BINS).filter((role) => this.#find(role, 0, 0))
            .map((role) => this.#makeTray(role, 0, 0, BINS[role]));
        const senders = used(["source"], "party").sort(facing("source"))
            .map((party) => this.#makeSender(party));
        const receivers = used(["subscribed", "held"], "party").sort(facing("subscribed"))
            .map((party) => this.#makeReceiver(party));
        this.middle = make("div", "r-middle",
            make("div", "r-brokers", ...this.brokers.map((broker) => broker.element)), ...spots,
            make("div", "r-bins", ...bins));
        this.#addWires();
        this.element = make("div", "r-picture",
            makeShape("svg", { class: "r-wires", "aria-hidden": "true" },
                ...this.wires.map((wire) => wire.path)),
            make("div", "r-senders", make("h3", "", "Senders"), ...senders),
            make("div", "r-centre", make("h3", "", run.brokers.length > 1 ? "Brokers" : "Broker"),
                this.middle),
            make("div", "r-receivers", make("h3", "", "Receivers"), ...receivers));
        const longest = Math.max(2, ...run.messages.slice(1).map((each) => chipText(run, each).length));
        this.chipWidth = 8 + 7.5 * longest;
        this.element.style.setProperty("--chip", `${this.chipWidth}px`);
    }

    /** @type {(role: string, party: number, spot: number) => Place | undefined} */
    #find(role, party, spot) {
        return this.run.places.find((place) => place.role === role && place.party === party
            && place.spot === spot);
    }

    /** @type {(role: string, party: number, spot: number, label: string) => HTMLElement} */
    #makeTray(role, party, spot, label) {
        const count = make("b", "", "0");
        const chips = make("div", "r-chips");
        const element = make("div", `r-tray r-${role}`,
            make("div", "r-label", make("span", "", label), " ", count), chips);
        this.trays.set(this.#find(role, party, spot) ?? { role, party, spot }, { element, count, chips });
        return element;
    }

    /** @param {number} at */
    #makeBroker(at) {
        const { brokers, links } = this.run;
        const ties = links.filter((link) => link.from === at || (link.duplex && link.to === at))
            .map((link) => `${link.duplex ? "⇄" : "→"} ${brokers[link.from + link.to - at].name}`);
        if (brokers[at].primary !== at) {
            ties.unshift(`store of ${brokers[brokers[at].primary].name}`);
        }
        const status = make("span", "r-status");
        const element = make("div", "r-broker",
            make("div", "r-head", makeName(brokers[at].name), status),
            ...(ties.length > 3 ? [`${ties.length} links`] : ties)
                .map((tie) => make("div", "r-traits", tie)));
        element.title = ties.join("\n");
        return { element, status };
    }

    /** @param {number} spot */
    #makeSpot(spot) {
        const { name, count } = this.run.spots[spot];
        const places = this.run.places.filter((place) => place.spot === spot);
        const has = (/** @type {string} */ role) => places.some((place) => place.role === role);
        const parties = places.filter((place) => place.role === "waiting").map((place) => place.party);
        const element = make("div", "r-card r-spot",
            make("div", "r-head", makeName(count > 1 ? `${name} ×${showCount(count)}` : name)),
            ...["delayed", "published"].filter(has).map((role) => this.#makeTray(role, 0, spot, role)),
            ...parties.sort((a, b) => a - b).map((party) => this.#makeTray("waiting", party, spot,
                party ? `waiting for ${this.run.parties[party].name}` : "waiting")));
        this.spots.set(spot, element);
        return element;
    }

    /** @type {(party: number, className: string) => Card} */
    #makeCard(party, className) {
        const { name, count } = this.run.parties[party];
        const status = make("span", "r-status");
        const element = make("div", `r-card ${className}`, make("div", "r-head",
            makeName(count > 1 ? `${name} ×${showCount(count)}` : name), status));
        this.cards.push({ party, element, status });
        return this.cards[this.cards.length - 1];
    }

    /** @param {number} party */
    #makeSender(party) {
        const card = this.#makeCard(party, `r-sender ${colourOf(this.run, party)}`);
        const tray = this.#makeTray("sending", party, 0, "under way");
        card.sent = make("b", "");
        tray.firstElementChild?.append(make("span", "r-sent", "sent ", card.sent));
        card.element.append(tray);
        return card.element;
    }

    /** @param {number} party */
    #makeReceiver(party) {
        const { traits, immediate } = this.run.parties[party];
        const card = this.#makeCard(party, "r-receiver");
        const note = make("span", "r-traits", traits.join(" · "));
        note.title = traits.join("\n");
        card.status.before(note);
        card.element.append(make("div", "r-trays", this.#makeTray("held", party, 0, "prefetched"),
            immediate && !this.#find("working", party, 0) ? ""
                : this.#makeTray("working", party, 0, "working"),
            this.#makeTray("done", party, 0, immediate ? "taken" : "acked")));
        return card.element;
    }

    #addWires() {
        for (const place of this.run.places) {
            const side = place.role === "source" ? "r-sender" : "r-receiver";
            const card = this.cards.find((each) => each.party === place.party
                && each.element.classList.contains(side));
            const spot = this.trays.get(this.#find("waiting", place.party, place.spot) ?? place)?.element;
            const whole = this.spots.get(place.spot);
            if (card && whole && ["source", "subscribed"].includes(place.role)) {
                const ends = place.role === "source" ? [card.element, whole] : [spot ?? whole, card.element];
                this.wires.push({ place, ends, path: makeShape("path", {}) });
            }
        }
    }

    /** @type {(state: State, beat: Beat) => void} */
    #showWires(state, beat) {
        const frame = this.element.getBoundingClientRect();
        const boxes = this.wires.map(({ ends }) => ends.map((end) => end.getBoundingClientRect()));
        this.wires.forEach(({ place, path }, at) => {
            const [from, to] = boxes[at];
            const [x1, x2] = [from.right - frame.left, to.left - frame.left];
            const [y1, y2] = [from, to].map((box) => box.top + box.height / 2 - frame.top);
            const kinds = place.role === "source" ? ["send", "resend", "confirm", "refuse"]
                : ["receive", "ack", "reject", "subscribe"];
            path.setAttribute("d", `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`);
            path.classList.toggle("r-idle", place.role === "subscribed" && !state.counts.get(place));
            path.classList.toggle("r-busy", !beat.opening && beat.moves.some((move) =>
                kinds.includes(move.kind) && move.client.party === place.party
                && move.destination.spot === place.spot));
        });
    }

    /** @param {State} state */
    #showStatus(state) {
        const sum = (/** @type {Place[]} */ places) =>
            places.reduce((total, place) => total + (state.counts.get(place) ?? 0), 0);
        const online = this.run.places.filter((place) => place.role === "online" && sum([place]) > 0);
        /** @type {(box: Omit<Card, "party">, faults: Fault[], text: string) => void} */
        const mark = (box, faults, text) => {
            box.element.classList.toggle("r-struck", faults.length > 0);
            box.status.textContent = faults.length
                ? `⚡ ${showNames(faults.map(nameFault), "faults")}` : text;
        };
        for (const card of this.cards) {
            const own = online.filter((place) => place.party === card.party);
            const { count } = this.run.parties[card.party];
            const brokers = showNames(own.map((place) => this.run.brokers[place.spot].name), "brokers");
            mark(card, [...state.faults].filter((fault) => fault.parties.includes(card.party)),
                !own.length ? "offline" : sum(own) < count ? `${showCount(sum(own))} online`
                    : this.brokers.length > 1 ? `at ${brokers}` : "");
            card.element.classList.toggle("r-offline", !own.length);
            card.sent?.replaceChildren(showCount(Math.abs(sum(this.run.places.filter((place) =>
                place.role === "source" && place.party === card.party)))));
        }
        this.brokers.forEach((broker, at) => {
            const count = sum(online.filter((place) => place.spot === at));
            mark(broker, [...state.faults].filter((fault) => fault.brokers.includes(at)),
                `${showCount(count)} connected`);
        });
    }

    /** @type {(token: Token, followed: Message | null) => HTMLElement} */
    #makeChip(token, followed) {
        const { message, isRepeat } = token;
        const chip = makeButton(`r-chip ${colourOf(this.run, message.party)}`,
            isRepeat ? `${message.name}, delivered again` : message.name,
            () => this.follow(message), chipText(this.run, message));
        chip.tabIndex = -1; // the list of messages to follow is the way for a keyboard
        chip.classList.toggle("r-repeat", isRepeat);
        chip.classList.toggle("r-followed", message === followed);
        this.chips.set(token.key, chip);
        return chip;
    }

    /** @type {(state: State, beat: Beat, followed: Message | null) => void} */
    #fillTrays(state, beat, followed) {
        const moved = new Set(beat.moves.map((move) => move.token));
        const rank = (/** @type {Token} */ token) =>
            2 * Number(token.message === followed) + Number(moved.has(token.key));
        const widths = [...this.trays.values()].map((tray) => tray.chips.clientWidth);
        this.chips = new Map();
        [...this.trays].forEach(([place, tray], at) => {
            const count = Math.max(state.counts.get(place) ?? 0, 0);
            const tokens = [...state.tokens.values()].filter((token) => token.place === place);
            if (place.role === "waiting") {
                tokens.sort((a, b) => a.message.row - b.message.row);
            }
            const slots = (/** @type {number} */ width) => Math.floor(width / (this.chipWidth + 3));
            const isAll = count <= Math.min(tokens.length, slots(widths[at]));
            const room = isAll ? count : Math.min(count, Math.max(slots(widths[at] - 14), 1));
            const shown = new Set((FRONT_FIRST.includes(place.role) ? [...tokens] : [...tokens].reverse())
                .sort((a, b) => rank(b) - rank(a)).slice(0, room));
            tray.count.textContent = showCount(count);
            tray.chips.replaceChildren(
                ...tokens.filter((token) => shown.has(token)).map((each) => this.#makeChip(each, followed)),
                count > shown.size ? make("span", "r-more", "…") : "");
            tray.element.classList.toggle("r-filled", count > 0);
            tray.element.classList.toggle("r-busy", beat.moves.some((move) => move.to === place));
        });
    }

    /**
     * @param {State} state
     * @param {Beat} beat
     * @param {Message | null} followed
     * @param {number} flightMs how long the beat's messages take to get to their trays
     */
    show(state, beat, followed, flightMs) {
        const origins = new Map(beat.moves.toReversed().map((move) => [move.token, (
            this.chips.get(move.token) ?? this.trays.get(move.from)?.chips
            ?? (move.from.role === "source"
                ? this.cards.find((card) => card.party === move.from.party)?.element
                : this.spots.get(move.destination.spot)))?.getBoundingClientRect()]));
        this.#showStatus(state);
        this.#fillTrays(state, beat, followed);
        this.#showWires(state, beat);
        this.element.classList.toggle("r-following", followed !== null);
        for (const [key, from] of flightMs ? origins : []) {
            const chip = this.chips.get(key);
            const to = chip?.getBoundingClientRect();
            if (chip && from && to) {
                chip.animate([
                    { translate: `${from.left - to.left}px ${from.top - to.top}px`, zIndex: 2 },
                    { scale: 1.3, zIndex: 2 }, { translate: "0 0", zIndex: 2 },
                ], { duration: flightMs, easing: "ease-in-out" });
            }
        }
    }
}
