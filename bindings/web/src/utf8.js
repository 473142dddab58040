// UTF-8, since an AudioWorklet has neither TextEncoder nor TextDecoder.

const REPLACEMENT = "\ufffd";
const LONE_SURROGATE = /\p{Surrogate}/gu;

// One character's bytes, as URI escapes, or else any single byte.
const TAIL = "%[89ab].";
const SEQUENCE = new RegExp(
    [
        "(%[0-7].",
        `%(?:c[2-9a-f]|d.)${TAIL}`,
        `%(?:e0%[ab].|ed%[89].|e[1-9abcef]${TAIL})${TAIL}`,
        `%(?:f0%[9ab].|f4%8.|f[1-3]${TAIL})${TAIL}${TAIL})`,
        "%..",
    ].join("|"),
    "g",
);

/** @param {string} text */
export function encodeUtf8(text) {
    const escaped = encodeURIComponent(text.replace(LONE_SURROGATE, REPLACEMENT));
    const bytes = escaped.match(/%..|./g) ?? [];
    return Uint8Array.from(bytes, (byte) =>
        byte.length > 1 ? parseInt(byte.slice(1), 16) : byte.charCodeAt(0),
    );
}

/**
 * Each byte that is no part of a character becomes U+FFFD.
 * @param {Uint8Array} bytes
 */
export function decodeUtf8(bytes) {
    const escaped = Array.from(bytes, (byte) => `%${byte.toString(16).padStart(2, "0")}`).join("");
    return escaped.replace(SEQUENCE, (_, valid) =>
        valid ? decodeURIComponent(valid) : REPLACEMENT,
    );
}
