// Tensors, as ONNX Runtime Web spells them.

import { badInput, listed } from "./error.js";

/**
 * @typedef {object} DataByType
 * @property {Float32Array} float32
 * @property {Uint8Array} uint8
 * @property {Int8Array} int8
 * @property {Uint16Array} uint16
 * @property {Int16Array} int16
 * @property {Int32Array} int32
 * @property {BigInt64Array} int64
 * @property {string[]} string
 * @property {Uint8Array} bool
 * @property {Uint16Array} float16 the bits
 * @property {Float64Array} float64
 * @property {Uint32Array} uint32
 * @property {BigUint64Array} uint64
 * @property {Uint8Array} uint4 two to a byte, the first in the low bits
 * @property {Int8Array} int4 the same
 */

/** @typedef {keyof DataByType} TensorType */
/** @typedef {DataByType[Exclude<TensorType, "string">]} NumberData */

/**
 * Each type's rn_dtype, and the array that holds it.
 * @type {Record<TensorType, {dtype: number, array: any, isPacked?: boolean}>}
 */
export const TYPES = {
    float32: { dtype: 1, array: Float32Array },
    uint8: { dtype: 2, array: Uint8Array },
    int8: { dtype: 3, array: Int8Array },
    uint16: { dtype: 4, array: Uint16Array },
    int16: { dtype: 5, array: Int16Array },
    int32: { dtype: 6, array: Int32Array },
    int64: { dtype: 7, array: BigInt64Array },
    string: { dtype: 8, array: Array },
    bool: { dtype: 9, array: Uint8Array },
    float16: { dtype: 10, array: Uint16Array },
    float64: { dtype: 11, array: Float64Array },
    uint32: { dtype: 12, array: Uint32Array },
    uint64: { dtype: 13, array: BigUint64Array },
    uint4: { dtype: 21, array: Uint8Array, isPacked: true },
    int4: { dtype: 22, array: Int8Array, isPacked: true },
};

const TYPE_NAMES = /** @type {TensorType[]} */ (Object.keys(TYPES));

/** Each type by its rn_dtype. */
export const TYPE_OF_DTYPE = new Map(TYPE_NAMES.map((type) => [TYPES[type].dtype, type]));

/**
 * "Float32Array" and the like. Unlike instanceof, it knows an array from another frame.
 * @param {any} data
 * @returns {string}
 */
export function kindOf(data) {
    return data?.[Symbol.toStringTag] ?? (Array.isArray(data) ? "Array" : typeof data);
}

/**
 * @param {any} data
 * @returns {TensorType}
 */
function inferType(data) {
    const kind = kindOf(data);
    const element = typeof data?.[0];
    if (kind === "Array" && (element === "string" || element === "boolean")) {
        return element === "string" ? "string" : "bool";
    }
    if (kind === "Uint8ClampedArray" || kind === "Float16Array") {
        return kind === "Float16Array" ? "float16" : "uint8";
    }

    const type = TYPE_NAMES.find((name) => TYPES[name].array.name === kind);
    if (type === undefined || type === "string") {
        throw badInput(`the type of a tensor does not follow from this ${kind}: name it first`);
    }
    return type;
}

/**
 * The array that a type needs. It shares a typed array's memory.
 * @param {TensorType} type
 * @param {any} data
 */
function dataFor(type, data) {
    const { array, isPacked } = TYPES[type];
    const kind = kindOf(data);

    if (kind === array.name) {
        return data;
    }
    if (
        (type === "uint8" && kind === "Uint8ClampedArray") ||
        (type === "float16" && kind === "Float16Array")
    ) {
        return new array(data.buffer, data.byteOffset, data.length);
    }
    if (kind === "Array" && type !== "float16" && !isPacked) {
        return array.from(data, type.endsWith("int64") ? BigInt : Number);
    }
    throw badInput(`the data of a ${type} tensor must be ${array.name}, but is ${kind}`);
}

/**
 * The number of elements, which the data must have.
 * @param {{type: TensorType, data: {length: number}, dims: readonly number[]}} tensor
 */
function checkedSize({ type, data, dims }) {
    let size = 1;
    for (const dim of dims) {
        if (!Number.isSafeInteger(dim) || dim < 0) {
            throw badInput(`dims must be whole numbers from 0 on, but are [${dims.join(", ")}]`);
        }
        size *= dim;
    }

    const needed = TYPES[type].isPacked ? Math.ceil(size / 2) : size;
    if (data.length !== needed) {
        throw badInput(
            `dims [${dims.join(", ")}] need data of length ${needed}, but it has ${data.length}`,
        );
    }
    return size;
}

/**
 * Elements in row-major order, in JavaScript's own memory.
 * @template {TensorType} [T=TensorType]
 */
export class Tensor {
    /**
     * Either `new Tensor(type, data, dims)` or `new Tensor(data, dims)`. A typed array is shared,
     * not copied. Without `dims`, the tensor is a list.
     * @param {T | NumberData | Uint8ClampedArray | readonly string[] | readonly boolean[]} type
     * @param {DataByType[T] | Uint8ClampedArray | readonly (number | bigint | boolean)[]} [data]
     * @param {readonly number[]} [dims]
     */
    constructor(type, data, dims) {
        const [name, elements, shape] = /** @type {[T, any, readonly number[] | undefined]} */ (
            typeof type === "string" ? [type, data, dims] : [inferType(type), type, data]
        );
        if (!TYPE_NAMES.includes(name)) {
            throw badInput(`"${name}" is not among the types of tensors: ${listed(TYPE_NAMES)}`);
        }

        /** @readonly */
        this.type = name;

        /** @readonly @type {DataByType[T]} */
        this.data = dataFor(name, elements);

        /** @readonly @type {readonly number[]} */
        this.dims = shape ?? [this.data.length];

        /** @readonly */
        this.size = checkedSize(this);
    }

    /** @returns {"cpu"} */
    get location() {
        return "cpu";
    }

    async getData() {
        return this.data;
    }

    /**
     * The same data under other dims.
     * @param {readonly number[]} dims
     * @returns {Tensor<T>}
     */
    reshape(dims) {
        return new Tensor(this.type, this.data, dims);
    }

    /** Does nothing, since a tensor holds only what the garbage collector frees. */
    dispose() {}
}
