// The table of one entry, and the details of its chosen row.
import { FIRST_SORT } from "./address.js";
import { BLUE, drawChart } from "./chart.js";
import { byId, element, setText, showList } from "./dom.js";
import { count, duration, percent } from "./format.js";
import { editorUrl } from "./settings.js";

/**
 * The server's `StackLine`, `RowFigures`, `ShownRow` and `Caller`, and the part of its `Report` that is one entry's.
 * @typedef {{ function: string, package: string, mod: string, file: string, line: number }} Source
 * @typedef {"average" | "per_frame" | "median" | "p99" | "max" | "per_call" | "total" | "self"} Time
 * @typedef {"share" | "calls" | `${Time}_ms`} Column
 * @typedef {Source & Record<Column, number> & { name: string, scans: Record<string, number> }} Figures
 * @typedef {{ id: number, label: string, figures: Figures, is_function: boolean }} Row
 * @typedef {{ calls: number, stack: Source[] }} Caller
 * @typedef {{ entry: string, rows: Row[], row: number | null, callers: Caller[] | null, graph_ms: number[] }}
 *   EntryReport
 * @typedef {object} Actions What the user did.
 * @property {(entry: string, row: Row) => void} choose
 * @property {(column: Column) => void} sort
 * @property {(entry: string, id: number, mode: string) => void} drill
 */

/** @type {[Column, string, (value: number) => string, string][]} */
const COLUMNS = [
  ["share", "share", percent, "Its part of the entry"],
  ["average_ms", "average", duration, "Time in an average period"],
  ["per_frame_ms", "a frame", duration, "What that costs each frame, at the current speed"],
  ["median_ms", "median", duration, "Half of the periods took no longer"],
  ["p99_ms", "p99", duration, "99 in 100 periods took no longer"],
  ["max_ms", "max", duration, "The worst period"],
  ["calls", "calls", count, "Calls in all periods"],
  ["per_call_ms", "a call", duration, "Time of an average call"],
  ["total_ms", "total", duration, "Time in all periods, with everything that it calls"],
  ["self_ms", "self", duration, "The total, less the time in the other functions that you time"],
];
const ON_NARROW_SCREENS = ["share", "average_ms", "calls"];
// A row overtakes another only with a lead of this share of that one, plus this share of the largest.
const LEAD = 0.15;
const LEAD_OF_LARGEST = 0.002;

const table = byId("rows", HTMLTableElement);
const [headings] = table.rows;
const [body] = table.tBodies;
/** One function can have two rows, under two names. */
const keyOf = (/** @type {Row} */ { id, figures }) => `${id} ${figures.name}`;
/** @type {Actions} */
let actions;
/** @type {(EntryReport & { sort: Column }) | null} */
let shown = null;

/** @param {Actions} given */
export function setUpRows(given) {
  actions = given;
  const cells = COLUMNS.map(([key, label, , title]) => {
    const button = Object.assign(element("button", "", label), { title, onclick: () => actions.sort(key) });
    return element("th", "", button);
  });
  headings.append(element("th", "", "name"), ...cells);
  for (const button of byId("drills").querySelectorAll("button")) {
    button.onclick = () => {
      if (shown && shown.row !== null) actions.drill(shown.entry, shown.row, button.dataset.mode ?? "");
    };
  }
}

export function clearRows() {
  shown = null;
  body.replaceChildren();
  showCallers([]);
  showDetail(undefined, []);
}

/**
 * @param {EntryReport} report
 * @param {string} wantedSort
 * @returns {Row | undefined} The top row.
 */
export function showRows(report, wantedSort) {
  const sort = COLUMNS.find(([key]) => key === wantedSort)?.[0] ?? FIRST_SORT;
  const rows = ordered(report, sort);
  shown = { ...report, rows, sort };
  /** @type {Map<string, number>} */
  const uses = new Map();
  for (const name of rows.map(shortName)) uses.set(name, (uses.get(name) ?? 0) + 1);
  showList(body, rows, keyOf, createRow, (tableRow, row) => {
    updateRow(tableRow, row, uses.get(shortName(row)) === 1 ? shortName(row) : row.label);
  });
  COLUMNS.forEach(([key], index) => {
    headings.cells[index + 1].ariaSort = key === sort ? "descending" : null;
    const isMinor = key !== sort && !ON_NARROW_SCREENS.includes(key);
    for (const { cells } of table.rows) cells[index + 1].classList.toggle("minor", isMinor);
  });
  showCallers(report.callers ?? []);
  showDetail(rows.find((row) => row.id === report.row), report.graph_ms);
  return rows[0];
}

/**
 * The largest first, but rows keep their places while their figures differ by no more than jitter.
 * @param {EntryReport} report
 * @param {Column} sort
 */
function ordered({ entry, rows }, sort) {
  const value = (/** @type {Row} */ row) => row.figures[sort];
  const sorted = [...rows].sort((one, other) => value(other) - value(one));
  if (entry !== shown?.entry || sort !== shown.sort || !shown.rows.some((row) => row.figures.calls)) return sorted;
  const places = new Map(shown.rows.map((row, index) => [keyOf(row), index]));
  const place = (/** @type {Row} */ row) => places.get(keyOf(row)) ?? places.size;
  const floor = LEAD_OF_LARGEST * Math.max(0, ...rows.map(value));
  const before = sorted.sort((one, other) => place(one) - place(other));
  // Rows hold still under the pointer, so that a click lands on the row that it was aimed at.
  if (body.matches(":hover")) return before;
  /** @type {Row[]} */
  const result = [];
  for (const row of before) {
    const overtaken = result.findIndex((above) => value(row) > (value(above) && value(above) * (1 + LEAD) + floor));
    result.splice(overtaken < 0 ? result.length : overtaken, 0, row);
  }
  return result;
}

/**
 * A row that is its whole entry tells nothing by comparison, so it is grey too.
 * @param {number} share
 */
export function barColour(share) {
  if (share === 1 || share < 0.25) return "grey";
  return share > 0.75 ? "red" : "blue";
}

/** @param {Row} row */
function shortName({ label, figures }) {
  return figures.name === `${figures.package}:${figures.function}` ? label.slice(figures.package.length + 1) : label;
}

/** @param {Row} first */
function createRow(first) {
  const label = element("div", "label", element("span", "name"), element("span", "mod"), element("span", "scan"));
  const row = element("tr", "", element("td", "", label, element("i")), ...COLUMNS.map(() => element("td")));
  const drill = () => shown && actions.drill(shown.entry, first.id, "inside");
  row.tabIndex = 0;
  row.onclick = row.onfocus = () => shown && actions.choose(shown.entry, first);
  row.ondblclick = drill;
  row.onkeydown = (event) => {
    if (event.key === "Enter") drill();
    const neighbour = { ArrowDown: row.nextSibling, ArrowUp: row.previousSibling }[event.key];
    if (neighbour instanceof HTMLElement) {
      event.preventDefault();
      neighbour.focus();
    }
  };
  return row;
}

/**
 * @param {HTMLTableRowElement} row
 * @param {Row} data
 * @param {string} shownName
 */
function updateRow(row, { id, label, figures }, shownName) {
  const [name, mod, scan] = row.querySelectorAll("span");
  const [bar] = row.querySelectorAll("i");
  const scans = Object.entries(figures.scans);
  setText(name, shownName);
  name.title = label;
  setText(mod, figures.mod === "core" || figures.mod === figures.name ? "" : figures.mod);
  setText(scan, scans.map(([scanned]) => `scans all ${scanned}`).join(", "));
  scan.title = scans.map(([scanned, rows]) => `${count(rows)} rows of ${scanned} in each call`).join(", ");
  bar.className = `bar ${barColour(figures.share)}`;
  bar.style.width = `${figures.share * 100}%`;
  row.ariaSelected = String(id === shown?.row);
  row.classList.toggle("idle", !figures.calls);
  COLUMNS.forEach(([key, , format], index) => setText(row.cells[index + 1], format(figures[key])));
}

/**
 * @param {Row | undefined} row
 * @param {number[]} graphMs
 */
function showDetail(row, graphMs) {
  byId("detail").hidden = !row;
  if (!row) return;
  const { figures } = row;
  setText(byId("row-name"), row.label);
  setText(byId("row-mod"), figures.mod);
  setText(byId("row-package"), figures.package || "–");
  linkTo(byId("row-source", HTMLAnchorElement), figures);
  byId("drills").hidden = !row.is_function;
  const series = [{ values: graphMs, colour: BLUE }];
  drawChart(byId("row-chart", HTMLCanvasElement), series, { slots: graphMs.length, label: duration });
}

/**
 * @param {HTMLAnchorElement} anchor
 * @param {Source} source
 */
function linkTo(anchor, { file, line }) {
  const shortened = file.split(/[\\/]/).slice(-2).join("/");
  setText(anchor, file ? shortened + (line ? `:${line}` : "") : "–");
  anchor.title = file && `Open ${file} in your editor`;
  if (file) anchor.href = editorUrl(file, line);
  else anchor.removeAttribute("href");
  return anchor;
}

/** @param {Caller[]} callers */
function showCallers(callers) {
  /** @param {Source} source */
  const line = (source) => {
    const mod = element("span", "mod", source.mod === "core" ? "" : source.mod);
    const name = element("span", "function", element("span", "quiet", `${source.package}:`), source.function);
    return element("li", "", name, mod, linkTo(element("a"), source));
  };
  showList(
    byId("callers"),
    callers,
    ({ stack }) => JSON.stringify(stack),
    ({ stack }) => element("li", "", element("b"), element("ol", "", ...(stack.length ? stack.map(line) : ["others"]))),
    (item, { calls }) => setText(item.children[0], `${count(calls)} calls from`),
  );
}
