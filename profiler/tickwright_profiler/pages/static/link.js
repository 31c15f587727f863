// The page's sockets, and whether what came over them is still current.

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;
// The server sends something twice a second.
const STALE_MS = 2000;
// A connection whose other end has vanished is never closed by the browser.
const ABANDON_MS = 20_000;

/**
 * "stale" is a socket that is open but silent. Only in "live" is what it last brought current.
 * @typedef {"starting" | "live" | "stale" | "reconnecting"} LinkState
 * @typedef {Record<string, number>} Figures
 * @typedef {(request: object) => boolean} Send Returns whether the socket was open.
 * @typedef {object} LinkEvents
 * @property {() => void} [opened]
 * @property {() => void} [closed]
 * @property {(state: LinkState) => void} [changed]
 * @property {(message: any) => boolean} [isSignOfLife] By default, every message is one.
 */

/** @param {string} route Beside this page. */
export function openSocket(route) {
  const url = new URL(route, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  return new WebSocket(url);
}

/**
 * Keeps a WebSocket to a route beside this page open, and returns the way to send on it.
 * @param {string} route
 * @param {LinkEvents & { message: (message: any) => void }} events
 * @returns {Send}
 */
export function link(route, events) {
  const { message, opened = () => {}, closed = () => {}, changed = () => {}, isSignOfLife = () => true } = events;
  /** @type {WebSocket} */
  let socket;
  /** @type {LinkState | undefined} */
  let state;
  let retryMs = FIRST_RETRY_MS;
  let silence = 0;

  /** @param {LinkState} next */
  function enter(next) {
    if (state !== next) changed((state = next));
  }

  function watchSilence() {
    clearTimeout(silence);
    silence = setTimeout(() => {
      if (state !== "live") return;
      enter("stale");
      silence = setTimeout(retry, ABANDON_MS);
    }, STALE_MS);
  }

  function retry() {
    clearTimeout(silence);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    enter("reconnecting");
    closed();
    setTimeout(connect, retryMs);
    retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS);
  }

  function connect() {
    socket = openSocket(route);
    socket.onopen = () => {
      enter("starting");
      opened();
    };
    socket.onmessage = (event) => {
      retryMs = FIRST_RETRY_MS;
      const received = JSON.parse(event.data);
      if (isSignOfLife(received)) {
        watchSilence();
        enter("live");
      }
      message(received);
    };
    socket.onclose = retry;
  }

  connect();
  // A page that the browser keeps for its back button would otherwise stay a viewer.
  addEventListener("pagehide", () => socket.close());
  return (request) => {
    if (socket.readyState !== WebSocket.OPEN) return false;
    socket.send(JSON.stringify(request));
    return true;
  };
}

/**
 * Follows /stats: `figures` gets the records of each interval, merged into one.
 * @param {string[]} keys
 * @param {number} intervalSeconds
 * @param {LinkEvents & { figures: (figures: Figures) => void }} events
 */
export function followStats(keys, intervalSeconds, { figures, ...events }) {
  const interval = String(intervalSeconds);
  const query = new URLSearchParams({ format: "json", interval, keys: keys.join(","), heartbeat: "0.5" });
  /** @param {{ records: { tickData: Figures }[] }} message */
  const message = ({ records }) => records.forEach((one) => figures(one.tickData));
  link(`stats?${query}`, { ...events, message });
}

/** @type {(() => void)[]} */
const restartListeners = [];
/** @type {string | undefined} */
let knownRun;

/**
 * Calls `forget` when the page reaches another run of the server, before that run's first overview is shown.
 * @param {() => void} forget
 */
export function onRestart(forget) {
  restartListeners.push(forget);
}

export const currentRun = () => knownRun;

/** @param {string} run The overview's `run`. */
export function noteRun(run) {
  if (knownRun !== undefined && knownRun !== run) restartListeners.forEach((forget) => forget());
  knownRun = run;
}
