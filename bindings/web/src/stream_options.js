// How to stream a model.

import { int64 } from "./engine.js";
import { badInput, listed } from "./error.js";
import { concerningInput, copyTensor } from "./transfer.js";

/** @typedef {import("./engine.js").Scope} Scope */
/** @typedef {import("./transfer.js").TensorLike} TensorLike */

/**
 * @typedef {object} StreamOptions
 * @property {string | readonly string[]} [axis] the time axis, as a symbol or "INPUT:INDEX". With
 *     "OUTPUT:INDEX" the inputs are whole, and `pull` gives that output as it is made
 * @property {Record<string, TensorLike>} [inputs] the values of inputs that are not streamed, and
 *     the first values of state
 * @property {string | readonly string[]} [lengthInput] an input that holds the signal's length
 * @property {Record<string, number>} [dims] the sizes of other axes, which are otherwise 1
 * @property {Record<string, number>} [rates] by input, its frames for each frame of the others
 * @property {Record<string, string>} [state] by output, the input that it feeds at the next step
 * @property {Record<string, readonly [number, number]>} [windows] by input, the frames that a step
 *     sees and how many of them are new
 * @property {readonly [number, number]} [remainder] [r, m] promises that the signal's length leaves
 *     r when divided by m
 * @property {number} [capacity] the frames that a cache may grow to
 * @property {number} [quantum] how many input frames are worked on at once
 * @property {boolean} [spread] spreads each hop's work over the next, for one more hop of lookahead
 */

/**
 * Gives each option to an rn_stream_options.
 * @param {Scope} scope
 * @param {number} handle
 * @returns {{[Key in keyof StreamOptions]-?: (value: NonNullable<StreamOptions[Key]>) => unknown}}
 */
function setters(scope, handle) {
    const { engine } = scope;

    /** @type {(verb: string, ...values: unknown[]) => void} */
    const call = (verb, ...values) => {
        const raw = values.map((value) => (typeof value === "string" ? scope.name(value) : value));
        engine.check(engine.api[`rn_stream_options_${verb}`](handle, ...raw));
    };

    /** @type {<T>(set: (name: string, value: T) => void) => (all: Record<string, T>) => void} */
    const byName = (set) => (all) => Object.entries(all).forEach((entry) => set(...entry));

    return {
        axis: (axes) => [axes].flat().forEach((axis) => call("add_axis", `${axis}`)),
        inputs: byName((name, value) =>
            concerningInput(name, () => call("set_input", name, copyTensor(scope, value))),
        ),
        lengthInput: (names) =>
            [names].flat().forEach((name) => call("set_length_input", `${name}`)),
        dims: byName((symbol, size) => call("pin_dim", symbol, int64(size, "a size"))),
        rates: byName((name, frames) => call("set_rate", name, int64(frames, "a rate"))),
        state: byName((output, input) => call("bind_state", output, `${input}`)),
        windows: byName((name, sizes) =>
            call("set_window", name, int64(sizes[0], "a window"), int64(sizes[1], "a hop")),
        ),
        remainder: (pair) =>
            call("set_remainder", int64(pair[1], "a modulus"), int64(pair[0], "a remainder")),
        capacity: (frames) => call("set_capacity", int64(frames, "the capacity")),
        quantum: (frames) => call("set_quantum", int64(frames, "the quantum")),
        spread: (spreads) => engine.api.rn_stream_options_set_spread(handle, Boolean(spreads)),
    };
}

/**
 * Makes an rn_stream_options that lasts as long as `scope`.
 * @param {Scope} scope
 * @param {StreamOptions} options
 */
export function makeStreamOptions(scope, options) {
    const { engine } = scope;
    const handle = engine.result(engine.api.rn_stream_options_create);
    scope.own(handle, engine.api.rn_stream_options_free);

    const known = new Map(Object.entries(setters(scope, handle)));
    for (const [key, value] of Object.entries(options ?? {})) {
        const set = known.get(key);
        if (set === undefined) {
            throw badInput(`"${key}" is not among a stream's options: ${listed(known.keys())}`);
        }
        if (value !== undefined) {
            set(/** @type {never} */ (value));
        }
    }
    return handle;
}

/**
 * Gives a static input of an open rn_stream a new value.
 * @param {import("./engine.js").Engine} engine
 * @param {number} stream
 * @param {string} name
 * @param {TensorLike} value
 */
export function setStreamInput(engine, stream, name, value) {
    engine.within((scope) => {
        const tensor = concerningInput(name, () => copyTensor(scope, value));
        engine.check(engine.api.rn_stream_set_input(stream, scope.name(name), tensor));
    });
}
