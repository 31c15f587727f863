// A flame graph of one tick: each call lies under its caller, as wide as its share of the time.
import { element } from "./dom.js";
import { count, duration, percent } from "./format.js";

const ROW_PX = 26;
// Narrower calls show once their caller is zoomed into.
const NARROWEST_SHARE = 0.002;
/** @type {Record<string, string>} */
const KINDS = {
  tick: "tick",
  system: "system",
  part: "part of the tick",
  python: "Python",
  c: "built-in",
  kernel: "kernel",
  gc: "garbage collection",
  others: "calls too short to list",
};
const LEGEND = { python: "Python", "of-mod": "a mod's", c: "built-in", kernel: "kernel", gc: "garbage collection" };

/**
 * @typedef {object} Call
 * @property {string} name
 * @property {string} kind
 * @property {string} mod
 * @property {number} total_ms
 * @property {number} self_ms
 * @property {number} calls
 * @property {string} source
 * @property {Call[]} children The longest first.
 * @typedef {{ call: Call, depth: number, left: number, width: number, button: HTMLButtonElement }} Box
 */

/** @param {Call} tree */
export function flameGraph(tree) {
  const graph = element("div", "flame");
  const detail = element("p", "flame-detail");
  const whole = element("button", "", "Whole tick");
  /** @type {Map<Call, Call>} */
  const callers = new Map();
  /** @type {Box[]} */
  let boxes = [];
  let zoomed = tree;
  let selected = tree;

  /** @param {Call} call */
  function noteCallers(call) {
    for (const child of call.children) {
      callers.set(child, call);
      noteCallers(child);
    }
  }

  /**
   * @param {Call} call
   * @returns {Call[]} From the tick down to it.
   */
  function pathTo(call) {
    const caller = callers.get(call);
    return caller ? [...pathTo(caller), call] : [call];
  }

  /** @param {Call} call */
  function zoom(call) {
    zoomed = call;
    boxes = [];
    const above = pathTo(call).slice(0, -1);
    above.forEach((caller, depth) => addBox(caller, depth, 0, 1).classList.add("above"));
    addBoxes(call, above.length, 0, 1);
    graph.replaceChildren(...boxes.map((box) => box.button));
    graph.style.height = `${ROW_PX * (1 + Math.max(...boxes.map((box) => box.depth)))}px`;
    whole.disabled = call === tree;
  }

  /** @type {(call: Call, depth: number, left: number, width: number) => void} */
  function addBoxes(call, depth, left, width) {
    addBox(call, depth, left, width);
    for (const child of call.children) {
      const share = child.total_ms / zoomed.total_ms;
      if (share >= NARROWEST_SHARE) addBoxes(child, depth + 1, left, share);
      left += share;
    }
  }

  /** @type {(call: Call, depth: number, left: number, width: number) => HTMLButtonElement} */
  function addBox(call, depth, left, width) {
    const mod = call.mod === "core" ? [] : [element("i", "", call.mod)];
    const button = element("button", mod.length ? `${call.kind} of-mod` : call.kind);
    button.append(element("span", "", call.name, ...mod, element("small", "", duration(call.total_ms))));
    Object.assign(button.style, { top: `${depth * ROW_PX}px`, left: `${100 * left}%`, width: `${100 * width}%` });
    Object.assign(button, { type: "button", tabIndex: -1, ariaLabel: `${call.name}: ${figuresOf(call, tree)}` });
    button.onclick = () => {
      zoom(call);
      select(call);
    };
    // Not on entering, since a zoom by keyboard puts another box under a resting pointer.
    button.onpointermove = (event) => (event.movementX || event.movementY) && describe(call);
    button.onpointerleave = () => describe(selected);
    boxes.push({ call, depth, left, width, button });
    return button;
  }

  /** @param {Call} call */
  function describe(call) {
    const source = element("span", "quiet source", call.source);
    detail.replaceChildren(element("b", "", call.name), ` ${figuresOf(call, tree)}`, source);
  }

  /** @param {Call} call */
  function select(call, takesFocus = true) {
    selected = call;
    describe(call);
    for (const { call: other, button } of boxes) {
      button.tabIndex = other === call ? 0 : -1;
      if (other === call && takesFocus) button.focus();
    }
  }

  graph.onkeydown = (event) => {
    const box = boxes.find(({ call }) => call === selected);
    const row = boxes.filter(({ depth }) => depth === box?.depth).map(({ call }) => call);
    const moves = {
      ArrowUp: callers.get(selected),
      ArrowDown: selected.children.find((child) => boxes.some(({ call }) => call === child)),
      ArrowLeft: row[row.indexOf(selected) - 1],
      ArrowRight: row[row.indexOf(selected) + 1],
    };
    if (event.key in moves) {
      select(moves[/** @type {keyof moves} */ (event.key)] ?? selected);
    } else if (event.key === "Backspace" || event.key === "Home") {
      zoom((event.key === "Backspace" && callers.get(zoomed)) || tree);
      select(zoomed);
    } else return;
    event.preventDefault();
  };
  whole.onclick = () => {
    zoom(tree);
    select(tree);
  };

  noteCallers(tree);
  zoom(tree);
  select(slowCallee(tree), false);
  Object.assign(graph, { role: "group", ariaLabel: "Flame graph. Arrow keys move, Enter zooms in, Backspace out." });
  const legend = Object.entries(LEGEND).map(([kind, words]) => element("span", "", swatchOf(kind), words));
  const hint = element("span", "quiet hint", "Click a call to zoom, or use the arrow keys, Enter and Backspace.");
  const tools = element("p", "flame-tools", ...legend, element("span", "gap"), hint, whole);
  return element("div", "flame-graph", tools, element("div", "flame-scroll", graph), detail);
}

/** @param {string} kind */
const swatchOf = (kind) => element("span", `swatch ${kind}`);

/**
 * The deepest call that still holds half of the longest part.
 * @param {Call} tree
 */
function slowCallee(tree) {
  const part = tree.children[0] ?? tree;
  let call = part;
  while (2 * call.children[0]?.total_ms >= part.total_ms) call = call.children[0];
  return call;
}

/**
 * @param {Call} call
 * @param {Call} tree
 */
function figuresOf(call, tree) {
  const kind = KINDS[call.kind] + (call.mod === "core" ? "" : `, of the mod ${call.mod}`);
  const share = `${duration(call.total_ms)}, ${percent(call.total_ms / (tree.total_ms || 1))} of the tick`;
  const calls = call.calls === 1 ? "1 call" : `${count(call.calls)} calls`;
  return [kind, share, `its own code ${duration(call.self_ms)}`, calls].join(" · ");
}
