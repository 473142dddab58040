// Times one workload on each engine in turns, and prints their median milliseconds as JSON.

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";

const job = JSON.parse(process.argv[2]);
const runnel = await import(pathToFileURL(job.runnel));
const peer = await import(pathToFileURL(job.peer));

const ARRAYS = {
    float32: Float32Array,
    int32: Int32Array,
    int64: BigInt64Array,
    uint8: Uint8Array,
    bool: Uint8Array,
};

// Beyond the case's own tolerance, as a share of an output's largest value.
const ALLOWED_ERROR = 0.001;

// Until then, V8 may still be compiling the functions that turned out to be hot.
const WARMING_MS = 400;
const WARMING_RUNS = 3;
const TURNS = 8;

function readData({ type, path }) {
    return new ARRAYS[type](Uint8Array.from(readFileSync(path)).buffer);
}

function check(engine, results) {
    for (const output of job.outputs) {
        const expected = Array.from(readData(output), Number);
        const { data } = results[output.name];
        const largest = expected.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
        const allowed = job.tolerance + ALLOWED_ERROR * largest;

        const isClose = (value, i) => Math.abs(Number(data[i]) - value) <= allowed;
        if (data.length !== expected.length || !expected.every(isClose)) {
            throw new Error(`${engine} gets output "${output.name}" of ${job.model} wrong`);
        }
    }
}

/** Runs at least once, and returns each run's time. */
async function timeRuns(run, milliseconds) {
    const times = [];
    const end = performance.now() + milliseconds;
    do {
        const start = performance.now();
        await run();
        times.push(performance.now() - start);
    } while (performance.now() < end);
    return times;
}

async function start(name, api, settings) {
    Object.assign(api.env.wasm, settings);
    const externalData = job.externalData.map((path) => ({
        path: basename(path),
        data: readFileSync(path),
    }));
    const session = await api.InferenceSession.create(readFileSync(job.model), {
        externalData,
        logSeverityLevel: 3,
    });

    const feeds = {};
    for (const input of job.inputs) {
        feeds[input.name] = new api.Tensor(input.type, readData(input), input.dims);
    }

    const run = () => session.run(feeds);
    check(name, await run());
    for (let i = 0; i < WARMING_RUNS; i++) {
        await timeRuns(run, WARMING_MS / WARMING_RUNS);
    }
    return { name, run, turns: [] };
}

function median(values) {
    return values.sort((left, right) => left - right)[values.length >> 1];
}

const engines = [
    await start("peer", peer, { numThreads: 1 }),
    await start("fixed", runnel, { simd: "fixed" }),
    await start("relaxed", runnel, { simd: "relaxed" }),
];

for (let turn = 0; turn < TURNS; turn++) {
    for (const { run, turns } of engines) {
        turns.push(median(await timeRuns(run, (job.seconds * 1000) / TURNS / engines.length)));
    }
}
console.log(
    JSON.stringify(Object.fromEntries(engines.map(({ name, turns }) => [name, median(turns)]))),
);
