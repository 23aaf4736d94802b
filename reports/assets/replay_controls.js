// The buttons, the slider with its marks, and the choice of a window.

const ICONS = {
    first: "M3 3h2v10H3zM13 3v10L6 8z",
    back: "M10.5 2.5 5 8l5.5 5.5L12 12 8 8l4-4z",
    play: "M4 2v12l10-6z",
    pause: "M3.5 2.5h3v11h-3zM9.5 2.5h3v11h-3z",
    next: "M5.5 2.5 11 8l-5.5 5.5L4 12l4-4-4-4z",
    last: "M11 3h2v10h-2zM3 3v10l7-5z",
    fault: "M10 1 3 9h4l-1 6 7-8H9z",
    failure: "M4 2 2 4l4 4-4 4 2 2 4-4 4 4 2-2-4-4 4-4-2-2-4 4z",
};
const SPEEDS = [
    ["0.5", "½×"], ["1", "1×"], ["2", "2×"], ["4", "4×"], ["16", "16×"], ["real", "real time"],
];

/**
 * What a window is there for, and the step at which that happens.
 * @param {Scene} scene
 * @returns {[string, number]}
 */
function purposeOf({ run, beats, cut }) {
    const witnesses = run.checks.map((check) => run.messages[check.message]);
    const isSent = (/** @type {Move} */ move) => move.kind === "send"
        && witnesses.some((message) => message === move.message);
    const anchored = beats.filter((each) => each.time === cut.anchor);
    const beat = anchored.find((each) => each.check) ?? anchored.find((each) => each.fault)
        ?? anchored.find((each) => cut.from !== null && each.moves.some(isSent));
    return beat ? [tellBeat(beat)[1], beats.indexOf(beat)] : ["start", 0];
}

class Controls {
    /**
     * @param {Run} run
     * @param {Scene[]} scenes
     * @param {Player} player
     */
    constructor(run, scenes, player) {
        this.run = run;
        this.player = player;
        this.play = makeButton("r-play", "", () => player.toggle());
        this.speed = make("select", "r-speed",
            ...SPEEDS.map(([value, text]) => new Option(text, value, false, value === "1")));
        this.speed.ariaLabel = "Speed";
        this.clock = make("b", "r-clock");
        this.slider = make("input", "r-slider");
        this.slider.type = "range";
        this.slider.ariaLabel = "Time";
        this.slider.addEventListener("input", () => player.jump(this.slider.valueAsNumber));
        this.marks = make("div", "r-marks");
        this.windows = scenes.map((scene) => {
            const [purpose, position] = purposeOf(scene);
            const { time } = scene.beats[position];
            return makeButton(`r-window ${toneOf(scene.beats[position])}`, "",
                () => player.open(scene, position), make("b", "", purpose),
                position ? make("span", "", ` ${showSpan(time)}`) : "");
        });
        this.caption = make("span", "r-sentence");
        this.note = make("span", "r-note");
        this.status = make("p", "r-caption", this.caption, this.note);
        this.status.role = "status";
        const isWhole = scenes.some(({ cut }) => cut.from === null && cut.until === null);
        this.overview = isWhole ? "" : this.#makeOverview(scenes);
        this.element = make("div", "r-controls",
            make("div", "r-bar",
                make("div", "r-buttons",
                    makeButton("", "To the start", () => player.jump(0), makeIcon(ICONS.first)),
                    makeButton("", "Step back", () => player.step(-1), makeIcon(ICONS.back)),
                    this.play,
                    makeButton("", "Step forward", () => player.step(1), makeIcon(ICONS.next)),
                    makeButton("", "To the end", () => player.jump(Infinity), makeIcon(ICONS.last))),
                this.speed, make("div", "r-track", this.marks, this.slider), this.clock),
            this.status);
    }

    /** @param {Scene[]} scenes */
    #makeOverview(scenes) {
        const { end, faults } = this.run;
        const hidden = faults.filter((fault) => !scenes.some((scene) => scene.covers(fault.at))).length;
        const strip = make("div", "r-strip", ...scenes.map(({ cut }) => {
            const [from, until] = [Math.max(cut.from ?? 0, 0), Math.min(cut.until ?? end, end)];
            const span = make("i", "");
            span.style.left = percent(from / end);
            span.style.width = percent((until - from) / end);
            return span;
        }));
        this.spans = [...strip.children];
        strip.ariaHidden = "true";
        return make("div", "r-overview",
            make("p", "r-hint", "This run is too large to replay whole, so here "
                + `${scenes.length === 1 ? "is one window" : `are ${scenes.length} windows`} of it. `
                + "Counts are those of the whole run up to each moment."
                + (hidden ? ` ${hidden} of its faults got no window.` : "")),
            strip, scenes.length > 1 ? make("div", "r-windows", ...this.windows) : "");
    }

    /** @type {(scene: Scene, index: number) => void} */
    showScene(scene, index) {
        const last = Math.max(scene.beats.length - 1, 1);
        this.slider.max = String(scene.beats.length - 1);
        this.windows.forEach((button, at) => {
            button.ariaPressed = String(at === index);
            this.spans?.[at].classList.toggle("r-open", at === index);
        });
        const struck = this.run.faults.filter((fault) => fault.at <= (scene.cut.until ?? Infinity)
            && (fault.until ?? Infinity) >= scene.beats[0].time && fault.until !== fault.at);
        const spans = struck.map((fault) => {
            const [from, until] = [false, true].map((heals) =>
                scene.beats.findIndex((beat) => beat.fault === fault && !!beat.heals === heals));
            const span = make("i", "");
            span.style.left = percent(Math.max(from, 0) / last);
            span.style.right = percent(until < 0 ? 0 : 1 - until / last);
            return span;
        });
        let markedAt = -Infinity;
        this.marks.replaceChildren(...spans, ...scene.beats.flatMap((beat, at) => {
            if (!beat.check && (!beat.fault || beat.heals)) {
                return [];
            }
            const mark = makeButton(`r-mark ${toneOf(beat)}`, tellBeat(beat)[1],
                () => beat.check ? this.player.witness(beat.check) : this.player.jump(at),
                makeIcon(beat.check ? ICONS.failure : ICONS.fault));
            mark.style.left = percent(at / last);
            mark.classList.toggle("r-nudged", (at - markedAt) / last < 0.03);
            markedAt = at;
            return mark;
        }));
    }

    /** @param {boolean} isPlaying */
    showPlaying(isPlaying) {
        this.play.replaceChildren(makeIcon(isPlaying ? ICONS.pause : ICONS.play),
            isPlaying ? "Pause" : "Play");
        // A screen reader could not keep up with every step.
        this.status.ariaLive = isPlaying ? "off" : "polite";
    }

    /** @type {(scene: Scene, position: number) => void} */
    show(scene, position) {
        const beat = scene.beats[position];
        const gap = position ? beat.time - scene.beats[position - 1].time : 0;
        const isLast = position === scene.beats.length - 1;
        this.slider.value = String(position);
        this.slider.ariaValueText = `${showTime(beat.time)}, step ${position} of ${this.slider.max}`;
        this.clock.textContent = showTime(beat.time);
        this.status.className = `r-caption ${toneOf(beat)}`;
        this.caption.textContent = tellBeat(beat)[0];
        this.note.textContent = [
            isInferred(beat) ? "inferred" : "", gap ? `${showSpan(gap)} later` : "",
            !isLast ? "" : scene.cut.until === null ? "the end" : "end of this window",
        ].filter(Boolean).join(" · ");
    }
}
