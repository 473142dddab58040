// One sound's way through the detector: from a source, through a RunnelNode, into a timeline.

import { RunnelNode } from "../src/audio_node.js";
import { Timeline } from "./timeline.js";

const MODEL = new URL("vad.onnx", import.meta.url);
const MODEL_RATE = 16000;
const REPORT_BLOCKS = 8;

/** The audio thread is ahead of the page, and needs notice to start a sound at a known frame. */
const LEAD_SECONDS = 0.15;

/** What to say when the microphone cannot be had, by the name of the browser's error. */
const MICROPHONE_PROBLEMS = new Map([
    [
        "NotAllowedError",
        "The microphone is blocked. Allow it in this site's settings, and try again.",
    ],
    ["NotFoundError", "No microphone was found. Plug one in, or open a file."],
    ["NotReadableError", "The microphone cannot be read. Another program may be using it."],
]);

/**
 * @typedef {object} Events
 * @property {(timeline: Timeline) => void} onprogress
 * @property {(error: Error) => void} onerror
 */

export class Listening {
    #context = new AudioContext();
    #events;
    #isStopped = false;

    /** @type {MediaStream | undefined} */
    #microphone;

    /** @param {Events} events */
    constructor(events) {
        this.#events = events;
    }

    /**
     * Plays a recording aloud.
     * @param {Blob} file
     * @param {string} name
     */
    async play(file, name) {
        const buffer = await this.#context.decodeAudioData(await file.arrayBuffer()).catch(() => {
            throw new Error(`“${name}” is not sound that this browser can play. Try WAV or MP3.`);
        });

        const source = new AudioBufferSourceNode(this.#context, { buffer });
        const start = await this.#detect(source, buffer.duration);
        source.connect(this.#context.destination);
        source.start(start);
    }

    async record() {
        if (!navigator.mediaDevices) {
            throw new Error(
                "Browsers give the microphone only to pages from https:// or localhost.",
            );
        }

        const mediaStream = await navigator.mediaDevices
            .getUserMedia({ audio: true })
            .catch((error) => {
                const problem = MICROPHONE_PROBLEMS.get(error.name);
                throw new Error(problem ?? `The microphone did not start: ${error.message}`);
            });
        this.#microphone = mediaStream;
        if (this.#isStopped) {
            this.stop();
            return;
        }

        mediaStream.getAudioTracks()[0].onended = () =>
            this.#events.onerror(new Error("The microphone was disconnected."));
        await this.#detect(
            new MediaStreamAudioSourceNode(this.#context, { mediaStream }),
            Infinity,
        );
    }

    stop() {
        this.#microphone?.getTracks().forEach((track) => track.stop());
        if (!this.#isStopped) {
            this.#isStopped = true;
            this.#context.close();
        }
    }

    /**
     * Returns the context's time at which the timeline starts.
     * @param {AudioNode} source
     * @param {number} seconds
     */
    async #detect(source, seconds) {
        const context = this.#context;
        const options = { axis: "samples", modelRate: MODEL_RATE, reportBlocks: REPORT_BLOCKS };
        const node = await RunnelNode.create(context, MODEL, options).catch((error) => {
            throw new Error(`The detector did not start: ${error.message}`);
        });

        const timeline = new Timeline(context.sampleRate, node.latency, seconds);
        const start = Math.ceil((context.currentTime + LEAD_SECONDS) * context.sampleRate);
        node.onerror = this.#events.onerror;
        node.onreport = (report) => {
            timeline.add(report, start);
            this.#events.onprogress(timeline);
        };

        // A node runs only on the way to the loudspeakers, but probabilities are not for hearing.
        source
            .connect(node)
            .connect(new GainNode(context, { gain: 0 }))
            .connect(context.destination);
        return start / context.sampleRate;
    }
}
