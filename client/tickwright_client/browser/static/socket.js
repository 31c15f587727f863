// A WebSocket for transport.py. Python's objects arrive as Pyodide's proxies, which last only for the call.

import { ROOT } from "./storage.js";

let lastOneOpened = true;

/** @param {any} borrowed The proxy of an object with the methods `opened`, `received` and `closed`. */
export function openSocket(borrowed) {
  const listener = borrowed.copy();
  const closing = new AbortController();
  const options = { signal: closing.signal };
  /** @type {WebSocket | undefined} */
  let socket;

  async function open() {
    // Firefox delays each WebSocket after a failed one, by up to a minute. So an outage is waited out over HTTP.
    const mayOpen = lastOneOpened || (await isServerUp(closing.signal));
    if (closing.signal.aborted) return;
    if (!mayOpen) return listener.closed("");
    lastOneOpened = false;
    socket = new WebSocket(ROOT.href.replace(/^http/, "ws"));
    socket.binaryType = "arraybuffer";
    socket.addEventListener("open", () => (lastOneOpened = true), options);
    socket.addEventListener("open", () => listener.opened(), options);
    socket.addEventListener("message", ({ data }) => data instanceof ArrayBuffer && listener.received(data), options);
    socket.addEventListener("close", ({ reason }) => listener.closed(reason), options);
  }

  open();
  return {
    /** @param {any} payload */
    send(payload) {
      if (socket?.readyState === WebSocket.OPEN) socket.send(payload.toJs());
    },
    close() {
      closing.abort();
      socket?.close();
      // This may be inside a call of the listener.
      setTimeout(() => listener.destroy());
    },
  };
}

/** @param {AbortSignal} signal */
async function isServerUp(signal) {
  const url = new URL("_tickwright/game.json", ROOT);
  const response = await fetch(url, { method: "HEAD", cache: "no-store", signal }).catch(() => null);
  // A proxy answers with 502 or 504 for a server that is down.
  return response !== null && response.status !== 502 && response.status !== 504;
}
