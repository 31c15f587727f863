// Times a page's drawing, whether that is in listeners of "frame" or in an animation loop of the page's own.

const REPORT_MS = 250;
/** No page draws this seldom by choice, so the whole time between such frames is the browser's drawing. */
const SLOW_FRAME_MS = 50;

/** @type {Set<(seconds: number, frames: number) => void>} */
const listeners = new Set();
// A message that is posted in an animation frame arrives after the frame's other callbacks, its layout and its paint.
const { port1: painted, port2: painting } = new MessageChannel();
let totalMs = 0;
let frames = 0;
let reportedAt = 0;
let frameStartedAt = NaN;
let frameMs = 0;
let wasSlow = false;

/**
 * Calls `listener` a few times a second with the time that has been spent on drawing. Returns a function that stops it.
 *
 * @param {(seconds: number, frames: number) => void} listener
 */
export function onDrawing(listener) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** @param {number} ms Spent on drawing, outside an animation frame. */
export function addDrawing(ms) {
  frameMs += ms;
}

function onRefresh() {
  requestAnimationFrame(onRefresh);
  const now = performance.now();
  const intervalMs = now - frameStartedAt;
  if (intervalMs >= 0) {
    // Work on the graphics card shows only as late frames. A single late one may have any cause.
    const isSlow = intervalMs > SLOW_FRAME_MS;
    totalMs += isSlow && wasSlow ? intervalMs : Math.min(frameMs, intervalMs);
    wasSlow = isSlow;
    frames++;
  }
  [frameStartedAt, frameMs] = [now, 0];
  if (listeners.size) painting.postMessage(now);
  if (now - reportedAt < REPORT_MS) return;
  for (const listener of listeners) listener(totalMs / 1000, frames);
  [reportedAt, totalMs, frames] = [now, 0, 0];
}

painted.onmessage = (/** @type {MessageEvent<number>} */ { data: startedAt }) => {
  if (startedAt === frameStartedAt) addDrawing(performance.now() - startedAt);
};
document.addEventListener("visibilitychange", () => (frameStartedAt = NaN));
// As the module loads, so that this callback comes before the page's own in every frame.
requestAnimationFrame(onRefresh);
