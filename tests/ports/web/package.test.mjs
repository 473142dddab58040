// The package as a program in Node sees it. It runs where it was installed, beside models/.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";

import * as ort from "runnel-web";

const { env, InferenceSession, Tensor } = ort;

const load = (name, options) => InferenceSession.create(`models/${name}.onnx`, options);
const readFloats = (name) =>
    new Float32Array(Uint8Array.from(readFileSync(`models/${name}`)).buffer);
const floats = (data, dims) => new Tensor("float32", data, dims);
const listOf = (tensor) => Array.from(tensor.data);

const clip = readFloats("clip.f32");
const speech = readFloats("speech.f32");

function assertClose(actual, expected) {
    assert.equal(actual.length, expected.length);
    expected.forEach((value, i) => assert.ok(Math.abs(actual[i] - value) < 1e-4, `element ${i}`));
}

function streamClip(stream, chunk) {
    const results = [];
    for (let at = 0; at < clip.length; at += chunk) {
        results.push(...stream.push(clip.subarray(at, at + chunk)).speech.data);
    }
    return [...results, ...stream.flush().speech.data];
}

async function withSettings(settings, work) {
    env.wasm = settings;
    try {
        return await work();
    } finally {
        env.wasm = {};
    }
}

for (const simd of ["fixed", "relaxed"]) {
    describe(`the detector, with ${simd} SIMD`, () => {
        const loading = () => withSettings({ simd }, () => load("vad"));

        test("gives what ONNX Runtime gives", async () => {
            const results = await (await loading()).run({ audio: floats(clip, [1, clip.length]) });
            assert.deepEqual(results.speech.dims, [1, speech.length]);
            assertClose(results.speech.data, speech);
        });

        test("streams with the same bits for any chunks", async () => {
            const stream = (await loading()).openStream({ axis: "samples" });
            const whole = streamClip(stream, clip.length);
            assertClose(whole, speech);
            assert.equal(stream.outputs[0].rate, 1 / 160);

            for (const chunk of [7, 160, 1001]) {
                stream.reset();
                assert.deepEqual(streamClip(stream, chunk), whole);
            }
        });
    });
}

describe("loading", () => {
    test("takes a path, a URL, bytes, a part of a buffer and a Blob", async () => {
        const bytes = readFileSync("models/pair.onnx");
        const padded = Uint8Array.of(9, ...bytes, 9);
        const sources = [
            ["models/pair.onnx"],
            [pathToFileURL("models/pair.onnx")],
            [padded.subarray(1, -1)],
            [padded.buffer, 1, bytes.length, {}],
            [Uint8Array.from(bytes).buffer, { executionProviders: ["webgpu", { name: "wasm" }] }],
            [new Blob([bytes])],
        ];
        for (const source of sources) {
            assert.deepEqual((await InferenceSession.create(...source)).outputNames, [
                "sum",
                "product",
            ]);
        }
    });

    test("describes inputs as the file declares them", async () => {
        const { inputMetadata } = await load("pair");
        assert.deepEqual(inputMetadata, [
            { name: "x", isTensor: true, type: "float32", shape: ["n", 2] },
        ]);
    });

    test("takes external data, and names it when it is missing", async () => {
        const externalData = [{ path: "./weights.bin", data: "models/weights.bin" }];
        const session = await load("outside", { externalData });
        assert.deepEqual(listOf((await session.run({ x: floats([1, 1, 1, 1]) })).y), [2, 3, 4, 5]);
        await assert.rejects(load("outside"), { message: /weights\.bin.*externalData/ });
    });

    test("fixes the sizes that are overridden", async () => {
        const session = await load("pair", { freeDimensionOverrides: { n: 3 } });
        await assert.rejects(session.run({ x: floats([1, 2], [1, 2]) }), { message: /needs 3/ });
    });

    test("says what is wrong with a model, a path, a provider and a module", async () => {
        const cut = readFileSync("models/vad.onnx").subarray(0, 999);
        await assert.rejects(InferenceSession.create(cut), { code: "INVALID_MODEL" });
        await assert.rejects(InferenceSession.create({}), { code: "BAD_INPUT" });
        await assert.rejects(load("absent"), { code: "IO_ERROR", message: /absent\.onnx/ });
        await assert.rejects(load("pair", { executionProviders: ["webgl"] }), {
            message: /"webgl"/,
        });

        const moved = withSettings({ wasmPaths: "elsewhere/" }, () => load("pair"));
        await assert.rejects(moved, { message: /elsewhere\/runnel-relaxed\.wasm/ });
    });
});

describe("a session", () => {
    const samples = {
        float: ["float32", [1.5, -0]],
        double: ["float64", [Math.PI]],
        int8: ["int8", [-128, 127]],
        uint8: ["uint8", [255]],
        int16: ["int16", [-32768]],
        uint16: ["uint16", [65535]],
        int32: ["int32", [-(2 ** 31)]],
        uint32: ["uint32", [2 ** 32 - 1]],
        int64: ["int64", [-(2n ** 63n), 5]],
        uint64: ["uint64", [2n ** 64n - 1n]],
        bool: ["bool", [true, false]],
        float16: ["float16", Uint16Array.of(0x3c00)],
        string: ["string", ["", "100% é\n\0 語 😀"]],
    };
    for (const [name, [type, data]] of Object.entries(samples)) {
        test(`passes ${type} in and out`, async () => {
            const session = await load(`same-${name}`);
            for (const x of [new Tensor(type, data), new Tensor(type, data.slice(0, 0))]) {
                assert.deepEqual((await session.run({ x })).y, x);
            }
        });
    }

    test("packs two 4-bit numbers into a byte", async () => {
        const x = new Tensor("int4", Int8Array.of(0xe1, 0x07), [3]);
        const { wide, negated } = (await load("nibbles")).runSync({ x });
        assert.deepEqual(listOf(wide), [1, -2, 7]);
        assert.deepEqual(listOf(negated), [0x2f, 0x09]);
    });

    test("keeps earlier results while shapes change and memory grows", async () => {
        const session = await load("pair");
        const results = [1, 1, 3_000_000, 2].map((rows, turn) => {
            const x = floats(new Float32Array(2 * rows).fill(turn), [rows, 2]);
            return session.runSync({ x }).sum;
        });
        assert.deepEqual(
            results.map(({ data }) => data.at(-1)),
            [10, 11, 12, 13],
        );
    });

    test("forgets an input that a later run does not feed", async () => {
        const session = await load("pair");
        const x = floats([1, 2], [1, 2]);
        assert.deepEqual(listOf(session.runSync({ x, offset: floats([1]) }).sum), [2, 3]);
        assert.deepEqual(listOf(session.runSync({ x }).sum), [11, 12]);
        assert.throws(() => session.runSync({}), { code: "BAD_INPUT", message: /"x"/ });
    });

    test("gives only the outputs that are fetched, and fills tensors", async () => {
        const session = await load("pair");
        const feeds = { x: floats([1, 2], [1, 2]) };
        assert.deepEqual(Object.keys(await session.run(feeds, ["product"])), ["product"]);
        assert.deepEqual(Object.keys(await session.run(feeds, { tag: "t" })), ["sum", "product"]);

        const sum = floats([0, 0], [1, 2]);
        assert.equal((await session.run(feeds, { sum })).sum, sum);
        assert.deepEqual(listOf(sum), [11, 12]);
        await assert.rejects(session.run(feeds, { sum: floats([0]) }), { message: /\[1, 2\]/ });
        await assert.rejects(session.run(feeds, ["total"]), { message: /"total".*"sum"/ });
    });

    test("refuses bad inputs, and can be used again", async () => {
        const session = await load("pair");
        const x = floats([1, 2], [1, 2]);
        const mistakes = [
            [{ x: new Float32Array(2) }, /input "x".*Tensor.*Float32Array/],
            [{ x: new Tensor("int32", [1, 2], [1, 2]) }, /"x".*int32/],
            [{ x: floats([1, 2, 3], [1, 3]) }, /"x".*needs 2/],
            [{ x: { type: "float32", data: new Float32Array(2), dims: [9, 2] } }, /length 18/],
            [{ x, other: x }, /"other"/],
            [[x], /by name/],
        ];
        for (const [feeds, message] of mistakes) {
            await assert.rejects(session.run(feeds), { name: "RunnelError", message });
            assert.deepEqual(listOf((await session.run({ x })).sum), [11, 12]);
        }
    });

    test("refuses only the outputs that no Tensor holds", async () => {
        const session = await load("sequence");
        const feeds = { x: floats([1]) };
        await assert.rejects(session.run(feeds), { code: "UNSUPPORTED", message: /"items"/ });
        assert.deepEqual(listOf((await session.run(feeds, ["y"])).y), [-1]);
    });

    test("stops a run at its time limit", async () => {
        const feeds = { x: floats([1], []), turns: new Tensor("int64", [2n ** 40n], []) };
        await assert.rejects((await load("endless")).run(feeds, { timeLimit: 0.02 }), {
            code: "CANCELLED",
        });
    });

    test("ends its streams when it is released", async () => {
        const session = await load("vad");
        const stream = session.openStream({ axis: "samples" });
        await session.release();
        await assert.rejects(session.run({}), { message: /released/ });
        assert.throws(() => stream.push(clip), { message: /released/ });
        stream.close();
    });
});

describe("a stream", () => {
    test("takes interleaved frames, and a new value for a static input", async () => {
        const stream = (await load("gain")).openStream({
            axis: "time",
            inputs: { gain: floats([2]) },
        });
        assert.deepEqual(stream.push(Float32Array.of(1, 2, 3, 4)).y, floats([2, 4, 6, 8], [2, 2]));
        stream.setInput("gain", floats([-1]));
        assert.deepEqual(listOf(stream.push(Float32Array.of(1, 2)).y), [-1, -2]);
        assert.throws(() => stream.push(new Float32Array(3)), { message: /whole frames/ });
        assert.throws(() => stream.push([1, 2]), { message: /Float32Array/ });
    });

    test("keeps a copy of an input that is far ahead of another", async () => {
        const stream = (await load("mix")).openStream({ axis: "time" });
        const a = Float32Array.from({ length: 50_000 }, (_, i) => i);
        const expected = Array.from(a, (value) => value - 1);

        assert.equal(stream.push({ a }).y.size, 0);
        assert.throws(() => stream.flush(), { message: /"a" is longer/ });
        const b = a.fill(1);
        for (const each of [stream.clone(), stream]) {
            assert.deepEqual(listOf(each.push({ b }).y), expected);
        }
    });

    test("feeds a model's own state back", async () => {
        const stream = (await load("counter")).openStream({
            axis: "x:0",
            state: { next: "total" },
        });
        assert.deepEqual(listOf(stream.push(Float32Array.of(1, 2, 3)).y), [1, 3, 6]);
    });

    test("is pulled where time is an output's axis", async () => {
        const inputs = { x: floats([1, 2], [1, 1, 2]) };
        const stream = (await load("repeat")).openStream({ axis: "y:2", inputs });
        assert.deepEqual(
            [3, 3, 3].map((count) => listOf(stream.pull(count).y)),
            [[1, -1, 2], [-2], []],
        );
    });

    test("names what keeps a model from streaming, and a mistaken option", async () => {
        const session = await load("centre");
        assert.throws(() => session.openStream({ axis: "time" }), { code: "UNSUPPORTED" });
        assert.throws(() => session.openStream({ axes: "time" }), { message: /"axes".*"axis"/ });
    });
});

describe("a processor", () => {
    test("holds each of the detector's results, a constant time late", async () => {
        const processor = (await load("vad")).openProcessor({ axis: "samples", blockFrames: 100 });
        const held = new Float32Array(clip.length);
        for (let at = 0; at + 100 <= clip.length; at += 100) {
            processor.process([clip.subarray(at, at + 100)], [held.subarray(at, at + 100)]);
        }

        const expected = speech.subarray(0, -20);
        assertClose(
            expected.map((_, i) => held[processor.latency + 160 * i]),
            expected,
        );
        assert.throws(() => processor.process([clip], []), { message: /blockFrames is 100/ });
    });

    test("goes on after its session's memory has grown", async () => {
        const session = await load("gain");
        const gain = floats([3]);
        const processor = session.openProcessor({ axis: "time", inputs: { gain }, blockFrames: 1 });
        const block = [Float32Array.of(1), Float32Array.of(2)];

        processor.process(block, block);
        session.runSync({ x: floats(new Float32Array(4e6), [2e6, 2]), gain });
        processor.process(block, block);
        assert.deepEqual(block, [Float32Array.of(9), Float32Array.of(18)]);
    });
});
