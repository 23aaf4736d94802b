// Keeps the parts of a replay in step, and paces it.

const BEAT_MS = 900;
const FLIGHT_MS = 550;
const LEGEND = "A number is a message, in its sender's colour; a ring marks one that was delivered "
    + "again. Dashes and italics are inferred, since no client saw it happen. Keys: ← → step, "
    + "K plays, F follows the present message, [ ] step through its events, Esc lets go.";
const NETWORK_LEGEND = " Linked brokers share their destinations; the history does not tell at "
    + "which one a message waits.";

/**
 * Each tenfold of a wait adds the same, so that a microsecond can be seen and an hour endured.
 * @param {number} gap in nanoseconds
 */
function waitMs(gap) {
    return 300 * Math.log10(1 + gap / 10e6);
}

class Player {
    position = 0;
    /** @type {Message | null} */ followed = null;
    /** The request for the next frame while it plays, and otherwise 0. */
    frame = 0;

    /** @param {HTMLElement} section */
    constructor(section) {
        /** @type {Run} */
        this.run = JSON.parse(section.querySelector("script")?.textContent ?? "");
        const lives = readMoves(this.run, this.run.lives);
        this.section = section;
        this.scenes = this.run.windows.map((cut) => new Scene(this.run, cut, lives));
        this.scene = this.scenes[0];
        this.controls = new Controls(this.run, this.scenes, this);
        this.picture = new Picture(this.run, (message) => {
            this.follow(message === this.followed ? null : message);
            this.controls.play.focus({ preventScroll: true }); // the chip that had it is redrawn
        });
        this.sequence = new Sequence(this.run, (position) => {
            this.jump(position);
            this.followPresent();
        });
        this.follower = new Follower(this.run, this.scenes, lives, this);
        section.append(this.controls.overview, this.controls.element, this.picture.element,
            make("div", "r-below", this.sequence.element, this.follower.element),
            make("p", "r-hint r-legend", LEGEND, this.run.links.length ? NETWORK_LEGEND : ""));
        section.addEventListener("keydown", (event) => this.#onKey(event));
        this.open(this.scene);
        if (this.run.checks.length) {
            this.witness(this.run.checks[0]);
        }
        let width = section.clientWidth;
        new ResizeObserver(() => {
            if (width !== section.clientWidth) {
                width = section.clientWidth;
                requestAnimationFrame(() => this.#show(0));
            }
        }).observe(section);
    }

    /** @param {number} flightMs */
    #show(flightMs) {
        const { scene, position, followed } = this;
        const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;
        this.controls.show(scene, position);
        this.sequence.show(scene, position, followed);
        this.follower.show(scene, position);
        this.picture.show(scene.stateAt(position), scene.beats[position], followed, isCalm ? 0 : flightMs);
    }

    /** @type {(position: number, flightMs?: number) => void} */
    jump(position, flightMs = 0) {
        cancelAnimationFrame(this.frame);
        this.frame = 0;
        this.controls.showPlaying(false);
        this.position = Math.max(Math.min(position, this.scene.beats.length - 1), 0);
        this.#show(flightMs);
    }

    /** @param {1 | -1} direction */
    step(direction) {
        this.jump(this.position + direction, direction > 0 ? FLIGHT_MS : 0);
    }

    /** @type {(scene: Scene, position?: number) => void} */
    open(scene, position = 0) {
        this.scene = scene;
        this.controls.showScene(scene, this.scenes.indexOf(scene));
        this.follower.describe(scene, this.followed);
        this.jump(position);
    }

    /**
     * Goes to the first beat that fits, in this window if it has one.
     * @param {(beat: Beat) => boolean} fits
     */
    seek(fits) {
        const scene = [this.scene, ...this.scenes].find((each) => each.beats.some(fits));
        if (scene === this.scene) {
            this.jump(scene.beats.findIndex(fits));
        } else if (scene) {
            this.open(scene, scene.beats.findIndex(fits));
            this.controls.play.focus({ preventScroll: true });
        }
    }

    /** @param {Check} check */
    witness(check) {
        const scene = this.scenes.find((each) => each.cut.anchor === check.at) ?? this.scenes[0];
        this.followed = check.message ? this.run.messages[check.message] : null;
        this.open(scene, scene.beats.findIndex((beat) => beat.check === check));
    }

    /** @param {Message | null} message */
    follow(message) {
        this.followed = message;
        this.follower.describe(this.scene, message);
        this.#show(0);
    }

    followPresent() {
        this.follow(this.scene.beats[this.position].moves.find((move) => move.message)?.message
            ?? this.followed);
    }

    /** @param {1 | -1} direction */
    #stepFollowed(direction) {
        const own = this.scene.beats.flatMap((beat, at) => direction * (at - this.position) > 0
            && beat.moves.some((move) => this.followed && move.message === this.followed) ? at : []);
        this.jump(own.at(direction > 0 ? 0 : -1) ?? this.position, direction > 0 ? FLIGHT_MS : 0);
    }

    toggle() {
        const wasPlaying = this.frame !== 0;
        const isOver = this.position === this.scene.beats.length - 1;
        this.jump(isOver && !wasPlaying ? 0 : this.position);
        if (!wasPlaying) {
            this.controls.showPlaying(true);
            this.#playOn(performance.now(), this.controls.speed.value === "real" ? 0 : BEAT_MS);
        }
    }

    /**
     * @param {number} thenMs when the last frame was drawn
     * @param {number} spentMs on the present beat so far, as if at a speed of 1
     */
    #playOn(thenMs, spentMs) {
        this.frame = requestAnimationFrame((nowMs) => {
            const { beats } = this.scene;
            const isReal = this.controls.speed.value === "real";
            const speed = isReal ? 1 : Number(this.controls.speed.value);
            const holdMs = isReal ? 0 : BEAT_MS;
            const gap = () => beats[this.position + 1].time - beats[this.position].time;
            const lengthMs = () => holdMs + (isReal ? gap() / 1e6 : waitMs(gap()));
            const before = this.position;
            // A hidden tab gets no frames, and should not skip ahead when it is shown again.
            let spent = spentMs + speed * Math.min(Math.max(nowMs - thenMs, 0), 500);
            while (this.position < beats.length - 1 && spent >= lengthMs()) {
                spent -= lengthMs();
                this.position++;
            }
            const flightMs = isReal ? 150 : FLIGHT_MS / speed;
            if (this.position === beats.length - 1) {
                this.jump(this.position, flightMs);
                return;
            }
            if (this.position !== before) {
                this.#show(flightMs);
            } else if (spent > holdMs) {
                const share = (spent - holdMs) / (lengthMs() - holdMs);
                this.controls.clock.textContent = showTime(beats[before].time + share * gap());
            }
            this.#playOn(nowMs, spent);
        });
    }

    /** @param {KeyboardEvent} event */
    #onKey(event) {
        /** @type {Record<string, () => void>} */
        const actions = {
            "ArrowLeft": () => this.step(-1),
            "ArrowRight": () => this.step(1),
            "Home": () => this.jump(0),
            "End": () => this.jump(Infinity),
            "k": () => this.toggle(),
            "f": () => this.followPresent(),
            "[": () => this.#stepFollowed(-1),
            "]": () => this.#stepFollowed(1),
            "Escape": () => this.follow(null),
        };
        const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
        const action = key === " " && event.target === this.controls.slider ? actions.k : actions[key];
        const isChord = event.metaKey
            || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"));
        if (action && !isChord && !(event.target instanceof HTMLSelectElement)) {
            event.preventDefault();
            action();
        }
    }
}

const players = [...document.querySelectorAll("section.replay")]
    .map((section) => new Player(/** @type {HTMLElement} */ (section)));

/** @param {string} hash such as #replay-durability */
function openWitness(hash) {
    const check = players[0]?.run.checks.find((each) => hash === `#replay-${each.name}`);
    if (check) {
        players[0].witness(check);
        players[0].section.scrollIntoView();
        players[0].controls.play.focus({ preventScroll: true });
    }
}

// A link is also followed when the address already ends with it, which changes no hash.
document.addEventListener("click", ({ target }) =>
    openWitness(target instanceof HTMLAnchorElement ? target.getAttribute("href") ?? "" : ""));
addEventListener("hashchange", () => openWitness(location.hash));
openWitness(location.hash);
