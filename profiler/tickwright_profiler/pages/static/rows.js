// @ts-nocheck
// The table of one entry, and the details of its chosen row.
import { BLUE, drawChart } from "./chart.js";
import { byId, element, setText, showList } from "./dom.js";
import { count, duration, percent } from "./format.js";
import { editorUrl } from "./settings.js";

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
  ["self_ms", "self", duration, "The total, less the time in other timed functions"],
];

const body = byId("rows").tBodies[0];
// One function can have two rows, under two names.
const keyOf = ({ id, figures }) => `${id} ${figures.name}`;
let sortBy = "average_ms";
let actions;
let shown;

/** `choose(id)` and `drill(figures, id, mode)` say what the user did. */
export function setUpRows(given) {
  actions = given;
  const headings = COLUMNS.map(([key, label, , title]) => {
    const button = Object.assign(element("button", "", label), { title });
    button.onclick = () => {
      sortBy = key;
      showRows(shown);
    };
    return element("th", "", button);
  });
  byId("rows").tHead.rows[0].append(element("th", "", "name"), ...headings);
  for (const button of byId("drills").children) button.onclick = () => drill(shown.row, button.dataset.mode);
}

export function showRows(report) {
  // Rows hold still under the pointer, so that a click lands on the row that it was aimed at.
  const places = [...body.rows].map((row) => row.dataset.key);
  const place = (row) => places.indexOf(keyOf(row));
  const holdStill = body.matches(":hover") && report.entry === shown?.entry && shown.rows.some((r) => r.figures.calls);
  const rows = report.rows.toSorted((one, other) =>
    holdStill ? place(one) - place(other) : other.figures[sortBy] - one.figures[sortBy],
  );
  shown = report;
  COLUMNS.forEach(([key], index) => {
    byId("rows").tHead.rows[0].cells[index + 1].ariaSort = key === sortBy ? "descending" : null;
  });
  showList(body, rows, keyOf, createRow, updateRow);
  showCallers(report.callers ?? []);
  showDetail(report.rows.find((row) => row.id === report.row), report.graph_ms);
}

function drill(id, mode) {
  actions.drill(shown.rows.find((row) => row.id === id).figures, id, mode);
}

/** A row that is its whole entry tells nothing by comparison, so it is grey too. */
export function barColour(share) {
  if (share === 1 || share < 0.25) return "grey";
  return share > 0.75 ? "red" : "blue";
}

function createRow({ id }) {
  const label = element("div", "label", element("span", "name"), element("span", "mod"), element("span", "scan"));
  const row = element("tr", "", element("td", "", label, element("i")), ...COLUMNS.map(() => element("td")));
  row.tabIndex = 0;
  row.onclick = row.onfocus = () => actions.choose(id);
  row.ondblclick = () => drill(id, "inside");
  row.onkeydown = (event) => {
    if (event.key === "Enter") row.ondblclick();
    const neighbour = { ArrowDown: row.nextSibling, ArrowUp: row.previousSibling }[event.key];
    if (neighbour) {
      event.preventDefault();
      neighbour.focus();
    }
  };
  return row;
}

function updateRow(row, { id, figures }) {
  const [label, bar] = row.cells[0].children;
  const [name, mod, scan] = label.children;
  const scans = Object.entries(figures.scans);
  setText(name, figures.name === `${figures.package}:${figures.function}` ? figures.function : figures.name);
  name.title = figures.name;
  setText(mod, figures.mod === "core" || figures.mod === figures.name ? "" : figures.mod);
  setText(scan, scans.map(([table]) => `scans all ${table}`).join(", "));
  scan.title = scans.map(([table, rows]) => `${count(rows)} rows of ${table} in each call`).join(", ");
  bar.className = `bar ${barColour(figures.share)}`;
  bar.style.width = `${Math.min(figures.share, 1) * 100}%`;
  row.ariaSelected = id === shown.row;
  row.classList.toggle("idle", !figures.calls);
  COLUMNS.forEach(([key, , format], index) => setText(row.cells[index + 1], format(figures[key])));
}

function showDetail(row, graphMs) {
  byId("detail").hidden = !row;
  if (!row) return;
  const { figures } = row;
  setText(byId("row-name"), figures.name);
  setText(byId("row-mod"), figures.mod);
  setText(byId("row-package"), figures.package || "–");
  linkTo(byId("row-source"), figures);
  byId("drills").hidden = !row.is_function;
  drawChart(byId("row-chart"), [{ values: graphMs, colour: BLUE }], { slots: graphMs.length, label: duration });
}

function linkTo(anchor, { file, line }) {
  const shortened = file.split(/[\\/]/).slice(-2).join("/");
  setText(anchor, file ? shortened + (line ? `:${line}` : "") : "–");
  anchor.title = file && `Open ${file} in your editor`;
  if (file) anchor.href = editorUrl(file, line);
  else anchor.removeAttribute("href");
  return anchor;
}

function showCallers(callers) {
  const line = (place) => {
    const mod = element("span", "mod", place.mod === "core" ? "" : place.mod);
    return element("li", "", place.function, mod, linkTo(element("a"), place));
  };
  showList(
    byId("callers"),
    callers,
    ({ stack }) => JSON.stringify(stack),
    ({ stack }) => element("li", "", element("b"), element("ol", "", ...(stack.length ? stack.map(line) : ["others"]))),
    (item, { calls }) => setText(item.firstChild, `${count(calls)} calls from`),
  );
}
