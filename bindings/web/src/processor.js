// A stream for an audio callback: a block goes in, and one of the same length comes out.

import { int64, Scope, WORD } from "./engine.js";
import { badInput } from "./error.js";
import { makeStreamOptions, setStreamInput } from "./stream_options.js";

/**
 * @typedef {object} BlockOptions
 * @property {number} [modelRate] the sample rate that the model needs
 * @property {number} [sampleRate] that of the blocks. If the two differ, sound is resampled
 * @property {number} [blockFrames] the frames in each block; 128 by default, as in Web Audio
 */

/** @typedef {import("./stream_options.js").StreamOptions & BlockOptions} ProcessorOptions */

const RENDER_QUANTUM = 128;
const LARGEST_INT = 2 ** 31 - 1;

/**
 * @param {number} value
 * @param {string} what
 * @param {number} least
 */
function checkedInt(value, what, least) {
    if (int64(value, what) < least || value > LARGEST_INT) {
        throw badInput(`${what} must be from ${least} to ${LARGEST_INT}, and not ${value}`);
    }
    return value;
}

/** A block of each channel in the engine's memory, and the C array of pointers to them. */
class Channels {
    /** @type {Float32Array[]} */
    views = [];

    /**
     * @param {Scope} scope
     * @param {number} count
     * @param {number} frames
     */
    constructor(scope, count, frames) {
        const size = frames * Float32Array.BYTES_PER_ELEMENT;
        this.frames = frames;
        this.addresses = Uint32Array.from({ length: count }, () => scope.allocate(size));
        this.pointers = scope.allocate(count * WORD);
        scope.engine.write(this.pointers, this.addresses);
    }

    /** @param {ArrayBufferLike} memory */
    lookInto(memory) {
        this.views = Array.from(this.addresses, (at) => new Float32Array(memory, at, this.frames));
    }
}

/**
 * The input channels are the elements of a frame of each streamed input, and the output channels
 * those of each output. An output that is slower than sound, such as a probability, holds each of
 * its frames until the next.
 */
export class Processor {
    #model;
    #handle;
    #inputs;
    #outputs;
    #scope;

    /** @type {Uint8Array | null} What the channels look into. */
    #memory = null;

    /**
     * Use a session's `openProcessor`.
     * @param {import("./model.js").Model} model
     * @param {ProcessorOptions} options
     */
    constructor(model, options) {
        const { modelRate = 0, sampleRate = 0, blockFrames = RENDER_QUANTUM, ...rest } = options;
        const rates = [
            checkedInt(modelRate, "modelRate", 0),
            checkedInt(sampleRate, "sampleRate", 0),
        ];
        const { engine } = model;
        const { api } = engine;
        this.#model = model;

        /** @readonly */
        this.blockFrames = checkedInt(blockFrames, "blockFrames", 1);

        this.#handle = engine.within((scope) => {
            const made = makeStreamOptions(scope, rest);
            return engine.result(api.rn_processor_open, model.handle, made, ...rates);
        });

        /** @readonly @type {number} The frames by which the output is late. It starts as zeros. */
        this.latency = api.rn_processor_latency(this.#handle);

        /** @readonly @type {number} */
        this.inputChannels = api.rn_processor_input_channels(this.#handle);

        /** @readonly @type {number} */
        this.outputChannels = api.rn_processor_output_channels(this.#handle);

        const scope = new Scope(engine);
        scope.own(this.#handle, api.rn_processor_close);
        try {
            this.#inputs = new Channels(scope, this.inputChannels, blockFrames);
            this.#outputs = new Channels(scope, this.outputChannels, blockFrames);
        } catch (error) {
            scope.free();
            throw error;
        }
        this.#scope = scope;
    }

    /**
     * Takes and fills an array of `blockFrames` samples for each channel. Missing inputs are
     * silence, and missing outputs are skipped. It makes no garbage, unless it fails or something
     * else has made the session's memory grow.
     * @param {readonly Float32Array[]} inputs
     * @param {readonly Float32Array[]} outputs
     */
    process(inputs, outputs) {
        const engine = this.#engine;
        if (this.#memory !== engine.bytes) {
            this.#memory = engine.bytes;
            this.#inputs.lookInto(this.#memory.buffer);
            this.#outputs.lookInto(this.#memory.buffer);
        }
        this.#checkBlock(inputs, this.inputChannels);
        this.#checkBlock(outputs, this.outputChannels);

        // An iterator would be garbage, as would a sample that JavaScript reads by itself.
        for (let i = 0; i < this.inputChannels; i++) {
            if (i < inputs.length) {
                this.#inputs.views[i].set(inputs[i]);
            } else {
                this.#inputs.views[i].fill(0);
            }
        }

        const run = engine.api.rn_processor_run;
        engine.check(
            run(this.#handle, this.#inputs.pointers, this.#outputs.pointers, this.blockFrames),
        );

        for (let i = 0; i < outputs.length; i++) {
            outputs[i].set(this.#outputs.views[i]);
        }
    }

    /**
     * Changes an input that is not streamed, from the next block on.
     * @param {string} name
     * @param {import("./transfer.js").TensorLike} value
     */
    setInput(name, value) {
        const engine = this.#engine;
        setStreamInput(engine, engine.api.rn_processor_stream(this.#handle), name, value);
    }

    /** Ends the signal. Later blocks ignore their input, and give the tail and then silence. */
    flush() {
        this.#engine.check(this.#engine.api.rn_processor_flush(this.#handle));
    }

    /** Starts a new signal, also after a failure. */
    reset() {
        this.#engine.api.rn_processor_reset(this.#handle);
    }

    /** Gives the processor's memory back to its session. */
    close() {
        this.#scope.free();
        this.#handle = 0;
    }

    get #engine() {
        if (this.#handle === 0) {
            throw badInput("the processor has been closed");
        }
        return this.#model.engine;
    }

    /**
     * @param {readonly Float32Array[]} channels
     * @param {number} most
     */
    #checkBlock(channels, most) {
        if (channels.length > most) {
            throw badInput(`a block has ${channels.length} channels, but the model has ${most}`);
        }
        for (let i = 0; i < channels.length; i++) {
            if (channels[i].length !== this.blockFrames) {
                const { length } = channels[i];
                throw badInput(
                    `a block has ${length} frames, but blockFrames is ${this.blockFrames}`,
                );
            }
        }
    }
}
