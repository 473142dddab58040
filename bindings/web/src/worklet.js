// The audio thread's half of a RunnelNode. The build joins it with what it imports into one file.

import { Model } from "./model.js";
import { Processor } from "./processor.js";

/**
 * @typedef {object} OpenRequest
 * @property {Uint8Array} wasm
 * @property {import("./model.js").ModelFiles} files
 * @property {import("./processor.js").ProcessorOptions} options
 * @property {number} reportBlocks
 */

/**
 * Gathers blocks of every channel, and posts a copy whenever it is full. The buffer holds the
 * context's frame at the start, as a double, and then one channel after the other.
 */
class Report {
    #port;
    #start;
    #samples;
    #frames;
    #blockFrames;
    #silence;
    #filled = 0;

    /**
     * @param {MessagePort} port
     * @param {Processor} processor
     * @param {number} blocks
     */
    constructor(port, { blockFrames, inputChannels, outputChannels }, blocks) {
        this.#port = port;
        this.#frames = blocks * blockFrames;
        this.#blockFrames = blockFrames;
        this.#silence = new Float32Array(blockFrames);

        const size =
            (inputChannels + outputChannels) * this.#frames * Float32Array.BYTES_PER_ELEMENT;
        const buffer = new ArrayBuffer(Float64Array.BYTES_PER_ELEMENT + size);
        this.#start = new Float64Array(buffer, 0, 1);
        this.#samples = new Float32Array(buffer, this.#start.byteLength);
    }

    /**
     * @param {Float32Array[]} inputs
     * @param {Float32Array[]} outputs
     */
    add(inputs, outputs) {
        if (this.#filled === 0) {
            this.#start[0] = currentFrame;
        }

        const firstOutput = this.#samples.length / this.#frames - outputs.length;
        for (let i = 0; i < firstOutput + outputs.length; i++) {
            const input = i < inputs.length ? inputs[i] : this.#silence;
            const block = i < firstOutput ? input : outputs[i - firstOutput];
            this.#samples.set(block, i * this.#frames + this.#filled);
        }

        this.#filled += this.#blockFrames;
        if (this.#filled === this.#frames) {
            this.#port.postMessage(this.#samples.buffer);
            this.#filled = 0;
        }
    }
}

class RunnelProcessor extends AudioWorkletProcessor {
    /** @type {Processor | null} */
    #processor = null;

    /** @type {Report | null} */
    #report = null;

    /** @type {Float32Array[]} The model's channels, however many the node's output has. */
    #results = [];

    #hasFailed = false;
    #isClosed = false;

    constructor() {
        super();

        // Requests are answered in their order, and `open` is answered before another is sent.
        this.port.onmessage = async ({ data: { verb, values } }) => {
            try {
                const result = await /** @type {any} */ (this)[verb](...values);
                this.port.postMessage({ kind: "answer", result });
            } catch (error) {
                this.#post("refusal", error);
            }
        };
    }

    /** @param {OpenRequest} request */
    async open({ wasm, files, options, reportBlocks }) {
        const model = await Model.load(await WebAssembly.compile(wasm), files);
        const processor = new Processor(model, { ...options, sampleRate });
        const { latency, inputChannels, outputChannels, blockFrames } = processor;

        this.#results = Array.from({ length: outputChannels }, () => new Float32Array(blockFrames));
        this.#report = reportBlocks > 0 ? new Report(this.port, processor, reportBlocks) : null;
        this.#processor = processor;
        return { latency, inputChannels, outputChannels };
    }

    /** @type {Processor["setInput"]} */
    setInput(name, value) {
        this.#processor?.setInput(name, value);
    }

    flush() {
        this.#processor?.flush();
    }

    reset() {
        this.#processor?.reset();
        this.#hasFailed = false;
    }

    close() {
        this.#processor = null;
        this.#isClosed = true;
    }

    /**
     * @param {Float32Array[][]} inputs
     * @param {Float32Array[][]} outputs
     */
    process(inputs, outputs) {
        const processor = this.#processor;
        if (processor === null || this.#hasFailed) {
            return !this.#isClosed;
        }

        const input = inputs[0];
        try {
            processor.process(input, this.#results);
        } catch (error) {
            this.#hasFailed = true;
            this.#post("failure", error);
            return true;
        }

        const output = outputs[0];
        for (let i = 0; i < output.length && i < this.#results.length; i++) {
            output[i].set(this.#results[i]);
        }
        this.#report?.add(input, this.#results);
        return true;
    }

    /**
     * @param {string} kind
     * @param {any} error
     */
    #post(kind, error) {
        this.port.postMessage({ kind, code: error.code, message: error.message });
    }
}

registerProcessor("runnel", RunnelProcessor);
