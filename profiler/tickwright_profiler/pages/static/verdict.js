// The box at the top: each trouble on a line of its own, or why the page can't know.
import { byId, element, setText, showList } from "./dom.js";
import { second } from "./wall_time.js";

/**
 * @typedef {{ kind: string, who: string, where: string, text: string, felt: boolean }} Trouble
 * @typedef {object} Pace
 * @property {number} rate
 * @property {number} target_rate
 * @property {number} tick_ms
 * @property {Record<string, number>} parts_ms
 * @property {boolean} is_short
 * @typedef {{ troubles: Trouble[], notes: string[], pace: Pace | null }} Verdict
 */

/** @type {number | undefined} Seconds since 1970. */
let heardAt;

/** @param {Verdict} verdict */
export function showVerdict({ troubles, notes, pace }) {
  heardAt = Date.now() / 1000;
  const lines = troubles.map(({ kind, who, text, felt }) => {
    return { key: `${kind}:${who}`, text, tone: felt || kind === "save" ? "felt" : "unfelt" };
  });
  const tone = lines.find((line) => line.tone === "felt")?.tone ?? lines[0]?.tone ?? (pace ? "none" : "idle");
  show(tone, [...lines, { key: "notes", text: notes.join(" "), tone: lines.length ? "quiet" : "" }]);
}

/** @param {Exclude<import("./link.js").LinkState, "live">} state */
export function showNoVerdict(state) {
  const problem = {
    starting: "The server is starting.",
    stale: "The server has gone silent: it is frozen or very busy, or the network to it is down.",
    reconnecting: "There is no connection to the server, which may have stopped. The page keeps trying.",
  }[state];
  const age = heardAt ? ` Everything below is from ${second(heardAt)}.` : "";
  show("unknown", [{ key: "link", text: problem + age, tone: "" }]);
}

/**
 * @param {string} tone
 * @param {{ key: string, text: string, tone: string }[]} lines
 */
function show(tone, lines) {
  const box = byId("verdict");
  if (!box.children.length) box.replaceChildren();
  box.className = tone;
  showList(box, lines, ({ key }) => key, () => element("span"), (span, line) => {
    span.className = line.tone;
    setText(span, line.text && `${line.text} `);
  });
}
