// Copying tensors into an engine's memory, and out of it.

import { WORD } from "./engine.js";
import { badInput, RunnelError } from "./error.js";
import { kindOf, Tensor, TYPE_OF_DTYPE, TYPES } from "./tensor.js";
import { encodeUtf8 } from "./utf8.js";

/** @typedef {import("./engine.js").Engine} Engine */
/** @typedef {import("./engine.js").Scope} Scope */
/** @typedef {import("./tensor.js").TensorType} TensorType */

/**
 * All that is read of a tensor. ONNX Runtime Web's has it too, as has one that came in a message.
 * @typedef {Pick<Tensor, "type" | "data" | "dims">} TensorLike
 */

/** The bytes of an rn_string. */
const STRING_BYTES = 2 * WORD;

/**
 * Says which input a failure of `work` concerns.
 * @template T
 * @param {string} name
 * @param {() => T} work
 */
export function concerningInput(name, work) {
    try {
        return work();
    } catch (error) {
        if (error instanceof RunnelError && !error.message.startsWith("input ")) {
            error.message = `input ${JSON.stringify(name)}: ${error.message}`;
        }
        throw error;
    }
}

/**
 * Checks a tensor again, since its data may have been detached or its dims changed.
 * @param {TensorLike} tensor
 */
export function checked(tensor) {
    if (typeof tensor?.type !== "string" || !Array.isArray(tensor.dims)) {
        throw badInput(`it must be a Tensor, but is ${kindOf(tensor)}`);
    }
    return new Tensor(tensor.type, tensor.data, tensor.dims);
}

/**
 * The elements as the engine lays them out. The bytes of strings go into `scope`.
 * @param {Scope} scope
 * @param {Tensor} tensor
 * @returns {ArrayBufferView}
 */
export function elementsOf(scope, { type, data, size }) {
    if (Array.isArray(data)) {
        const texts = data.map((text) => encodeUtf8(String(text)));
        return Uint32Array.from(texts.flatMap((bytes) => [scope.copy(bytes), bytes.length]));
    }
    if (type === "bool") {
        return /** @type {Uint8Array} */ (data).map((value) => (value ? 1 : 0));
    }
    if (!TYPES[type].isPacked) {
        return data;
    }

    return Int8Array.from({ length: size }, (_, i) => {
        const nibble = (Number(data[i >> 1]) >> (4 * (i & 1))) & 0xf;
        return type === "int4" ? (nibble << 28) >> 28 : nibble;
    });
}

/**
 * @param {Scope} scope
 * @param {readonly number[]} dims
 */
export function copyShape(scope, dims) {
    return scope.copy(BigInt64Array.from(dims, BigInt));
}

/**
 * Makes an rn_tensor that lasts as long as `scope`.
 * @param {Scope} scope
 * @param {TensorLike} given
 */
export function copyTensor(scope, given) {
    const { engine } = scope;
    const tensor = checked(given);

    const shape = copyShape(scope, tensor.dims);
    const data = scope.copy(elementsOf(scope, tensor));
    const dtype = TYPES[tensor.type].dtype;
    const handle = engine.result(engine.api.rn_tensor_wrap, dtype, shape, tensor.dims.length, data);
    return scope.own(handle, engine.api.rn_tensor_free);
}

/**
 * The type and the dims of an rn_tensor.
 * @param {Engine} engine
 * @param {number} handle
 * @param {string} name for the message
 */
export function describe(engine, handle, name) {
    const { api, view } = engine;

    const dtype = api.rn_tensor_dtype(handle);
    const type = TYPE_OF_DTYPE.get(dtype);
    if (type === undefined) {
        const own = engine.text(api.rn_dtype_name(dtype));
        throw new RunnelError("UNSUPPORTED", `"${name}" is of type ${own}, which no Tensor holds`);
    }

    const dims = [];
    const shape = api.rn_tensor_shape(handle) >>> 0;
    for (let axis = 0, rank = api.rn_tensor_rank(handle); axis < rank; axis++) {
        dims.push(Number(view.getBigInt64(shape + axis * BigInt64Array.BYTES_PER_ELEMENT, true)));
    }
    return { type, dims };
}

/**
 * Copies `count` elements out of the engine.
 * @param {Engine} engine
 * @param {TensorType} type
 * @param {number} address
 * @param {number} count
 * @returns {Tensor["data"]}
 */
function readElements(engine, type, address, count) {
    if (type === "string") {
        return Array.from({ length: count }, (_, i) => {
            const string = address + i * STRING_BYTES;
            return engine.text(engine.word(string), engine.word(string + WORD));
        });
    }

    const { array, isPacked } = TYPES[type];
    const elements = new array(engine.bytes.buffer, address, count);
    if (!isPacked) {
        return elements.slice();
    }

    /** @type {(_: unknown, i: number) => number} */
    const pair = (_, i) => (elements[2 * i] & 0xf) | (elements[2 * i + 1] << 4);
    return array.from({ length: Math.ceil(count / 2) }, pair);
}

/**
 * @param {Engine} engine
 * @param {TensorType} type
 * @param {number} address of the elements
 * @param {number[]} dims
 */
export function readTensor(engine, type, address, dims) {
    const count = dims.reduce((product, dim) => product * dim, 1);
    return new Tensor(type, readElements(engine, type, address >>> 0, count), dims);
}
