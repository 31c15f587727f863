// @ts-nocheck
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;

/** Keeps a WebSocket to a route beside this page open, and returns the way to send on it. */
export function link(route, { message, opened = () => {}, closed = () => {} }) {
  const url = new URL(route, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  let socket;
  let retryMs = FIRST_RETRY_MS;

  function connect() {
    socket = new WebSocket(url);
    socket.onopen = opened;
    socket.onmessage = (event) => {
      retryMs = FIRST_RETRY_MS;
      message(JSON.parse(event.data));
    };
    socket.onclose = () => {
      closed();
      setTimeout(connect, retryMs);
      retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS);
    };
  }

  connect();
  // A page that the browser keeps for its back button would otherwise stay a viewer.
  addEventListener("pagehide", () => socket.close());
  return (request) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(request));
}

/** Follows /stats: `figures` gets the records of each interval, merged into one. */
export function followStats(keys, intervalSeconds, { figures, ...events }) {
  const query = new URLSearchParams({ format: "json", interval: intervalSeconds, keys: keys.join(",") });
  link(`stats?${query}`, { ...events, message: ({ records }) => records.forEach((one) => figures(one.tickData)) });
}
