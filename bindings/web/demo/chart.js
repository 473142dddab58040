// Draws a timeline: the waveform with its speech marked, the probability below it, and a time axis.

import { STEPS_PER_SECOND, THRESHOLD } from "./timeline.js";

/** @typedef {import("./timeline.js").Timeline} Timeline */

/** A sound without an end scrolls by, so many steps at a time. */
const LIVE_STEPS = 10 * STEPS_PER_SECOND;

// In CSS pixels.
const AXIS_HEIGHT = 26;
const CURVE_HEIGHT = 56;
const GAP = 14;
const BAR_PITCH = 3;
const TICK_PITCH = 80;

const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600];

/** Quieter sound than this is not scaled up to fill the chart. */
const QUIETEST_PEAK = 0.05;

/** @param {number[]} values */
function largest(values) {
    return values.reduce((most, value) => Math.max(most, value), 0);
}

class Chart {
    /**
     * @param {HTMLCanvasElement} canvas
     * @param {Timeline} timeline
     */
    constructor(canvas, timeline) {
        this.width = canvas.clientWidth;
        this.height = canvas.clientHeight - AXIS_HEIGHT;
        canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
        canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);

        this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
        this.pen.scale(devicePixelRatio, devicePixelRatio);
        this.style = getComputedStyle(canvas);

        const isLive = timeline.steps === Infinity;
        this.timeline = timeline;
        this.span = isLive ? LIVE_STEPS : Math.max(timeline.steps, 1);
        this.first = isLive ? Math.max(timeline.peaks.length - LIVE_STEPS, 0) : 0;
    }

    /** @param {string} name */
    color(name) {
        return this.style.getPropertyValue(`--${name}`);
    }

    /** @param {number} step */
    x(step) {
        return ((step - this.first) / this.span) * this.width;
    }

    /**
     * The largest of the values in each group of steps that is at least `pitch` wide.
     * @param {number[]} values
     * @param {number} pitch
     */
    columns(values, pitch) {
        const size = Math.ceil((this.span * pitch) / this.width);
        const columns = [];
        for (let step = this.first - (this.first % size); step < values.length; step += size) {
            const value = largest(values.slice(step, step + size));
            columns.push({ step, end: step + size, value });
        }
        return columns;
    }

    drawAxis() {
        const { pen } = this;
        const least = (this.span / STEPS_PER_SECOND) * (TICK_PITCH / this.width);
        const pitch = (TICK_SECONDS.find((tick) => tick >= least) ?? least) * STEPS_PER_SECOND;

        pen.font = `12px ${this.style.fontFamily}`;
        const end = this.first + this.span;
        for (let step = Math.ceil(this.first / pitch) * pitch; step < end; step += pitch) {
            const x = Math.round(this.x(step));
            pen.fillStyle = this.color("line");
            pen.fillRect(x, 0, 1, this.height + AXIS_HEIGHT - 6);
            pen.fillStyle = this.color("muted");
            pen.fillText(`${Math.round(step) / STEPS_PER_SECOND} s`, x + 5, this.height + 18);
        }
    }

    drawSound() {
        const { pen } = this;
        const stretches = this.timeline.stretches.filter(({ end }) => end > this.first);

        pen.fillStyle = this.color("speech-band");
        for (const { start, end } of stretches) {
            pen.fillRect(this.x(start), 0, this.x(end) - this.x(start), this.height);
        }

        const bars = this.columns(this.timeline.peaks, BAR_PITCH);
        const middle = (this.height - CURVE_HEIGHT - GAP) / 2;
        const loudest = Math.max(largest(bars.map(({ value }) => value)), QUIETEST_PEAK);

        for (const bar of bars) {
            const isSpeech = stretches.some(({ start, end }) => start < bar.end && bar.step < end);
            const reach = Math.max((bar.value / loudest) * (middle - GAP / 2), 0.75);
            const width = this.x(bar.end) - this.x(bar.step) - 1;
            pen.fillStyle = this.color(isSpeech ? "speech" : "sound");
            pen.fillRect(this.x(bar.step), middle - reach, width, 2 * reach);
        }
    }

    drawProbability() {
        const { pen } = this;
        const y = (/** @type {number} */ value) => this.height - 2 - value * CURVE_HEIGHT;

        pen.fillStyle = this.color("sound");
        for (let x = 0; x < this.width; x += 8) {
            pen.fillRect(x, Math.round(y(THRESHOLD)), 3, 1);
        }

        pen.beginPath();
        for (const { step, end, value } of this.columns(this.timeline.probabilities, 1)) {
            pen.lineTo(this.x((step + end) / 2), y(value));
        }
        pen.strokeStyle = this.color("probability");
        pen.lineWidth = 1.75;
        pen.lineJoin = "round";
        pen.stroke();
    }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Timeline} timeline
 */
export function draw(canvas, timeline) {
    const chart = new Chart(canvas, timeline);
    chart.drawAxis();
    chart.drawSound();
    chart.drawProbability();
}
