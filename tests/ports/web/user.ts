// A program that must pass TypeScript's strict checks against the installed package's types.

import * as ort from "runnel-web";
import { RunnelNode } from "runnel-web/audio";

const options: ort.SessionOptions = { executionProviders: ["wasm"], intraOpNumThreads: 1 };
ort.env.wasm.numThreads = 1;

const session = await ort.InferenceSession.create("model.onnx", options);
const audio = new ort.Tensor("float32", new Float32Array(160), [1, 160]);
const others = {
    sr: new ort.Tensor("int64", [16000n], []),
    ids: new ort.Tensor(new Int32Array(2), [2]),
};
const samples: Float32Array = audio.data;
const { speech } = await session.run({ audio, ...others }, ["speech"]);

const stream: ort.Stream = session.openStream({ axis: "samples", inputs: { speech } });
export const frames: number = stream.push(samples).speech.dims[0];

const context = new AudioContext();
const node = await RunnelNode.create(context, "model.onnx", { axis: "samples", modelRate: 16000 });
node.onreport = ({ outputs }) => console.log(outputs[0][0] + node.latency);
node.connect(context.destination);

// @ts-expect-error: there is no such type.
new ort.Tensor("float33", [1]);

// @ts-expect-error: there is no such option.
session.openStream({ axes: "samples" });

// @ts-expect-error: an input is a tensor.
await session.run({ audio: samples });
