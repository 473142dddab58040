// What has been heard so far: a level and a probability for each 10 ms, and the speech among them.

export const STEPS_PER_SECOND = 100;
export const THRESHOLD = 0.5;

// In steps. The detector dips inside a phrase, so short gaps are bridged. It also starts
// at a click or at the onset of noise, so a stretch counts only once it is as long as a syllable.
const LONGEST_GAP = 10;
const SHORTEST_STRETCH = 8;

export class Timeline {
    /** @type {number[]} */
    peaks = [];

    /** @type {number[]} */
    probabilities = [];

    /** @type {{start: number, end: number}[]} In steps. The last may still grow. */
    stretches = [];

    /** The newest stretch, which may not count yet. */
    #latest = { start: 0, end: -Infinity };

    /**
     * @param {number} sampleRate
     * @param {number} latency the frames by which probabilities come after their sound
     * @param {number} seconds how long the sound is, or Infinity
     */
    constructor(sampleRate, latency, seconds) {
        this.framesPerStep = sampleRate / STEPS_PER_SECOND;
        this.latency = latency;
        this.steps = Math.floor(seconds * STEPS_PER_SECOND);
    }

    get isComplete() {
        return this.probabilities.length >= this.steps;
    }

    /**
     * @param {import("../src/audio_node.js").Report} report
     * @param {number} start the context's frame at which the sound began
     */
    add({ frame, inputs: [sound], outputs: [probability] }, start) {
        const first = frame - start;

        for (let i = Math.max(-first, 0); i < sound.length; i++) {
            const step = Math.floor((first + i) / this.framesPerStep);
            if (step < this.steps) {
                this.peaks[step] = Math.max(this.peaks[step] ?? 0, Math.abs(sound[i]));
            }
        }

        // A probability is held for its whole step, and is read in the middle.
        while (!this.isComplete) {
            const middle = (this.probabilities.length + 0.5) * this.framesPerStep;
            const place = Math.floor(middle) + this.latency - first;
            if (place >= probability.length) {
                break;
            }
            this.#addProbability(probability[place] ?? 0);
        }
    }

    /** @param {number} probability */
    #addProbability(probability) {
        const step = this.probabilities.push(probability) - 1;
        if (probability <= THRESHOLD) {
            return;
        }

        if (step - this.#latest.end > LONGEST_GAP) {
            this.#latest = { start: step, end: step };
        }

        const latest = this.#latest;
        latest.end = step + 1;
        if (latest.end - latest.start >= SHORTEST_STRETCH && this.stretches.at(-1) !== latest) {
            this.stretches.push(latest);
        }
    }
}
