// Runs a program for WASI in Node, with the current folder as all of its file system.
//
//     node run_wasi.mjs PROGRAM [ARGUMENT ...]

import { readFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { WASI } from "node:wasi";

// With fast calls into its WASI, Node 20's garbage collector crashes on programs that grow large.
setFlagsFromString("--no-turbo-fast-api-calls");

const args = process.argv.slice(2);
const wasi = new WASI({ version: "preview1", args, preopens: { "/": "." }, returnOnExit: true });

const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), wasi.getImportObject());
process.exitCode = wasi.start(instance);
