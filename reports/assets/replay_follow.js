// One message's events, and the command that explains it.

const FOLLOWED_EVENTS_MAX = 200;

/** @param {Message} message */
function whyCommand({ name }) {
    // The page holds no path, so that it is the same wherever it was written, and may be moved.
    const folder = location.protocol === "file:"
        ? decodeURIComponent(new URL(".", location.href).pathname.replace(/%(?![\da-f]{2})/gi, "%25")) : ".";
    const words = [...(name.startsWith("-") ? ["--"] : []), folder, name];
    return `mqlab why ${words.map(quoteForShell).join(" ")}`;
}

class Follower {
    /** @type {Message[]} */ choices = [];
    /** @type {{beat: Beat, button: HTMLButtonElement}[]} */ events = [];

    /**
     * @param {Run} run
     * @param {Scene[]} scenes
     * @param {Move[]} lives
     * @param {Player} player
     */
    constructor(run, scenes, lives, player) {
        this.run = run;
        this.scenes = scenes;
        this.lives = lives;
        this.player = player;
        this.select = make("select", "r-choice");
        this.select.ariaLabel = "Message to follow";
        this.select.addEventListener("change", () =>
            player.follow(this.choices[this.select.selectedIndex - 1] ?? null));
        this.details = make("div", "r-details");
        this.element = make("div", "r-follow",
            make("div", "r-head", make("h3", "", "Follow a message"), this.select), this.details);
    }

    /**
     * All its events if they are known, and otherwise those within the windows.
     * @param {Message} message
     */
    #lifeOf(message) {
        const isOwn = (/** @type {Move} */ move) => move.message === message;
        const whole = this.lives.filter(isOwn);
        const scenes = this.scenes.filter((scene) => scene.messages.has(message));
        const moves = whole.length ? whole : scenes.flatMap((scene, at) => scene.moves.filter((move) =>
            isOwn(move) && !scenes.slice(0, at).some((earlier) => earlier.covers(move.time))));
        /** @type {Beat[]} */
        const beats = [];
        for (const move of moves) {
            const last = beats.at(-1);
            if (last && joins(last, move)) {
                last.moves.push(move);
            } else {
                beats.push({ time: move.time, moves: [move] });
            }
        }
        const isWhole = whole.length > 0 || scenes.some(({ cut }) => cut.from === null && cut.until === null);
        return {
            beats: beats.slice(0, FOLLOWED_EVENTS_MAX),
            isWhole: isWhole && beats.length <= FOLLOWED_EVENTS_MAX,
        };
    }

    /** @param {Beat} beat */
    #makeEvent(beat) {
        const { time, token, kind } = beat.moves[0];
        const isIt = (/** @type {Beat} */ each) => each.moves.some((move) => move.time === time
            && move.token === token && move.kind === kind);
        const button = makeButton(`r-event ${toneOf(beat)}`, "", () => this.player.seek(isIt),
            make("span", "r-time", showTime(time)), make("span", "", tellBeat(beat)[0]));
        button.classList.toggle("r-inferred", isInferred(beat));
        button.disabled = !this.scenes.some((scene) => scene.beats.some(isIt));
        button.title = button.disabled ? "This lies outside the windows." : "";
        return { beat, button };
    }

    /** @type {(scene: Scene, message: Message | null) => void} */
    describe(scene, message) {
        this.choices = [...new Set([...scene.messages, ...(message ? [message] : [])])]
            .sort((a, b) => a.row - b.row);
        this.select.replaceChildren(new Option("none"), ...this.choices.map((each) => new Option(each.name)));
        this.select.selectedIndex = message ? this.choices.indexOf(message) + 1 : 0;
        if (!message) {
            this.events = [];
            this.details.replaceChildren(make("p", "r-hint",
                "Click a message in the picture or the diagram, or choose one here, to see its life."));
            return;
        }
        const { beats, isWhole } = this.#lifeOf(message);
        this.events = beats.map((beat) => this.#makeEvent(beat));
        this.details.replaceChildren(
            make("p", "r-traits", message.traits.join(" · ")),
            make("ol", "r-events", ...this.events.map(({ button }) => make("li", "", button))),
            isWhole ? "" : make("p", "r-hint", "These are only some of its events."),
            message.story.length ? make("p", "r-story", message.story.join(" ")) : "",
            this.run.offersWhy ? make("code", "r-why", whyCommand(message)) : "");
    }

    /** @type {(scene: Scene, position: number) => void} */
    show(scene, position) {
        const now = scene.beats[position];
        const isAmong = (/** @type {Move} */ move, /** @type {Beat} */ beat) => beat.moves.some((each) =>
            each.time === move.time && each.token === move.token && each.kind === move.kind);
        const coming = scene.beats.slice(position + 1).filter((beat) => beat.time <= now.time);
        for (const { beat, button } of this.events) {
            const isNow = isAmong(beat.moves[0], now);
            button.ariaCurrent = isNow ? "step" : null;
            button.classList.toggle("r-future", beat.time > now.time
                || coming.some((later) => isAmong(beat.moves[0], later)));
            const list = button.offsetParent;
            if (isNow && list) {
                list.scrollTop = button.offsetTop - list.clientHeight / 2;
            }
        }
    }
}
