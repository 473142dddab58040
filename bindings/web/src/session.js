// Running a model on whole tensors, as ONNX Runtime Web spells it.

import { badInput, listed } from "./error.js";
import { Feed } from "./feed.js";
import { Model } from "./model.js";
import { Processor } from "./processor.js";
import { loadModule, readModel } from "./sources.js";
import { Stream } from "./stream.js";
import { concerningInput, describe, readTensor } from "./transfer.js";

/** @typedef {import("./tensor.js").Tensor} Tensor */
/** @typedef {import("./sources.js").SessionOptions} SessionOptions */
/** @typedef {Readonly<Record<string, import("./transfer.js").TensorLike>>} Feeds */

/**
 * The outputs that are wanted: a list of names, or by name either null or a tensor to fill.
 * @typedef {readonly string[] | Readonly<Record<string, Tensor | null>>} Fetches
 */

/**
 * @typedef {object} RunOptions
 * @property {number} [timeLimit] the seconds after which the run fails
 * @property {string} [tag] has no effect, like the other options of ONNX Runtime Web
 * @property {number} [logSeverityLevel]
 * @property {number} [logVerbosityLevel]
 */

/**
 * @param {Tensor} target
 * @param {Tensor} result
 * @param {string} name
 */
function fill(target, result, name) {
    if (target.type !== result.type || `${target.dims}` !== `${result.dims}`) {
        throw badInput(
            `output "${name}" is ${result.type} [${result.dims.join(", ")}], but the tensor for ` +
                `it is ${target.type} [${target.dims.join(", ")}]`,
        );
    }

    if (Array.isArray(target.data)) {
        Object.assign(target.data, result.data);
    } else {
        target.data.set(/** @type {any} */ (result.data));
    }
    return target;
}

export class InferenceSession {
    #model;
    #handle;

    /** @type {Map<string, Feed>} */
    #feeds = new Map();

    /**
     * Loads a model. A buffer may be followed by the offset and the length of the model within it.
     * @param {import("./sources.js").Source} source
     * @param {SessionOptions | number} [options]
     * @param {SessionOptions | number} [length]
     * @param {SessionOptions} [laterOptions]
     * @returns {Promise<InferenceSession>}
     */
    static async create(source, options = {}, length, laterOptions) {
        if (typeof options === "number") {
            const buffer = /** @type {ArrayBufferLike} */ (source);
            return typeof length === "number"
                ? InferenceSession.create(new Uint8Array(buffer, options, length), laterOptions)
                : InferenceSession.create(new Uint8Array(buffer, options), length);
        }

        const [{ module }, files] = await Promise.all([loadModule(), readModel(source, options)]);
        return new InferenceSession(await Model.load(module, files));
    }

    /**
     * Use `create`.
     * @param {Model} model
     */
    constructor(model) {
        const { engine } = model;
        this.#model = model;
        this.#handle = engine.result(engine.api.rn_session_create, model.handle);

        /** @readonly @type {readonly import("./model.js").ValueMetadata[]} */
        this.inputMetadata = model.inputs;

        /** @readonly @type {readonly import("./model.js").ValueMetadata[]} */
        this.outputMetadata = model.outputs;

        /** @readonly @type {readonly string[]} */
        this.inputNames = model.inputs.map(({ name }) => name);

        /** @readonly @type {readonly string[]} */
        this.outputNames = model.outputs.map(({ name }) => name);
    }

    /**
     * Computes on the calling thread. The results are copies, which later runs leave alone.
     * @param {Feeds} feeds
     * @param {Fetches | RunOptions} [fetches] by default, every output
     * @param {RunOptions} [options]
     */
    async run(feeds, fetches, options) {
        return this.runSync(feeds, fetches, options);
    }

    /**
     * The same without a promise.
     * @param {Feeds} feeds
     * @param {Fetches | RunOptions} [fetches]
     * @param {RunOptions} [options]
     * @returns {Record<string, Tensor>}
     */
    runSync(feeds, fetches, options) {
        const { engine } = this.#model;
        const wanted = this.#outputsIn(fetches);
        const settings = wanted === null ? /** @type {RunOptions} */ (options ?? fetches) : options;

        this.#bind(feeds);
        engine.check(engine.api.rn_session_set_time_limit(this.#handle, settings?.timeLimit ?? 0));
        engine.check(engine.api.rn_session_run(this.#handle));

        const targets = Array.isArray(fetches) || !wanted ? null : /** @type {any} */ (fetches);
        const results = (wanted ?? this.outputNames).map((name) => {
            const result = this.#read(name);
            return [name, targets?.[name] ? fill(targets[name], result, name) : result];
        });
        return Object.fromEntries(results);
    }

    /**
     * Opens a stream, which shares the session's weights.
     * @param {import("./stream_options.js").StreamOptions} options
     */
    openStream(options) {
        return Stream.open(this.#model, options);
    }

    /**
     * Opens a stream that takes a block of sound and gives one of the same length.
     * @param {import("./processor.js").ProcessorOptions} options
     */
    openProcessor(options) {
        return new Processor(this.#model, options);
    }

    /** Ends the session, and its streams and processors. */
    async release() {
        this.#feeds.clear();
        this.#model.release();
    }

    /**
     * The names that `fetches` asks for. As in ONNX Runtime Web, an object that names no output is
     * taken for options, and gives null.
     * @param {Fetches | RunOptions | undefined} fetches
     * @returns {string[] | null}
     */
    #outputsIn(fetches) {
        if (fetches === undefined) {
            return null;
        }

        const names = Array.isArray(fetches) ? fetches : Object.keys(fetches);
        const unknown = names.filter((name) => !this.outputNames.includes(name));
        if (!Array.isArray(fetches) && unknown.length === names.length) {
            return null;
        }
        if (unknown.length > 0) {
            throw badInput(`"${unknown[0]}" is not among the outputs: ${listed(this.outputNames)}`);
        }
        return names;
    }

    /** @param {Feeds} feeds */
    #bind(feeds) {
        if (typeof feeds !== "object" || feeds === null || Array.isArray(feeds)) {
            throw badInput(`give the inputs as an object, by name: ${listed(this.inputNames)}`);
        }

        for (const [name, feed] of this.#feeds) {
            if (!Object.hasOwn(feeds, name)) {
                feed.unbind();
                this.#feeds.delete(name);
            }
        }

        for (const name of Object.keys(feeds)) {
            const feed = this.#feeds.get(name) ?? new Feed(this.#model.engine, this.#handle, name);
            this.#feeds.set(name, feed);
            concerningInput(name, () => feed.set(feeds[name]));
        }
    }

    /** @param {string} name */
    #read(name) {
        const { engine } = this.#model;
        const output = engine.api.rn_session_output_at(
            this.#handle,
            this.outputNames.indexOf(name),
        );
        const { type, dims } = describe(engine, output, name);
        return readTensor(engine, type, engine.api.rn_tensor_data(output), dims);
    }
}
