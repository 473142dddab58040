// One instance of the WebAssembly module: the C API, and the memory that it works in.

import { badInput, RunnelError } from "./error.js";
import { decodeUtf8, encodeUtf8 } from "./utf8.js";

/** The bytes of a pointer, and of a size_t. */
export const WORD = 4;

/** @type {import("./error.js").ErrorCode[]} By rn_status, from 1 on. */
const ERROR_CODES = [
    "INVALID_MODEL",
    "UNSUPPORTED",
    "BAD_INPUT",
    "IO_ERROR",
    "LIMIT",
    "OUT_OF_MEMORY",
    "CANCELLED",
];

const WASI_BAD_FILE = 8;
const LARGEST_BLOCK = 2 ** 31 - 1;
const SLOT_BYTES = 16;

// An AudioWorklet has only the coarser clock.
const clock = globalThis.performance ?? Date;

/**
 * The C library's system calls. There is a clock, and there are no files.
 * @param {WebAssembly.Module} module
 * @param {() => DataView} memory
 */
function systemCalls(module, memory) {
    /** @type {Record<string, Function>} */
    const calls = {};
    for (const { name } of WebAssembly.Module.imports(module)) {
        calls[name] = () => WASI_BAD_FILE;
    }

    /** @type {(id: number, precision: bigint, result: number) => number} */
    calls.clock_time_get = (_id, _precision, result) => {
        memory().setBigInt64(result >>> 0, BigInt(Math.round(clock.now() * 1e6)), true);
        return 0;
    };
    return calls;
}

export class Engine {
    /** @type {WebAssembly.Memory} */
    #memory;
    #bytes = new Uint8Array();
    #view = new DataView(this.#bytes.buffer);

    /** @param {WebAssembly.Module} module */
    static async create(module) {
        /** @type {Engine} */
        let engine;
        const imports = { wasi_snapshot_preview1: systemCalls(module, () => engine.view) };
        engine = new Engine(await WebAssembly.instantiate(module, imports));
        return engine;
    }

    /** @param {WebAssembly.Instance} instance */
    constructor({ exports }) {
        /** The C functions. An int64_t is a bigint, and a pointer past 2 GiB is negative. */
        this.api = /** @type {Record<string, (...values: any[]) => any>} */ (exports);
        this.#memory = /** @type {WebAssembly.Memory} */ (exports.memory);
        this.api._initialize();

        /** Room for what a call returns through pointers. */
        this.slot = this.allocate(SLOT_BYTES);
    }

    /** All of the memory. Any call that allocates may detach this, and every view of its buffer. */
    get bytes() {
        if (this.#bytes.length === 0) {
            this.#bytes = new Uint8Array(this.#memory.buffer);
            this.#view = new DataView(this.#memory.buffer);
        }
        return this.#bytes;
    }

    get view() {
        return this.bytes && this.#view;
    }

    /** @param {number} status an rn_status */
    check(status) {
        if (status !== 0) {
            throw new RunnelError(ERROR_CODES[status - 1], this.text(this.api.rn_last_error()));
        }
    }

    /**
     * Calls a function whose last argument takes a pointer or a size, and returns that.
     * @param {(...values: any[]) => number} call
     * @param {...unknown} values
     */
    result(call, ...values) {
        this.check(call(...values, this.slot));
        return this.word(this.slot);
    }

    /** @param {number} size */
    allocate(size) {
        const address = size <= LARGEST_BLOCK ? this.api.malloc(Math.max(size, 1)) >>> 0 : 0;
        if (address === 0) {
            throw new RunnelError(
                "OUT_OF_MEMORY",
                `WebAssembly has no room for ${size} bytes more`,
            );
        }
        return address;
    }

    /** @param {number} address */
    word(address) {
        return this.view.getUint32(address >>> 0, true);
    }

    /**
     * @param {number} address
     * @param {number} [length] by default, up to the first NUL
     */
    text(address, length) {
        const rest = this.bytes.subarray(address >>> 0);
        return decodeUtf8(rest.subarray(0, length ?? rest.indexOf(0)));
    }

    /**
     * @param {number} address
     * @param {ArrayBufferView} data
     */
    write(address, data) {
        this.bytes.set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength), address);
    }

    /**
     * Gives `work` a scope, and frees that afterwards.
     * @template T
     * @param {(scope: Scope) => T} work
     */
    within(work) {
        const scope = new Scope(this);
        try {
            return work(scope);
        } finally {
            scope.free();
        }
    }
}

/** Things in an engine's memory that are freed together. */
export class Scope {
    /** @type {(() => void)[]} */
    #cleanups = [];

    /** @param {Engine} engine */
    constructor(engine) {
        this.engine = engine;
    }

    /**
     * @param {number} address
     * @param {(address: number) => void} free
     */
    own(address, free) {
        this.#cleanups.push(() => free(address));
        return address;
    }

    /** @param {number} size */
    allocate(size) {
        return this.own(this.engine.allocate(size), this.engine.api.free);
    }

    /** @param {ArrayBufferView} data */
    copy(data) {
        const address = this.allocate(data.byteLength);
        this.engine.write(address, data);
        return address;
    }

    /**
     * A C string.
     * @param {string} text
     */
    name(text) {
        if (typeof text !== "string" || text.includes("\0")) {
            throw badInput(`${JSON.stringify(text)} is not a name`);
        }
        return this.copy(encodeUtf8(`${text}\0`));
    }

    free() {
        for (const cleanup of this.#cleanups.splice(0).reverse()) {
            cleanup();
        }
    }
}

/**
 * A whole number as an int64_t.
 * @param {number} value
 * @param {string} what for the message
 */
export function int64(value, what) {
    if (!Number.isSafeInteger(value)) {
        throw badInput(`${what} must be a whole number, and not ${value}`);
    }
    return BigInt(value);
}
