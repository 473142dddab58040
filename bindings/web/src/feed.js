// One input of a session: the memory that it is bound to, which later runs use again.

import { Scope } from "./engine.js";
import { TYPES } from "./tensor.js";
import { checked, copyShape, elementsOf } from "./transfer.js";

export class Feed {
    #session;
    #name;
    #scope;
    #address = 0;

    /** @type {{type: string, dims: readonly number[]} | null} What is bound, if reusable. */
    #bound = null;

    /**
     * @param {import("./engine.js").Engine} engine
     * @param {number} session an rn_session
     * @param {string} name
     */
    constructor(engine, session, name) {
        this.#session = session;
        this.#name = name;
        this.#scope = new Scope(engine);
    }

    /** @param {import("./transfer.js").TensorLike} given */
    set(given) {
        const tensor = checked(given);
        const { type, dims } = tensor;
        const scope = this.#scope;
        const { engine } = scope;

        const bound = this.#bound;
        const isAlike =
            bound?.type === type &&
            bound.dims.length === dims.length &&
            bound.dims.every((dim, axis) => dim === dims[axis]);
        if (isAlike) {
            engine.write(this.#address, elementsOf(scope, tensor));
            return;
        }

        this.#bound = null;
        scope.free();
        this.#address = scope.copy(elementsOf(scope, tensor));

        const layout = [TYPES[type].dtype, copyShape(scope, dims), dims.length];
        const name = scope.name(this.#name);
        engine.check(engine.api.rn_session_bind(this.#session, name, ...layout, this.#address));
        this.#bound = type === "string" ? null : { type, dims: [...dims] };
    }

    /** The input goes back to its default, if it has one. */
    unbind() {
        const { engine } = this.#scope;

        // This fails only for a name that the model lacks, which was never bound.
        engine.api.rn_session_unbind(this.#session, this.#scope.name(this.#name));
        this.#scope.free();
    }
}
