// A node of Web Audio that streams its input through a model, on the audio thread.

import { badInput, RunnelError } from "./error.js";
import { loadModule, movedFile, readModel } from "./sources.js";
import { checked, concerningInput } from "./transfer.js";

/** @typedef {import("./transfer.js").TensorLike} TensorLike */

/**
 * @typedef {object} NodeOptions
 * @property {number} [modelRate] the sample rate that the model needs; by default the context's
 * @property {number} [channels] of the node's output, the model's first ones; 1 by default
 * @property {number} [reportBlocks] has `onreport` called once for so many blocks
 * @property {import("./sources.js").SessionOptions} [sessionOptions]
 */

/**
 * What went into the model and what came out, with an array for each channel.
 * @typedef {object} Report
 * @property {number} frame the context's, at the first of these samples
 * @property {Float32Array[]} inputs
 * @property {Float32Array[]} outputs which are `latency` frames behind the inputs
 */

const RENDER_QUANTUM = 128;
const MOST_CHANNELS = 32;

/** @type {WeakMap<BaseAudioContext, Promise<void>>} */
const worklets = new WeakMap();

/** @param {BaseAudioContext} context */
function addWorklet(context) {
    const url = movedFile("worklet.js") ?? new URL("../dist/worklet.js", import.meta.url);
    const adding =
        worklets.get(context) ??
        context.audioWorklet.addModule(url).catch((error) => {
            worklets.delete(context);
            throw new RunnelError("IO_ERROR", `cannot load ${url}: ${error.message}`);
        });
    worklets.set(context, adding);
    return adding;
}

/**
 * A tensor as a message can carry it.
 * @param {string} name
 * @param {TensorLike} value
 */
function plain(name, value) {
    return concerningInput(name, () => checked(value));
}

// A page that is not secure has no AudioWorkletNode, and should still get as far as the message.
const Base = globalThis.AudioWorkletNode ?? Object;

export class RunnelNode extends Base {
    /** The context's frames by which the output is late. */
    latency = 0;

    /** The model's channels. The node's input is mixed up or down to that many. */
    inputChannels = 0;
    outputChannels = 0;

    /** @type {((report: Report) => void) | null} */
    onreport = null;

    /** @type {((error: Error) => void) | null} A failure silences the node until `reset`. */
    onerror = null;

    /** @type {{resolve: (result: any) => void, reject: (error: Error) => void}[]} */
    #unanswered = [];

    /** @type {Error | null} Why no more requests can be answered. */
    #end = null;

    /**
     * Loads the model on the audio thread, which plays nothing meanwhile.
     * @param {BaseAudioContext} context
     * @param {import("./sources.js").Source} model
     * @param {import("./stream_options.js").StreamOptions & NodeOptions} options
     */
    static async create(context, model, options) {
        const { channels = 1, reportBlocks = 0, sessionOptions = {}, ...rest } = options;
        if (!context.audioWorklet) {
            const message = "an AudioWorklet needs a page from https:// or from localhost";
            throw new RunnelError("UNSUPPORTED", message);
        }
        if (!Number.isInteger(reportBlocks) || reportBlocks < 0) {
            throw badInput(`reportBlocks must be a whole number, and not ${reportBlocks}`);
        }

        const given = Object.entries(rest.inputs ?? {});
        const inputs = Object.fromEntries(given.map(([name, value]) => [name, plain(name, value)]));
        const blockFrames = /** @type {any} */ (context).renderQuantumSize ?? RENDER_QUANTUM;
        const [{ bytes }, files] = await Promise.all([
            loadModule(),
            readModel(model, sessionOptions),
            addWorklet(context),
        ]);

        const node = new RunnelNode(context, channels);
        try {
            const settings = { ...rest, inputs, blockFrames };
            await node.#open({ wasm: bytes, files, options: settings, reportBlocks });
        } catch (error) {
            await node.close();
            throw error;
        }
        return node;
    }

    /**
     * Use `create`.
     * @param {BaseAudioContext} context
     * @param {number} channels
     */
    constructor(context, channels) {
        super(context, "runnel", {
            outputChannelCount: [channels],
            channelCount: 1,
            channelCountMode: "explicit",
        });

        this.port.onmessage = ({ data }) => this.#receive(data);
        this.addEventListener("processorerror", () => {
            this.#end = new Error("the AudioWorklet has crashed");
            this.#unanswered
                .splice(0)
                .forEach(({ reject }) => reject(/** @type {Error} */ (this.#end)));
            this.#fail(this.#end);
        });
    }

    /**
     * Changes an input that is not streamed, between two blocks.
     * @param {string} name
     * @param {TensorLike} value
     * @returns {Promise<void>}
     */
    async setInput(name, value) {
        return this.#request("setInput", name, plain(name, value));
    }

    /**
     * Ends the signal. The node then ignores its input, and gives the model's tail and silence.
     * @returns {Promise<void>}
     */
    flush() {
        return this.#request("flush");
    }

    /**
     * Starts a new signal.
     * @returns {Promise<void>}
     */
    reset() {
        return this.#request("reset");
    }

    /** Stops the node for good, and lets go of the model. */
    async close() {
        this.disconnect();
        if (this.#end === null) {
            this.#request("close");
            this.#end = badInput("the node has been closed");
        }
    }

    /** @param {import("./worklet.js").OpenRequest} request */
    async #open(request) {
        const { latency, inputChannels, outputChannels } = await this.#request("open", request);
        if (inputChannels > MOST_CHANNELS) {
            const message = `the model takes ${inputChannels} channels, but Web Audio has 32`;
            throw new RunnelError("UNSUPPORTED", message);
        }

        this.latency = latency;
        this.inputChannels = inputChannels;
        this.outputChannels = outputChannels;
        this.channelCount = inputChannels;
    }

    /**
     * @param {string} verb a method of the worklet's processor
     * @param {...unknown} values
     * @returns {Promise<any>}
     */
    #request(verb, ...values) {
        return new Promise((resolve, reject) => {
            if (this.#end !== null) {
                throw this.#end;
            }
            this.port.postMessage({ verb, values });
            this.#unanswered.push({ resolve, reject });
        });
    }

    /** @param {any} message */
    #receive(message) {
        if (message instanceof ArrayBuffer) {
            this.#report(message);
            return;
        }
        if (message.kind === "answer") {
            this.#unanswered.shift()?.resolve(message.result);
            return;
        }

        const { code, message: text } = message;
        const error = code ? new RunnelError(code, text) : new Error(text);
        if (message.kind === "refusal") {
            this.#unanswered.shift()?.reject(error);
        } else {
            this.#fail(error);
        }
    }

    /** @param {Error} error */
    #fail(error) {
        if (this.onerror === null) {
            throw error;
        }
        this.onerror(error);
    }

    /** @param {ArrayBuffer} buffer */
    #report(buffer) {
        const [frame] = new Float64Array(buffer, 0, 1);
        const samples = new Float32Array(buffer, Float64Array.BYTES_PER_ELEMENT);
        const count = this.inputChannels + this.outputChannels;
        const frames = samples.length / count;
        const channels = Array.from({ length: count }, (_, i) =>
            samples.subarray(i * frames, (i + 1) * frames),
        );

        const outputs = channels.splice(this.inputChannels);
        this.onreport?.({ frame, inputs: channels, outputs });
    }
}
