// Runnel for browsers and Node. The node for Web Audio is in "runnel-web/audio".

import { RunnelError } from "./error.js";
import { InferenceSession } from "./session.js";
import { env } from "./sources.js";
import { Tensor } from "./tensor.js";

/** @typedef {import("./sources.js").SessionOptions} SessionOptions */
/** @typedef {import("./session.js").RunOptions} RunOptions */
/** @typedef {import("./stream_options.js").StreamOptions} StreamOptions */
/** @typedef {import("./processor.js").ProcessorOptions} ProcessorOptions */
/** @typedef {import("./tensor.js").TensorType} TensorType */

export { Processor } from "./processor.js";
export { Stream } from "./stream.js";
export { env, InferenceSession, RunnelError, Tensor };

export default { env, InferenceSession, RunnelError, Tensor };
