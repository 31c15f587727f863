// The Players card, and the panel of the selected player.
import { readKey, writeKey } from "./address.js";
import { colourOf, drawChart, swatch } from "./chart.js";
import { byId, element, setText, showList } from "./dom.js";
import { count, duration } from "./format.js";
import { link } from "./link.js";

/**
 * The server's `ClientHealth`.
 * @typedef {object} Client
 * @property {string} name
 * @property {string} role
 * @property {boolean} joining
 * @property {number} lag_ticks
 * @property {number} rtt_ms
 * @property {"machine" | "link" | "silent" | null} trouble
 * @property {string} cause
 * @property {number | null} tick_ms
 * @property {string | null} slowest_system
 * @property {string | null} slowest_mod
 * @property {number | null} draw_ms
 * @property {number | null} frames_per_second
 * @property {number | null} backlog
 * @property {number | null} jitter_ms
 * @property {number | null} link_ms
 * @property {boolean | null} hidden
 */
/**
 * @typedef {{ name: string, client_ms: number[], server_ms: number[] }} Part
 * @typedef {{ name: string, client: Client | null, ticks: number[], parts: Part[], problem: string }} Selected
 * @typedef {{ players: number, spectators: number, clients: Client[], selected: Selected | null }} Players
 */

const ADDRESS_KEY = "player";
const LONGEST_NAME = 200;
const UNKNOWN = "–";

let selection = selectionInAddress();
/** @type {import("./link.js").Send} */
let send;

export function startPlayers() {
  send = link("players", {
    opened: () => selection !== null && select(selection),
    changed: (state) => {
      for (const id of ["players-card", "player"]) byId(id).classList.toggle("stale", state !== "live");
    },
    message: showPlayers,
  });
  byId("player-close").onclick = () => select(null);
  addEventListener("hashchange", () => select(selectionInAddress()));
}

function selectionInAddress() {
  return readKey(ADDRESS_KEY)?.slice(0, LONGEST_NAME) ?? null;
}

/** @param {string | null} name */
function select(name) {
  selection = name;
  writeKey(ADDRESS_KEY, name);
  if (name === null) byId("player").hidden = true;
  send({ name });
}

/** @param {Players} message */
function showPlayers({ players, spectators, clients, selected }) {
  setText(byId("client-count"), count(players));
  setText(byId("spectator-count"), spectators ? `and ${count(spectators)} watching` : "");
  const unlisted = players + spectators - clients.length;
  setText(byId("unlisted"), unlisted ? `${count(unlisted)} more are not listed.` : "");
  showList(byId("players"), clients, (client) => client.name, newRow, fillRow);
  if (selected?.name === selection) showSelected(selected);
}

/** @param {Client} client */
function newRow({ name }) {
  const cells = [element("span", "name", name), element("span"), element("span"), element("small")];
  const button = element("button", "", ...cells);
  button.type = "button";
  button.onclick = () => select(selection === name ? null : name);
  return element("li", "", button);
}

/**
 * @param {HTMLLIElement} row
 * @param {Client} client
 */
function fillRow(row, client) {
  const button = row.children[0];
  const [name, lag, roundTrip, cause] = button.children;
  const isSilent = client.trouble === "silent";
  row.dataset.trouble = client.trouble ?? "";
  row.title = `${client.name}, ${client.role}`;
  button.setAttribute("aria-pressed", String(client.name === selection));
  name.classList.toggle("quiet", client.role !== "player");
  setText(lag, client.joining && !client.trouble ? "joining" : `${count(client.lag_ticks)} ticks`);
  setText(roundTrip, isSilent ? UNKNOWN : `${count(client.link_ms ?? client.rtt_ms)} ms`);
  setText(cause, client.cause || (client.hidden ? "in a hidden tab" : ""));
}

/** @param {Selected} selected */
function showSelected({ name, client, ticks, parts, problem }) {
  const panel = byId("player");
  panel.hidden = false;
  panel.dataset.trouble = client?.trouble ?? "";
  setText(byId("player-name"), name);
  setText(byId("player-cause"), client ? client.cause || (client.hidden ? "in a hidden tab" : "no trouble") : "");
  showList(
    byId("player-figures"),
    client ? figuresOf(client) : [],
    ([label]) => label,
    ([label]) => element("div", "", element("dt", "", label), element("dd", "name")),
    (item, [, value]) => setText(item.children[1], value),
  );
  setText(byId("player-problem"), problem);
  byId("player-ticks").hidden = !ticks.length;
  if (ticks.length) showTicks(ticks, parts);
}

/**
 * @param {Client} client
 * @returns {[string, string][]}
 */
function figuresOf(client) {
  /** @type {(value: number | null, format: (value: number) => string) => string} */
  const shown = (value, format) => (value === null ? UNKNOWN : format(value));
  const wholeMs = (/** @type {number} */ ms) => `${count(ms)} ms`;
  return [
    ["a tick", shown(client.tick_ms, duration)],
    ["slowest system", client.slowest_system ?? UNKNOWN],
    ["slowest mod", client.slowest_mod ?? UNKNOWN],
    ["drawing a frame", shown(client.draw_ms, duration)],
    ["frames a second", shown(client.frames_per_second, count)],
    ["backlog", shown(client.backlog, (ticks) => `${count(ticks)} ticks`)],
    ["the link's round trip", shown(client.link_ms, wholeMs)],
    ["jitter", shown(client.jitter_ms, wholeMs)],
  ];
}

/**
 * @param {number[]} ticks
 * @param {Part[]} parts
 */
function showTicks(ticks, parts) {
  /** @param {"client_ms" | "server_ms"} side */
  const totals = (side) => parts[0][side].map((_, index) => parts.reduce((sum, part) => sum + part[side][index], 0));
  const whole = { name: "the whole tick", client_ms: totals("client_ms"), server_ms: totals("server_ms") };
  setText(byId("player-range"), `ticks ${count(ticks[0])} to ${count(ticks[ticks.length - 1])}`);
  showList(
    byId("player-parts"),
    [whole, ...parts],
    (part) => `${parts.indexOf(part)} ${part.name}`,
    (part) => {
      const name = element("td", "name", part === whole ? "" : swatch(part.name), part.name);
      return element("tr", "", name, element("td"), element("td"), element("td"), element("td"));
    },
    (row, { client_ms: theirs, server_ms: ours }) => {
      const figures = [mean(theirs), mean(ours), Math.max(...theirs), Math.max(...ours)];
      figures.forEach((ms, index) => setText(row.cells[index + 1], Number.isFinite(ms) ? duration(ms) : UNKNOWN));
    },
  );
  const missing = "The server ran them before this page was opened";
  setText(byId("player-server-title"), whole.server_ms.length ? "The same ticks on the server" : missing);
  // One scale for both, so that their heights compare.
  const atLeast = Math.max(...whole.client_ms, ...whole.server_ms);
  for (const side of /** @type {const} */ (["client", "server"])) {
    const series = parts.map((part) => ({ values: part[`${side}_ms`], colour: colourOf(part.name) }));
    const options = { slots: ticks.length, label: duration, stacked: true, atLeast };
    drawChart(byId(`player-${side}-chart`, HTMLCanvasElement), series, options);
  }
}

/** @param {number[]} values */
function mean(values) {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
