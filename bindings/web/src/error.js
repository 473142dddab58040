// The error that every failure of the engine becomes.

/**
 * @typedef {"INVALID_MODEL" | "UNSUPPORTED" | "BAD_INPUT" | "IO_ERROR" | "LIMIT" | "OUT_OF_MEMORY"
 *     | "CANCELLED"} ErrorCode
 */

export class RunnelError extends Error {
    /**
     * @param {ErrorCode} code the kind of failure, as the C API's rn_status names it
     * @param {string} message
     */
    constructor(code, message) {
        super(message);
        this.name = "RunnelError";
        this.code = code;
    }
}

/** @param {string} message */
export function badInput(message) {
    return new RunnelError("BAD_INPUT", message);
}

/**
 * Names in quotes, for a message.
 * @param {Iterable<string>} names
 */
export function listed(names) {
    return Array.from(names, (name) => JSON.stringify(name)).join(", ");
}
