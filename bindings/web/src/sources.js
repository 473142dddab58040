// Getting the bytes of the WebAssembly module and of models.

import { badInput, listed, RunnelError } from "./error.js";
import { kindOf } from "./tensor.js";

/**
 * Bytes, or where they are. In Node, text that is not an HTTP URL is a file's path.
 * @typedef {string | URL | ArrayBufferLike | ArrayBufferView | Blob} Source
 */

/**
 * ONNX Runtime Web's. Its other options are accepted, and change nothing.
 * @typedef {object} LoadOptions
 * @property {readonly (string | {name: string})[]} [executionProviders] must have "wasm" or "cpu"
 * @property {"disabled" | "basic" | "extended" | "layout" | "all"} [graphOptimizationLevel]
 * @property {Record<string, number>} [freeDimensionOverrides] fixes the sizes of named axes
 * @property {readonly (string | {path: string, data: Source})[]} [externalData] the files that hold
 *     the model's weights, each under the path that the model has for it
 */

/** @typedef {LoadOptions & Record<string, unknown>} SessionOptions */

/**
 * @typedef {object} WasmSettings
 * @property {string | {wasm?: string | URL}} [wasmPaths] the URL of the folder that holds the files
 *     of dist/, with its last slash, or of the module itself
 * @property {ArrayBufferLike | Uint8Array} [wasmBinary] the module, if the program has it already
 * @property {boolean | "fixed" | "relaxed"} [simd] By default, relaxed SIMD is used where it runs.
 *     With "fixed", results have the same bits on every processor.
 */

/**
 * Settings for every later load.
 * @type {{wasm: WasmSettings & Record<string, unknown>} & Record<string, unknown>}
 */
export const env = { wasm: {} };

// Bundlers find files that are named in just this way.
const packaged = {
    "runnel.wasm": () => new URL("../dist/runnel.wasm", import.meta.url),
    "runnel-relaxed.wasm": () => new URL("../dist/runnel-relaxed.wasm", import.meta.url),
};

const SPLAT = [0xfd, 0x0f];
const RELAXED_TRUNCATE = [0xfd, 0x81, 0x02];

/**
 * Whether a function is valid that makes a vector of the number 0 with these instructions.
 * @param {number[]} instructions
 */
function canRun(instructions) {
    const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
    const declarations = [1, 5, 1, 0x60, 0, 1, 0x7b, 3, 2, 1, 0];
    const body = [0, 0x41, 0, ...instructions, 0x0b];
    const code = [10, body.length + 2, 1, body.length, ...body];
    return WebAssembly.validate(Uint8Array.of(...header, ...declarations, ...code));
}

/** @param {string | URL} location */
async function download(location) {
    const isNode = /** @type {any} */ (globalThis).process?.versions?.node !== undefined;
    if (isNode && !/^(https?|data|blob):/i.test(`${location}`)) {
        // As a variable, the name is left alone by bundlers for browsers.
        const name = "node:fs/promises";
        const files = await import(/* webpackIgnore: true */ /* @vite-ignore */ name);
        return files.readFile(/^file:/i.test(`${location}`) ? new URL(location) : location);
    }

    const response = await fetch(location);
    if (!response.ok) {
        throw new Error(`the server answered ${response.status} ${response.statusText}`.trim());
    }
    return response.arrayBuffer();
}

/**
 * @param {Source} source
 * @returns {Promise<Uint8Array>}
 */
async function read(source) {
    if (ArrayBuffer.isView(source)) {
        return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
    }
    if (source instanceof Blob) {
        return new Uint8Array(await source.arrayBuffer());
    }
    if (typeof source === "string" || source instanceof URL) {
        const bytes = await download(source).catch((error) => {
            throw new RunnelError("IO_ERROR", `cannot read ${source}: ${error.message}`);
        });
        return read(bytes);
    }
    if (!kindOf(source).endsWith("ArrayBuffer")) {
        throw badInput(`a model must be a URL, a path, a Blob or bytes, but is ${kindOf(source)}`);
    }
    return new Uint8Array(source);
}

/**
 * Where one of the files of dist/ is, if the program has moved them.
 * @param {string} name
 */
export function movedFile(name) {
    const { wasmPaths } = env.wasm;
    return typeof wasmPaths === "string" ? wasmPaths + name : undefined;
}

/** @returns {Source} */
function moduleSource() {
    const { wasmBinary, wasmPaths, simd } = env.wasm;
    if (!canRun(SPLAT)) {
        throw new RunnelError("UNSUPPORTED", "this browser lacks WebAssembly's SIMD: update it");
    }

    const isRelaxed =
        simd === "relaxed" || (simd !== "fixed" && canRun([...SPLAT, ...RELAXED_TRUNCATE]));
    const name = isRelaxed ? "runnel-relaxed.wasm" : "runnel.wasm";
    const ownPath = typeof wasmPaths === "object" ? wasmPaths.wasm : undefined;
    return wasmBinary ?? ownPath ?? movedFile(name) ?? packaged[name]();
}

/** @param {Source} source */
async function compile(source) {
    const bytes = await read(source);
    const module = await WebAssembly.compile(bytes).catch((error) => {
        const name = source instanceof URL || typeof source === "string" ? source : "wasmBinary";
        throw new RunnelError("UNSUPPORTED", `cannot compile ${name}: ${error.message}`);
    });

    if (!WebAssembly.Module.exports(module).some(({ name }) => name === "rn_version")) {
        throw badInput("env.wasm names a module that is not Runnel's");
    }
    return { bytes, module };
}

/** @type {Map<unknown, ReturnType<typeof compile>>} */
const modules = new Map();

/** The module that `env` asks for, which is fetched and compiled once. A failure is not kept. */
export function loadModule() {
    const source = moduleSource();
    const key = source instanceof URL ? source.href : source;

    let loading = modules.get(key);
    if (loading === undefined) {
        loading = compile(source);
        loading.catch(() => modules.delete(key));
        modules.set(key, loading);
    }
    return loading;
}

/** @param {LoadOptions["executionProviders"]} providers */
function checkProviders(providers = []) {
    const names = providers.map((item) => (typeof item === "string" ? item : item.name));
    if (names.length > 0 && !names.includes("wasm") && !names.includes("cpu")) {
        const message = `Runnel cannot run on ${listed(names)}: add "wasm" to executionProviders`;
        throw new RunnelError("UNSUPPORTED", message);
    }
}

/**
 * @param {Source} source
 * @param {LoadOptions} options
 * @returns {Promise<import("./model.js").ModelFiles>}
 */
export async function readModel(source, options) {
    checkProviders(options.executionProviders);

    const files = (options.externalData ?? []).map(async (file) => {
        const { path, data } = typeof file === "string" ? { path: file, data: file } : file;
        return { path: path.replace(/^\.\//, ""), data: await read(data) };
    });
    const [model, externalData] = await Promise.all([read(source), Promise.all(files)]);

    return {
        model,
        externalData,
        dims: { ...options.freeDimensionOverrides },
        optimize: options.graphOptimizationLevel !== "disabled",
    };
}
