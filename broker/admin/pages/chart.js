// A line chart of the last few minutes, whose legend reads out the newest or the pointed-at values.

import { element, shape, show } from "./dom.js";
import { compact, duration } from "./format.js";

/** @typedef {{time: number, values: number[]}} Point One value for each series. */

const SPANS_MS = [30_000, 60_000, 120_000, 300_000];
const SIDE = 100; // of the drawing, which is stretched to fit

/**
 * The least round number whose half is round too, and that is no less than `value`.
 * @param {number} value
 */
function ceiling(value) {
    const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
    return power * ([2, 4, 6, 10].find((step) => step * power >= value) ?? 10);
}

/**
 * @param {string} title
 * @param {{name: string, tone: string}[]} series
 * @param {(value: number) => string} format
 */
export function chart(title, series, format) {
    const legend = element("p", { class: "legend" });
    const scale = element("div", { class: "scale", "aria-hidden": "true" });
    const axis = element("div", { class: "axis", "aria-hidden": "true" });
    const plot = shape("svg", {
        viewBox: `0 0 ${SIDE} ${SIDE}`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": title,
    });
    /** @type {Point[]} */
    let points = [];
    /** @type {number | undefined} */
    let pointerX;

    function draw() {
        const now = points.at(-1)?.time ?? 0;
        const span =
            SPANS_MS.find((each) => each >= now - (points[0]?.time ?? 0)) ?? Math.max(...SPANS_MS);
        const shown = points.filter((point) => now - point.time <= span);
        const top = ceiling(Math.max(0, ...shown.flatMap((point) => point.values)));
        const xs = shown.map((point) => SIDE * (1 - (now - point.time) / span));
        const distances = xs.map((x) => Math.abs(x - (pointerX ?? SIDE)));
        const read = distances.indexOf(Math.min(...distances));

        const curves = series.map(({ tone }, i) => {
            const line = shown
                .map((point, j) => `${xs[j]},${SIDE * (1 - point.values[i] / top)}`)
                .join(" ");
            return (
                shown.length > 1 &&
                shape(
                    "g",
                    { class: tone },
                    shape("polygon", { points: `${xs[0]},${SIDE} ${line} ${SIDE},${SIDE}` }),
                    shape("polyline", { points: line }),
                )
            );
        });
        const pointed = pointerX !== undefined && read >= 0;
        show(
            plot,
            ...[0, SIDE / 2, SIDE].map((y) => shape("line", { x2: SIDE, y1: y, y2: y })),
            ...curves.reverse(),
            pointed && shape("line", { class: "cursor", x1: xs[read], x2: xs[read], y2: SIDE }),
        );
        show(scale, ...[top, top / 2, 0].map((value) => element("span", {}, compact(value))));
        show(axis, element("span", {}, `${duration(span)} ago`), element("span", {}, "now"));
        show(
            legend,
            ...series.map(({ name, tone }, i) =>
                element(
                    "span",
                    { class: tone },
                    `${name} `,
                    element("b", {}, read < 0 ? "–" : format(shown[read].values[i])),
                ),
            ),
        );
    }

    plot.addEventListener("pointermove", (event) => {
        const box = plot.getBoundingClientRect();
        pointerX = (SIDE * (event.clientX - box.left)) / box.width;
        draw();
    });
    plot.addEventListener("pointerleave", () => {
        pointerX = undefined;
        draw();
    });
    return {
        node: element(
            "section",
            { class: "card chart" },
            element("header", {}, element("h2", {}, title), legend),
            element("div", { class: "plot" }, scale, plot, axis),
        ),
        /** @param {Point[]} newPoints oldest first */
        update(newPoints) {
            points = newPoints;
            draw();
        },
    };
}
