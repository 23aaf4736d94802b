// Numbers, times and bytes as people read them.

const whole = new Intl.NumberFormat("en-US");
const rounded = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const brief = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3, notation: "compact" });

export const count = whole.format;
export const compact = brief.format;

/** @param {number} number @param {string} noun */
export function counted(number, noun) {
    return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number | undefined} perSecond */
export function rate(perSecond) {
    return perSecond === undefined ? "–" : `${compact(Math.round(perSecond * 10) / 10)}/s`;
}

/** @param {number} bytes */
export function size(bytes) {
    const units = ["B", "KiB", "MiB", "GiB", "TiB"];
    const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
    return `${(power ? rounded : whole).format(bytes / 1024 ** power)} ${units[power]}`;
}

/** The two largest units, as in "3 h 20 min". @param {number} milliseconds */
export function duration(milliseconds) {
    if (milliseconds < 1000) {
        return `${milliseconds} ms`;
    }
    const seconds = Math.floor(milliseconds / 1000);
    const amounts = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map(
        Math.floor,
    );
    const first = amounts.findIndex(Boolean);
    return ["d", "h", "min", "s"]
        .map((unit, i) => amounts[i] && `${count(amounts[i])} ${unit}`)
        .slice(first, first + 2)
        .filter(Boolean)
        .join(" ");
}

/** Local time, with the year first. @param {number} milliseconds since 1970 */
export function moment(milliseconds) {
    const date = new Date(milliseconds);
    return Number.isNaN(date.getTime()) ? String(milliseconds) : date.toLocaleString("sv-SE");
}

/**
 * Spells out characters that show as nothing or reverse their neighbours, with which one name
 * could pass for another.
 * @param {string} text
 */
export function visible(text) {
    return text.replace(
        /[^\P{Cc}\t\n\r]|[\p{Bidi_Control}\u200b\ufeff]/gu,
        (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
}

/** Sixteen bytes a line, with their offset and their ASCII. @param {Uint8Array} bytes */
export function hexDump(bytes) {
    const lines = [];
    for (let offset = 0; offset < bytes.length; offset += 16) {
        const row = [...bytes.subarray(offset, offset + 16)];
        const digits = row.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
        const ascii = row.map((byte) =>
            byte >= 32 && byte < 127 ? String.fromCharCode(byte) : ".",
        );
        lines.push(
            `${offset.toString(16).padStart(6, "0")}  ${digits.padEnd(47)}  ${ascii.join("")}`,
        );
    }
    return lines.join("\n");
}

/**
 * Nothing unless the text is a JSON object or array. It respaces the text itself, since parsed
 * numbers would be rounded.
 * @param {string} text
 */
export function indentJson(text) {
    try {
        if (typeof JSON.parse(text) !== "object") {
            return "";
        }
    } catch {
        return "";
    }
    let depth = 0;
    const newLine = (/** @type {number} */ step) =>
        `\n${"  ".repeat(Math.min((depth += step), 20))}`;
    return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
        switch (token) {
            case "{":
            case "[":
                return token + newLine(1);
            case "}":
            case "]":
                return newLine(-1) + token;
            case ",":
                return token + newLine(0);
            case ":":
                return ": ";
            default:
                return token.trim();
        }
    });
}
