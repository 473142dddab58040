// A loaded model. Each has an engine of its own, since an engine's memory can never shrink: it goes
// back to the system once nothing refers to the model.

import { Engine, int64 } from "./engine.js";
import { badInput } from "./error.js";
import { TYPE_OF_DTYPE } from "./tensor.js";

/**
 * All that a load takes, in a form that a message can carry.
 * @typedef {object} ModelFiles
 * @property {Uint8Array} model
 * @property {{path: string, data: Uint8Array}[]} externalData
 * @property {Record<string, number>} dims
 * @property {boolean} optimize
 */

/**
 * @typedef {{name: string, isTensor: false} | {name: string, isTensor: true,
 *     type: import("./tensor.js").TensorType, shape: readonly (number | string)[]}} ValueMetadata
 */

/**
 * @param {import("./engine.js").Scope} scope
 * @param {ModelFiles} files
 */
function makeOptions(scope, files) {
    const { engine } = scope;
    const { api } = engine;
    const options = scope.own(engine.result(api.rn_options_create), api.rn_options_free);

    api.rn_options_set_optimize(options, files.optimize);
    for (const [symbol, size] of Object.entries(files.dims)) {
        engine.check(api.rn_options_supply_dim(options, scope.name(symbol), int64(size, symbol)));
    }
    for (const { path, data } of files.externalData) {
        engine.within((inner) => {
            const location = inner.name(path);
            const bytes = inner.copy(data);
            engine.check(api.rn_options_supply_data_file(options, location, bytes, data.length));
        });
    }
    return options;
}

/**
 * @param {Engine} engine
 * @param {number} port an rn_port
 * @returns {ValueMetadata}
 */
function describePort(engine, port) {
    const { api } = engine;
    const name = engine.text(api.rn_port_name(port));
    const type = TYPE_OF_DTYPE.get(api.rn_port_dtype(port));
    if (type === undefined) {
        return { name, isTensor: false };
    }

    // An rn_declared_axis has an int64_t, a pointer and padding.
    const rank = api.rn_port_declared_shape(port, engine.slot);
    const axes = engine.word(engine.slot);
    const shape = Array.from({ length: rank }, (_, axis) => {
        const size = Number(engine.view.getBigInt64(axes + 16 * axis, true));
        return size >= 0 ? size : engine.text(engine.word(axes + 16 * axis + 8));
    });
    return { name, isTensor: true, type, shape };
}

/**
 * The engine's way out of missing external data is a folder, which a page does not have.
 * @param {Error} error
 */
function reworded(error) {
    const advice = /a model in memory has no folder.*/;
    error.message = error.message.replace(advice, "give that file in the option externalData");
    return error;
}

export class Model {
    /** @type {Engine | null} */
    #engine;

    /**
     * @param {WebAssembly.Module} module
     * @param {ModelFiles} files
     */
    static async load(module, files) {
        return new Model(await Engine.create(module), files);
    }

    /**
     * @param {Engine} engine
     * @param {ModelFiles} files
     */
    constructor(engine, files) {
        const { api } = engine;
        this.#engine = engine;

        const bytes = engine.allocate(files.model.length);
        engine.write(bytes, files.model);
        this.handle = engine.within((scope) => {
            const options = makeOptions(scope, files);
            try {
                return engine.result(api.rn_model_load_memory, bytes, files.model.length, options);
            } catch (error) {
                throw reworded(/** @type {Error} */ (error));
            }
        });

        /** @type {(count: Function, portAt: Function) => ValueMetadata[]} */
        const ports = (count, portAt) =>
            Array.from({ length: count(this.handle) }, (_, index) =>
                describePort(engine, portAt(this.handle, index)),
            );
        this.inputs = ports(api.rn_model_input_count, api.rn_model_input);
        this.outputs = ports(api.rn_model_output_count, api.rn_model_output);
    }

    get engine() {
        if (this.#engine === null) {
            throw badInput("the session has been released");
        }
        return this.#engine;
    }

    get isReleased() {
        return this.#engine === null;
    }

    release() {
        this.#engine = null;
    }
}
