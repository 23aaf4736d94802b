// Keeps the last minutes of the broker's figures, and works out rates from its totals.

const KEPT_MS = 300_000;
const RATE_SPAN_MS = 2500; // long enough that a steady flow looks steady
const STEP_MS = 500; // an answer this soon after the last would only make a rate jump

export class Meter {
    /** @type {{time: number, figures: Record<string, any>, rates: Record<string, number>}[]} */
    samples = [];

    /** @param {string[]} totals the figures that only rise @param {number} keptMs */
    constructor(totals, keptMs = KEPT_MS) {
        this.totals = totals;
        this.keptMs = keptMs;
    }

    /** @param {number} time by the broker's clock @param {Record<string, any>} figures */
    record(time, figures) {
        const last = this.samples.at(-1);
        if (
            last &&
            (time < last.time || this.totals.some((name) => figures[name] < last.figures[name]))
        ) {
            this.samples = []; // the totals have started again
        } else if (last && time - last.time < STEP_MS) {
            return;
        }
        const base =
            this.samples.findLast((each) => time - each.time >= RATE_SPAN_MS) ?? this.samples[0];
        const rates = Object.fromEntries(
            base
                ? this.totals.map((name) => [
                      name,
                      (1000 * (figures[name] - base.figures[name])) / (time - base.time),
                  ])
                : [],
        );
        this.samples = [
            ...this.samples.filter((each) => time - each.time <= this.keptMs),
            { time, figures, rates },
        ];
    }

    /** Per second; unknown until there are two samples. @param {string} total */
    rate(total) {
        return this.samples.at(-1)?.rates[total];
    }

    ratePoints() {
        return this.samples
            .map(({ time, rates }) => ({ time, values: Object.values(rates) }))
            .filter((point) => point.values.length);
    }

    /** @param {string[]} names */
    levelPoints(names) {
        return this.samples.map(({ time, figures }) => ({
            time,
            values: names.map((name) => figures[name]),
        }));
    }
}
