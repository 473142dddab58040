// Headless Chromium, driven through its DevTools protocol, and a plain file server for it.

import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";

const CONTENT_TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };

/** Serves a folder on loopback, with no header that isolates a page. Paths in `hidden` are 404. */
export async function serve(folder) {
    const hidden = new Set();
    const server = createServer(async (request, response) => {
        const { pathname } = new URL(request.url, "http://127.0.0.1");
        const bytes = await readFile(join(folder, pathname)).catch(() => null);
        const isFound = bytes !== null && !hidden.has(pathname);

        const type = CONTENT_TYPES[extname(pathname)] ?? "application/octet-stream";
        response.writeHead(isFound ? 200 : 404, { "Content-Type": type });
        response.end(isFound ? bytes : "");
    });

    await once(server.listen(0, "127.0.0.1"), "listening");
    return {
        origin: `http://127.0.0.1:${server.address().port}`,
        hidden,
        close: () => server.close(),
    };
}

export class Chromium extends EventEmitter {
    #profile = mkdtempSync(join(tmpdir(), "runnel-chromium-"));
    #process;
    #calls = new Map();
    #lastId = 0;

    /** `microphone` is a WAV file, which the browser hears once. */
    constructor(microphone) {
        super();
        const flags = [
            "--headless",
            "--no-sandbox",
            "--remote-debugging-pipe",
            `--user-data-dir=${this.#profile}`,
            "--disable-background-networking",
            "--disable-component-update",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--autoplay-policy=no-user-gesture-required",
            "--use-fake-device-for-media-stream",
            `--use-file-for-fake-audio-capture=${microphone}%noloop`,
        ];
        const stdio = ["ignore", "ignore", "ignore", "pipe", "pipe"];
        this.#process = spawn("chromium", flags, { stdio });

        let unfinished = "";
        this.#process.stdio[4].setEncoding("utf8").on("data", (text) => {
            const messages = (unfinished + text).split("\0");
            unfinished = messages.pop();
            messages.forEach((message) => this.#receive(JSON.parse(message)));
        });
    }

    send(method, params = {}, sessionId = undefined) {
        const id = ++this.#lastId;
        this.#process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
        return new Promise((resolve, reject) => this.#calls.set(id, { resolve, reject }));
    }

    async open(url) {
        const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
        const { sessionId } = await this.send("Target.attachToTarget", { targetId, flatten: true });
        const page = new Page(this, sessionId);

        const screen = { width: 1040, height: 760, deviceScaleFactor: 1, mobile: false };
        await page.send("Emulation.setDeviceMetricsOverride", screen);
        await page.send("Page.enable");
        const loading = once(this, "Page.loadEventFired");
        await page.send("Page.navigate", { url });
        await loading;
        return page;
    }

    async close() {
        this.send("Browser.close");
        await once(this.#process, "close");
        rmSync(this.#profile, { recursive: true, maxRetries: 10 });
    }

    #receive({ id, result, error, method, params }) {
        if (id === undefined) {
            this.emit(method, params);
        } else if (error) {
            this.#calls.get(id).reject(new Error(error.message));
        } else {
            this.#calls.get(id).resolve(result);
        }
    }
}

class Page {
    constructor(browser, sessionId) {
        this.send = (method, params) => browser.send(method, params, sessionId);
    }

    /** Calls a function in the page, which sees none of the test's variables. */
    async call(work, ...values) {
        const expression = `(${work})(...${JSON.stringify(values)})`;
        const params = { expression, awaitPromise: true, returnByValue: true, userGesture: true };
        const { result, exceptionDetails } = await this.send("Runtime.evaluate", params);
        if (exceptionDetails) {
            throw new Error(exceptionDetails.exception.description);
        }
        return result.value;
    }

    /** Calls it again and again, and returns the first value that is true. */
    async waitFor(work, ...values) {
        for (const end = Date.now() + 60_000; Date.now() < end; ) {
            const value = await this.call(work, ...values);
            if (value) {
                return value;
            }
            await new Promise((resolve) => setTimeout(resolve, 100));
        }
        throw new Error(
            `${work} never held; the page says: ${await this.call(() => document.body.innerText)}`,
        );
    }
}
