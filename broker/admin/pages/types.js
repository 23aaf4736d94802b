// What the API answers (docs/api.md), and the parts that the console is made of. Types only.

/**
 * @typedef {Record<"started_ms" | "now_ms" | "memory_bytes" | "memory_limit_bytes" | "paged_bytes"
 *     | "queues" | "topics" | "subscribers" | "consumers" | "connections" | "links" | "messages"
 *     | "scheduled" | "received" | "delivered" | "expired" | "dead_lettered", number>
 *     & {name: string, version: string, store: string, user: string | null, operator: boolean,
 *     problems: string[]}} Overview
 *
 * @typedef {{read: boolean, write: boolean, admin: boolean}} Rights
 *
 * @typedef {Record<"messages" | "held" | "bytes" | "consumers" | "enqueued" | "dequeued" | "expired"
 *     | "dead_lettered", number> & {name: string, may: Rights}} Backlog
 *
 * @typedef {Backlog & {temporary: boolean, dead_letters: boolean}} Queue
 *
 * @typedef {Backlog & {id: string, kind: string, client_id: string | null, topics: string[],
 *     selector: string | null, durable: boolean, active: boolean}} Subscriber
 *
 * @typedef {{name: string, temporary: boolean, subscribers: number, enqueued: number,
 *     may: Rights}} Topic
 *
 * @typedef {Record<"queue" | "subscriber" | "connection" | "client_id" | "user" | "selector",
 *     string | null>
 *     & Record<"full" | "exclusive" | "browser" | "remote", boolean>
 *     & {name: string, prefetch: number | null, held: number, priority: number}} Consumer
 *
 * @typedef {{id: string, name: string, user: string | null, protocol: string, address: string | null,
 *     opened_ms: number, consumers: number, held: number, unsent_bytes: number, blocked: boolean}} Connection
 *
 * @typedef {{name: string, url: string | null, up: boolean, direction: "in" | "out" | "both" | null,
 *     messages: number, sent: number, received: number}} Link
 *
 * @typedef {{kind: string, bytes: number, encoding: string, data: string, truncated: boolean}} Body
 *
 * @typedef {Record<"correlation_id" | "reply_to" | "type" | "group" | "original_destination"
 *     | "cause" | "retry_to", string | null>
 *     & Record<"timestamp_ms" | "expires_ms" | "due_ms", number | null>
 *     & {ref: string, id: string, state: string, destination: string, persistent: boolean,
 *     priority: number, deliveries: number, group_sequence: number, body: Body,
 *     properties: {name: string, type: string, value: string}[]}} Message
 *
 * @typedef {Record<string, string>} Place The API's parameter for where messages are.
 *
 * @typedef {object} Panel
 * @property {HTMLElement} node
 * @property {(overview: Overview) => unknown} refresh Fetches and shows what is current.
 *
 * @typedef {Panel & {title: string, section: string}} View
 */

export {};
