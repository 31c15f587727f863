// Figures from this page's records and the server's, each over the last second.

/** @import { Game, Health, Stats } from "./tickwright.js" */
import { definitions, find } from "./dom.js";

const SHOWN_PARTS = 6;
const UNKNOWN = "–";

/** @param {Game} game */
export function showStats(game) {
  const server = /** @type {HTMLDetailsElement} */ (find("#server"));
  /** @type {Stats[]} */
  const ownRecords = [];
  /** @type {Stats[]} */
  const serverRecords = [];
  /** @param {Stats} record */
  const addServerRecord = (record) => void serverRecords.push(record);

  game.on("stats", (record) => ownRecords.push(record));
  // The server's records take more bandwidth than the game does, so they are asked for only while they show.
  server.ontoggle = () => game[server.open ? "on" : "off"]("serverStats", addServerRecord);

  const show = () => {
    const figures = [...ownFigures(ownRecords.splice(0)), ...healthFigures(game.health)];
    find("#trouble").textContent = game.health?.trouble ? `Lag from ${game.health.cause}.` : "";
    find("#stats").replaceChildren(...definitions(figures));
    find("#server-stats").replaceChildren(...definitions(serverFigures(serverRecords.splice(0))));
  };
  setInterval(show, 1000);
  show();
}

/**
 * @param {Stats[]} records
 * @returns {[string, string][]}
 */
function ownFigures(records) {
  const seconds = sum(records, "frameInterval") / 1e9;
  return [
    ["Ticks a second", seconds ? (sum(records, "ticks") / seconds).toFixed(0) : UNKNOWN],
    ["A tick in this browser", timePerTick(records, "tickDuration")],
    ["Entities", records.at(-1)?.tickData.numberOfNetworkedObjects?.toLocaleString() ?? UNKNOWN],
    ["Received", seconds ? `${(sum(records, "numberBytesReceived") / seconds / 1000).toFixed(1)} KB/s` : UNKNOWN],
  ];
}

/**
 * @param {Health | null} health
 * @returns {[string, string][]}
 */
function healthFigures(health) {
  /** @type {(ms: number | null | undefined, digits: number) => string} */
  const time = (ms, digits) => (typeof ms === "number" ? `${ms.toFixed(digits)} ms` : UNKNOWN);
  return [
    ["Slowest system", health?.slowestSystem ?? UNKNOWN],
    ["Drawing a frame", time(health?.drawMs, 1)],
    ["Frames a second", health?.framesPerSecond?.toFixed(0) ?? UNKNOWN],
    ["The link's round trip", time(health?.linkMs, 0)],
    ["Jitter", time(health?.jitterMs, 0)],
  ];
}

/**
 * @param {Stats[]} records
 * @returns {[string, string][]}
 */
function serverFigures(records) {
  const keys = new Set(records.flatMap(({ tickData }) => Object.keys(tickData)));
  const parts = [...keys].filter((key) => key.startsWith("time.")).sort((a, b) => sum(records, b) - sum(records, a));
  return ["tickDuration", ...parts.slice(0, SHOWN_PARTS)].map((key, index) => [
    index ? key.slice("time.".length) : "In all",
    timePerTick(records, key),
  ]);
}

/**
 * @param {Stats[]} records
 * @param {string} key
 */
function timePerTick(records, key) {
  const ticks = sum(records, "ticks");
  return ticks ? `${(sum(records, key) / ticks / 1e6).toFixed(3)} ms` : UNKNOWN;
}

/**
 * @param {Stats[]} records
 * @param {string} key
 */
function sum(records, key) {
  return records.reduce((total, { tickData }) => total + (tickData[key] ?? 0), 0);
}
