// Running a model on a signal that arrives in pieces.

import { int64 } from "./engine.js";
import { badInput, listed, RunnelError } from "./error.js";
import { makeStreamOptions, setStreamInput } from "./stream_options.js";
import { kindOf, Tensor, TYPES } from "./tensor.js";
import { describe } from "./transfer.js";

/** @typedef {import("./model.js").Model} Model */
/** @typedef {import("./tensor.js").NumberData} NumberData */

/**
 * An input that takes frames, or an output that gives them.
 * @typedef {object} StreamPort
 * @property {string} name
 * @property {import("./tensor.js").TensorType} type
 * @property {readonly number[]} dims of one frame
 */

/**
 * @typedef {object} OutputTiming
 * @property {number} rate its frames for each frame of the first streamed input; 0 if it is finite
 * @property {number | null} lookahead the most input frames that any of its frames waits for; null
 *     if it comes at the flush
 */

/** @typedef {StreamPort & {index: number, frameBytes: number}} Lane */

/** Frames pass through this much of the engine's memory at a time, or else one by one. */
const STAGING_BYTES = 64 * 1024;

/**
 * @param {import("./engine.js").Engine} engine
 * @param {readonly {name: string}[]} ports
 * @param {(index: number) => number} frameOf
 * @returns {Lane[]}
 */
function findLanes(engine, ports, frameOf) {
    return ports.flatMap(({ name }, index) => {
        const frame = frameOf(index);
        if (frame === 0) {
            return [];
        }

        const { type, dims } = describe(engine, frame, name);
        if (type === "string" || TYPES[type].isPacked) {
            throw new RunnelError("UNSUPPORTED", `"${name}" is ${type}, which cannot be streamed`);
        }
        return [{ name, type, dims, index, frameBytes: engine.api.rn_tensor_bytes(frame) }];
    });
}

/** @param {Uint8Array[]} pieces */
function join(pieces) {
    const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
    let done = 0;
    for (const piece of pieces) {
        whole.set(piece, done);
        done += piece.length;
    }
    return whole;
}

/**
 * @param {Lane} lane
 * @param {NumberData} chunk
 */
function bytesOf(lane, chunk) {
    const { array } = TYPES[lane.type];
    if (kindOf(chunk) !== array.name) {
        throw badInput(`input "${lane.name}" takes ${array.name}, but got ${kindOf(chunk)}`);
    }
    if (chunk.byteLength % lane.frameBytes !== 0) {
        throw badInput(
            `input "${lane.name}": ${chunk.length} numbers are not whole frames of shape ` +
                `[${lane.dims.join(", ")}]`,
        );
    }
    return new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength);
}

/** The frames that one call has pulled from an output. */
class Yield {
    /** @type {Uint8Array[]} */
    pieces = [];
    frames = 0;

    /** @param {Lane} lane */
    constructor(lane) {
        this.lane = lane;
    }

    toTensor() {
        const { type, dims } = this.lane;
        const data = new TYPES[type].array(join(this.pieces).buffer);
        return new Tensor(type, data, [this.frames, ...dims]);
    }
}

/**
 * One signal's way through a model. Joined up, its results are the same for any chunks.
 *
 * A *frame* is one index of the time axis, with the other axes in their order. So the frames of a
 * [batch, channels, time] input are interleaved, and a result's dims are [frames, ...others].
 */
export class Stream {
    #model;
    #handle;
    #inputs;
    #outputs;
    #staging;
    #stagingBytes;

    /** @type {Map<Lane, Uint8Array>} Frames that must wait until other inputs catch up. */
    #waiting = new Map();

    /**
     * @param {Model} model
     * @param {import("./stream_options.js").StreamOptions} options
     */
    static open(model, options) {
        const { engine } = model;
        return engine.within((scope) => {
            const made = makeStreamOptions(scope, options);
            return new Stream(model, engine.result(engine.api.rn_stream_open, model.handle, made));
        });
    }

    /**
     * Use a session's `openStream`.
     * @param {Model} model
     * @param {number} handle an rn_stream, which this takes over
     */
    constructor(model, handle) {
        const { engine } = model;
        const { api } = engine;
        this.#model = model;
        this.#handle = handle;

        try {
            this.#inputs = findLanes(engine, model.inputs, (i) =>
                api.rn_stream_input_frame(handle, i),
            );
            this.#outputs = findLanes(engine, model.outputs, (i) =>
                api.rn_stream_output_frame(handle, i),
            );
            const sizes = [...this.#inputs, ...this.#outputs].map((lane) => lane.frameBytes);
            this.#stagingBytes = Math.max(STAGING_BYTES, ...sizes);
            this.#staging = engine.allocate(this.#stagingBytes);
        } catch (error) {
            api.rn_stream_close(handle);
            throw error;
        }

        /** @readonly @type {readonly StreamPort[]} */
        this.inputs = this.#inputs.map(({ name, type, dims }) => ({ name, type, dims }));

        /** @readonly @type {readonly (StreamPort & OutputTiming)[]} */
        this.outputs = this.#outputs.map((lane) => this.#describeOutput(lane));
    }

    /**
     * Takes any number of frames, and returns for each output those that are now final. Several
     * streamed inputs go by name, and need not all be there, nor have the same length.
     * @param {NumberData | Readonly<Record<string, NumberData>>} chunk
     */
    push(chunk) {
        const waiting = new Map(this.#waiting);
        for (const [lane, bytes] of this.#arrivals(chunk)) {
            const earlier = waiting.get(lane);
            waiting.set(lane, earlier ? join([earlier, bytes]) : bytes);
        }

        const yields = this.#outputs.map((lane) => new Yield(lane));
        while (this.#pushRound(waiting) + this.#pullRound(yields, Infinity) > 0) {
            // Each round makes room for the next.
        }

        this.#waiting = new Map(Array.from(waiting, ([lane, bytes]) => [lane, bytes.slice()]));
        return this.#results(yields);
    }

    /**
     * Where the inputs are whole: the next frames of each output, which are fewer only at its end.
     * @param {number} frames
     */
    pull(frames) {
        if (this.#inputs.length > 0) {
            throw badInput("the inputs are streamed, so `push` returns the results");
        }
        if (int64(frames, "the number of frames") < 1) {
            throw badInput(`a pull takes at least 1 frame, and not ${frames}`);
        }
        return this.#drain(frames);
    }

    /** Ends the signal, and returns the rest of each output. */
    flush() {
        const engine = this.#engine;
        for (const { name } of this.#waiting.keys()) {
            throw badInput(`input "${name}" is longer than the other streamed inputs`);
        }

        engine.check(engine.api.rn_stream_flush(this.#handle));
        return this.#drain(Infinity);
    }

    /**
     * Changes an input that is not streamed, from the next push on.
     * @param {string} name
     * @param {import("./transfer.js").TensorLike} value
     */
    setInput(name, value) {
        setStreamInput(this.#engine, this.#handle, name, value);
    }

    /** Starts a new signal. */
    reset() {
        this.#engine.api.rn_stream_reset(this.#handle);
        this.#waiting = new Map();
    }

    /** A stream at the same point of the same signal, which goes on by itself. */
    clone() {
        const engine = this.#engine;
        const twin = new Stream(
            this.#model,
            engine.result(engine.api.rn_stream_clone, this.#handle),
        );
        for (const [lane, bytes] of this.#waiting) {
            twin.#waiting.set(twin.#inputs[this.#inputs.indexOf(lane)], bytes);
        }
        return twin;
    }

    /** Gives the stream's memory back to its session. */
    close() {
        if (this.#handle !== 0 && !this.#model.isReleased) {
            this.#engine.api.free(this.#staging);
            this.#engine.api.rn_stream_close(this.#handle);
        }
        this.#handle = 0;
    }

    get #engine() {
        if (this.#handle === 0) {
            throw badInput("the stream has been closed");
        }
        return this.#model.engine;
    }

    /** @param {Lane} lane */
    #describeOutput({ name, type, dims, index }) {
        const { api, slot, view } = this.#engine;
        api.rn_stream_output_rate(
            this.#handle,
            index,
            slot,
            slot + BigInt64Array.BYTES_PER_ELEMENT,
        );
        const [frames, inputFrames] = Array.from(new BigInt64Array(view.buffer, slot, 2), Number);
        const lookahead = Number(api.rn_stream_output_lookahead(this.#handle, index));

        const rate = frames / (inputFrames || 1);
        return { name, type, dims, rate, lookahead: lookahead < 0 ? null : lookahead };
    }

    /**
     * @param {NumberData | Readonly<Record<string, NumberData>>} chunk
     * @returns {[Lane, Uint8Array][]}
     */
    #arrivals(chunk) {
        const lanes = this.#inputs;
        const names = () => listed(lanes.map(({ name }) => name));
        if (lanes.length === 0) {
            throw badInput("the inputs are whole, since time is an output's axis: call `pull`");
        }

        if (kindOf(chunk) !== "object" || chunk === null || chunk instanceof Tensor) {
            if (lanes.length > 1) {
                throw badInput(`give the chunks as an object, by name: ${names()}`);
            }
            return [[lanes[0], bytesOf(lanes[0], /** @type {NumberData} */ (chunk))]];
        }

        return Object.entries(chunk).map(([name, data]) => {
            const lane = lanes.find((candidate) => candidate.name === name);
            if (lane === undefined) {
                throw badInput(`"${name}" is not among the streamed inputs: ${names()}`);
            }
            return [lane, bytesOf(lane, data)];
        });
    }

    /** @param {Lane} lane */
    #room(lane) {
        return Math.floor(this.#stagingBytes / Math.max(lane.frameBytes, 1));
    }

    /** @param {Map<Lane, Uint8Array>} waiting */
    #pushRound(waiting) {
        const engine = this.#engine;
        let total = 0;

        for (const [lane, bytes] of waiting) {
            const count = Math.min(bytes.length / lane.frameBytes, this.#room(lane));
            engine.write(this.#staging, bytes.subarray(0, count * lane.frameBytes));

            const push = engine.api.rn_stream_push;
            const taken = engine.result(push, this.#handle, lane.index, this.#staging, count);
            total += taken;

            const rest = bytes.subarray(taken * lane.frameBytes);
            if (rest.length > 0) {
                waiting.set(lane, rest);
            } else {
                waiting.delete(lane);
            }
        }
        return total;
    }

    /**
     * @param {Yield[]} yields
     * @param {number} most frames of each, in all
     */
    #pullRound(yields, most) {
        const engine = this.#engine;
        const staging = this.#staging;
        let total = 0;

        for (const own of yields) {
            const { lane } = own;
            const wanted = Math.min(most - own.frames, this.#room(lane));
            const pull = engine.api.rn_stream_pull;
            const pulled = engine.result(pull, this.#handle, lane.index, staging, wanted);

            if (pulled > 0) {
                own.pieces.push(engine.bytes.slice(staging, staging + pulled * lane.frameBytes));
                own.frames += pulled;
                total += pulled;
            }
        }
        return total;
    }

    /** @param {number} most */
    #drain(most) {
        const yields = this.#outputs.map((lane) => new Yield(lane));
        while (this.#pullRound(yields, most) > 0) {
            // One output may wait for room in another.
        }
        return this.#results(yields);
    }

    /**
     * @param {Yield[]} yields
     * @returns {Record<string, Tensor>}
     */
    #results(yields) {
        return Object.fromEntries(yields.map((own) => [own.lane.name, own.toTensor()]));
    }
}
