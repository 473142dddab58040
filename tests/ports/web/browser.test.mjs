// The demo and the AudioWorklet node in headless Chromium. It runs in the build's folder, which has
// web/ and models/, and leaves screenshots there.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { after, afterEach, describe, test } from "node:test";
import { pathToFileURL } from "node:url";

import { Chromium, serve } from "./chromium.mjs";

const server = await serve(".");
const browser = new Chromium(resolve("web/demo/clip.wav"));
after(() => browser.close().finally(server.close));

/** Where ONNX Runtime finds speech in the clip, in seconds. Gaps of up to 0.1 s are bridged. */
function referenceStretches() {
    const speech = new Float32Array(Uint8Array.from(readFileSync("models/speech.f32")).buffer);
    const marks = Array.from(speech, (value) => (value > 0.5 ? "#" : " ")).join("");
    const found = marks.matchAll(/#( {0,10}#)*/g);
    return Array.from(found, (match) => [match.index / 100, (match.index + match[0].length) / 100]);
}

let page;

async function openDemo() {
    page = await browser.open(`${server.origin}/web/demo/index.html`);
    await page.waitFor(() => !document.getElementById("clip").disabled);
}

async function closePage() {
    server.hidden.clear();
    await page.send("Page.close");
}

const click = (id) => page.call((id) => document.getElementById(id).click(), id);
const problem = () => page.waitFor(() => document.getElementById("problem").innerText);

async function choose(path) {
    const { result } = await page.send("Runtime.evaluate", {
        expression: 'document.getElementById("file")',
    });
    await page.send("DOM.setFileInputFiles", { objectId: result.objectId, files: [resolve(path)] });
}

async function shownStretches() {
    await page.waitFor(() => /of speech/.test(document.getElementById("status").innerText));
    const items = await page.call(() =>
        Array.from(document.querySelectorAll("li"), (li) => li.innerText),
    );
    return items.map((text) => text.match(/[\d.]+/g).map(Number));
}

async function assertFindsTheSpeech() {
    const expected = referenceStretches();
    const shown = await shownStretches();
    assert.equal(expected.length, 3);
    assert.equal(shown.length, 3, shown.join(" "));

    // The sound starts anywhere within one of the detector's frames, so an edge may move by two.
    const errors = shown.flat().map((time, i) => Math.abs(time - expected.flat()[i]));
    assert.ok(Math.max(...errors) < 0.025, `${shown.join(" ")} against ${expected.join(" ")}`);
}

async function screenshot(name) {
    const { data } = await page.send("Page.captureScreenshot");
    writeFileSync(`${name}.png`, Buffer.from(data, "base64"));
}

function setMicrophone(setting) {
    const permission = { name: "microphone" };
    return browser.send("Browser.setPermission", { origin: server.origin, permission, setting });
}

describe("the demo", () => {
    afterEach(closePage);

    test("finds the clip's three stretches of speech, with no special headers", async () => {
        await openDemo();
        assert.equal(await page.call(() => crossOriginIsolated), false);
        await click("clip");
        await assertFindsTheSpeech();
        await screenshot("demo");
    });

    test("names a file that is not sound, and then takes one that is", async () => {
        await openDemo();
        const features = [{ name: "prefers-color-scheme", value: "dark" }];
        await page.send("Emulation.setEmulatedMedia", { features });
        const phone = { width: 390, height: 844, deviceScaleFactor: 1, mobile: true };
        await page.send("Emulation.setDeviceMetricsOverride", phone);

        writeFileSync("<b>notes.txt", "no sound");
        await choose("<b>notes.txt");
        assert.match(await problem(), /<b>notes\.txt.* not sound/);
        await screenshot("demo-problem");

        await choose("web/demo/clip.wav");
        await assertFindsTheSpeech();
        await screenshot("demo-phone");
    });

    test("says that the microphone is blocked, and hears it once it is allowed", async () => {
        await openDemo();
        await setMicrophone("denied");
        await click("microphone");
        assert.match(await problem(), /microphone is blocked/);

        await setMicrophone("granted");
        await click("microphone");
        await page.waitFor(() => document.querySelectorAll("li").length >= 2);
        await click("stop");
        assert.ok((await shownStretches()).length >= 2);
    });

    for (const file of ["demo/vad.onnx", "dist/runnel-relaxed.wasm", "dist/worklet.js"]) {
        test(`says that the server lacks ${file}`, async () => {
            await openDemo();
            server.hidden.add(`/web/${file}`);
            await click("clip");
            assert.ok((await problem()).includes(file));
        });
    }

    test("says that it needs a server when it is opened as a file", async () => {
        page = await browser.open(pathToFileURL("web/demo/index.html").href);
        assert.match(await problem(), /Serve the folder/);
    });
});

/** The bytes that JavaScript allocates on the worklet's thread while `work` goes on. */
async function garbageOf(worklet, work) {
    const everything = {
        samplingInterval: 8,
        includeObjectsCollectedByMinorGC: true,
        includeObjectsCollectedByMajorGC: true,
    };
    await browser.send("HeapProfiler.startSampling", everything, worklet);
    await work();
    const { profile } = await browser.send("HeapProfiler.stopSampling", {}, worklet);

    const sum = (node, isOurs) => {
        const counts = isOurs || node.callFrame.url.endsWith("worklet.js");
        return node.children.reduce(
            (all, child) => all + sum(child, counts),
            counts ? node.selfSize : 0,
        );
    };
    return sum(profile.head, false);
}

describe("a RunnelNode", () => {
    afterEach(closePage);

    test("renders two channels, with a knob that was changed", async () => {
        await openDemo();
        const rendered = await page.call(async () => {
            const { RunnelNode } = await import("/web/src/audio_node.js");
            const { Tensor } = await import("/web/src/index.js");

            const context = new OfflineAudioContext(2, 256, 48000);
            const options = {
                axis: "time",
                channels: 2,
                inputs: { gain: new Tensor("float32", [1]) },
            };
            const node = await RunnelNode.create(context, "/models/gain.onnx", options);
            await node.setInput("gain", new Tensor("float32", [0.5]));
            const refusal = await node.setInput("gian", new Tensor("float32", [1])).catch(String);

            const buffer = context.createBuffer(2, 256, 48000);
            buffer.getChannelData(0).fill(1);
            buffer.getChannelData(1).fill(-0.5);
            const source = new AudioBufferSourceNode(context, { buffer });
            source.connect(node).connect(context.destination);
            source.start();

            const sound = await context.startRendering();
            return { refusal, channels: [0, 1].map((i) => [...new Set(sound.getChannelData(i))]) };
        });
        assert.deepEqual(rendered.channels, [[0.5], [-0.25]]);
        assert.match(rendered.refusal, /RunnelError.*"gian"/);
    });

    test("is refused for a model that cannot stream", async () => {
        await openDemo();
        const code = await page.call(async () => {
            const { RunnelNode } = await import("/web/src/audio_node.js");
            const creating = RunnelNode.create(new AudioContext(), "/models/centre.onnx", {
                axis: "time",
            });
            return creating.catch((error) => error.code);
        });
        assert.equal(code, "UNSUPPORTED");
    });

    test("makes no garbage while it runs and reports", async () => {
        await openDemo();
        const attaching = once(browser, "Target.attachedToTarget");
        await page.send("Target.setAutoAttach", {
            autoAttach: true,
            waitForDebuggerOnStart: false,
            flatten: true,
        });

        await page.call(async () => {
            const { RunnelNode } = await import("/web/src/audio_node.js");
            const context = new AudioContext({ sampleRate: 48000 });
            const options = { axis: "samples", modelRate: 16000, reportBlocks: 2 };
            const node = await RunnelNode.create(context, "/models/vad.onnx", options);

            const source = new OscillatorNode(context);
            source.connect(node).connect(context.destination);
            source.start();
            Object.assign(globalThis, { node, reports: 0 });
            node.onreport = () => globalThis.reports++;
        });
        const [{ sessionId: worklet }] = await attaching;
        const reports = async (count) => {
            await page.call(() => (globalThis.reports = 0));
            await page.waitFor((count) => globalThis.reports >= count, count);
        };

        // Until V8 has compiled the code, it allocates for that.
        await reports(1500);
        assert.equal(await garbageOf(worklet, () => reports(500)), 0);

        // A request does make some, which shows that the profiler would see it.
        assert.ok((await garbageOf(worklet, () => page.call(() => globalThis.node.reset()))) > 0);
    });
});
