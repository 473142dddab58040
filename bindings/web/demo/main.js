// The page's controls.

import { draw } from "./chart.js";
import { Listening } from "./listening.js";
import { STEPS_PER_SECOND, Timeline } from "./timeline.js";

const CLIP = new URL("clip.wav", import.meta.url);

/** @type {(id: string) => any} */
const element = (id) => document.getElementById(id);

/** @type {(text: string) => void} */
const showProblem = /** @type {any} */ (globalThis).showProblem;

const EMPTY = new Timeline(STEPS_PER_SECOND, 0, Infinity);
let timeline = EMPTY;
let isDrawingDue = false;

/** @type {{listening: Listening, name: string} | null} */
let current = null;

function redraw() {
    isDrawingDue = false;
    draw(element("chart"), timeline);

    const list = element("stretches");
    const seconds = (/** @type {number} */ step) => (step / STEPS_PER_SECOND).toFixed(2);
    for (let i = Math.max(list.children.length - 1, 0); i < timeline.stretches.length; i++) {
        const { start, end } = timeline.stretches[i];
        const item = list.children[i] ?? list.appendChild(document.createElement("li"));
        item.textContent = `${seconds(start)} – ${seconds(end)} s`;
    }
}

/** @param {string} status */
function finish(status) {
    current?.listening.stop();
    current = null;
    element("stop").hidden = true;
    element("status").textContent = status;
    redraw();
}

function summarize() {
    const count = timeline.stretches.length;
    const found = `${count || "no"} ${count === 1 ? "stretch" : "stretches"} of speech`;
    finish(`${current?.name}: ${found}`);
}

/** @param {Timeline} latest */
function showProgress(latest) {
    if (timeline !== latest) {
        timeline = latest;
        element("status").textContent = `${current?.name}: listening`;
    }

    if (timeline.isComplete) {
        summarize();
    } else if (!isDrawingDue) {
        isDrawingDue = true;
        requestAnimationFrame(redraw);
    }
}

/**
 * @param {string} name
 * @param {(listening: Listening) => Promise<void>} begin
 */
function listen(name, begin) {
    timeline = EMPTY;
    element("stretches").replaceChildren();
    showProblem("");
    finish(`${name}: starting`);

    /** @param {Error} error */
    const onerror = (error) => {
        if (current?.listening === listening) {
            showProblem(error.message);
            finish("Stopped");
        }
    };

    /** @param {Timeline} latest */
    const onprogress = (latest) => {
        if (current?.listening === listening) {
            showProgress(latest);
        }
    };

    const listening = new Listening({ onprogress, onerror });
    current = { listening, name };
    element("stop").hidden = false;
    begin(listening).catch(onerror);
}

/** @param {Listening} listening */
async function playClip(listening) {
    const response = await fetch(CLIP).catch(() => null);
    if (!response?.ok) {
        throw new Error(`The sample did not load from ${CLIP}.`);
    }
    await listening.play(await response.blob(), "clip.wav");
}

/** @param {File | undefined} file */
function playFile(file) {
    if (file !== undefined) {
        listen(file.name, (listening) => listening.play(file, file.name));
    }
}

element("clip").onclick = () => listen("The sample", playClip);
element("microphone").onclick = () => listen("The microphone", (listening) => listening.record());
element("stop").onclick = summarize;
element("choose").onclick = () => element("file").click();
element("file").onchange = () => {
    playFile(element("file").files[0]);
    element("file").value = "";
};

document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
    event.preventDefault();
    playFile(event.dataTransfer?.files[0]);
};

new ResizeObserver(redraw).observe(element("chart"));
matchMedia("(prefers-color-scheme: dark)").onchange = redraw;

for (const id of ["clip", "microphone", "choose"]) {
    element(id).disabled = false;
}
finish("Choose a sound, or drop a file here");
