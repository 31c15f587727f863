// Has the server run part of its save again: a slow tick, shown as a flame graph, or up to a tick, for a picture.
import { element, setText } from "./dom.js";
import { flameGraph } from "./flame.js";
import { count } from "./format.js";
import { currentRun, openSocket } from "./link.js";
import { imageOf } from "./picture.js";
import { dropToken, keepToken, keptToken } from "./token.js";

// The code with which the server closes the socket then.
const TOKEN_CHANGED = 1008;
// A server that works says at once that it has the job.
const SILENCE_MS = 5000;

/**
 * @typedef {{ tick: number, duration_ms: number, parts_ms?: Record<string, number>, gc_ms?: number }} SlowTick
 * @typedef {object} JobOptions
 * @property {string} token
 * @property {string} [run] The run of the server in which the tick was listed.
 * @property {AbortSignal} [signal] Aborting ends the server's process.
 * @property {(text: string, share: number | null) => void} [onProgress]
 * @property {(command: string) => void} [onCommand]
 * @typedef {import("./flame.js").Call} Call
 * @typedef {{ cause: string, verdict: string, where: string, notes: string[], tree: Call }} Explained
 */

class TokenRefused extends Error {}

/** @param {SlowTick} slowTick */
export function rerunButton(slowTick) {
  const button = Object.assign(element("button", "rerun", "Find the cause"), { type: "button" });
  button.ariaLabel = `Find the cause of tick ${count(slowTick.tick)}`;
  button.onclick = (event) => {
    event.preventDefault();
    openDialog(slowTick);
  };
  return button;
}

/**
 * The world at a tick, or with `entry` at that entry of the journal. A failure's message is a sentence for the user.
 * @param {number} tick
 * @param {JobOptions & { entry?: number }} options
 * @returns {Promise<{ image: ImageData, notes: string[] }>}
 */
export async function pictureAt(tick, { entry, ...options }) {
  const drawn = await runJob({ type: "draw", tick, entry }, options);
  return { image: imageOf(drawn), notes: drawn.notes };
}

/**
 * @param {object} job
 * @param {JobOptions} options
 * @returns {Promise<any>}
 */
function runJob(job, { token, run, signal, onProgress, onCommand }) {
  const socket = openSocket("rerun");
  const silence = setTimeout(() => onProgress?.("The server isn't answering", null), SILENCE_MS);
  const leave = () => socket.close();
  addEventListener("pagehide", leave);
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => reject(signal.reason));
    socket.onopen = () => socket.send(JSON.stringify({ token, job, run }));
    socket.onclose = ({ code, reason }) => {
      if (code === TOKEN_CHANGED) reject(new TokenRefused(reason));
      else reject(new Error("The connection to the server was lost before the rerun ended."));
    };
    socket.onmessage = (event) => {
      clearTimeout(silence);
      const answer = JSON.parse(event.data);
      if (answer.type === "progress") onProgress?.(answer.text, answer.share);
      else if (answer.type === "command") onCommand?.(answer.text);
      else if (answer.type === "refused") reject(new TokenRefused(answer.text));
      else if (answer.type === "failed") reject(new Error(answer.text));
      else resolve(answer);
    };
  }).finally(() => {
    clearTimeout(silence);
    removeEventListener("pagehide", leave);
    leave();
  });
}

/** @param {SlowTick} slowTick */
function openDialog({ tick, duration_ms, parts_ms, gc_ms }) {
  const listedIn = currentRun();
  const closing = new AbortController();
  const close = element("button", "", "Close");
  const status = Object.assign(element("div", "status"), { role: "status" });
  const body = element("div");
  const terminal = Object.assign(element("div", "terminal"), { hidden: true });
  const title = Object.assign(element("h2", "", `Tick ${count(tick)}, run again from the save`), { id: "rerun-title" });
  const dialog = element("dialog", "", element("header", "", title, close), status, body, terminal);
  dialog.id = "rerun";
  dialog.setAttribute("aria-labelledby", title.id);
  close.onclick = () => dialog.close();
  dialog.onclose = () => {
    closing.abort();
    dialog.remove();
  };
  document.body.append(dialog);
  dialog.showModal();

  /** @param {string | null} token */
  async function run(token) {
    if (!token) return askForToken();
    const [words, bar] = [element("p"), element("progress")];
    /** @type {JobOptions["onProgress"]} */
    const onProgress = (text, share) => {
      setText(words, `${text}…`);
      if (share === null) bar.removeAttribute("value");
      else bar.value = share;
    };
    onProgress("Asking the server", null);
    status.replaceChildren(words);
    const slow = "The rerun gives way to other programs, so it is slow on a busy machine. In a terminal it doesn't.";
    body.replaceChildren(bar, element("p", "quiet", slow));
    close.focus();
    /** @param {string} command */
    const onCommand = (command) => showCommand(terminal, command);
    try {
      const job = { type: "explain", tick, played: { duration_ms, parts_ms, gc_ms } };
      keepToken(token);
      show(await runJob(job, { token, run: listedIn, signal: closing.signal, onProgress, onCommand }));
    } catch (error) {
      if (closing.signal.aborted) return;
      const again = Object.assign(element("button", "", "Try again"), { onclick: () => run(token) });
      body.replaceChildren(again);
      if (error instanceof TokenRefused) {
        dropToken();
        askForToken();
      }
      status.replaceChildren(element("p", "bad", /** @type {Error} */ (error).message));
    }
  }

  function askForToken() {
    const name = "Admin token";
    const input = Object.assign(element("input"), { type: "password", placeholder: name, ariaLabel: name });
    Object.assign(input, { required: true, autocomplete: "off" });
    const form = element("form", "", input, element("button", "primary", "Run it again"));
    form.onsubmit = (event) => {
      event.preventDefault();
      run(input.value.trim());
    };
    const where = "It is TICKWRIGHT_ADMIN_TOKEN, or in the file that the server named when it started.";
    const why = "This starts a process on the server, so it needs the admin token.";
    status.replaceChildren(element("p", "", `${why} ${where}`));
    body.replaceChildren(form);
    input.focus();
  }

  /** @param {Explained} explained */
  function show({ cause, verdict, where, notes, tree }) {
    dialog.dataset.cause = cause;
    const place = element("p", cause === "rules" ? "where" : "where quiet", where);
    status.replaceChildren(element("p", "verdict", verdict), ...notes.map((note) => element("p", "note", note)), place);
    body.replaceChildren(flameGraph(tree));
  }

  run(keptToken());
}

/**
 * @param {HTMLElement} terminal
 * @param {string} command
 */
function showCommand(terminal, command) {
  const code = element("code", "", command);
  const copy = element("button", "", "Copy");
  copy.onclick = async () => {
    getSelection()?.selectAllChildren(code);
    // A page at a plain HTTP address has no clipboard.
    const copying = navigator.clipboard?.writeText(command) ?? Promise.reject();
    setText(copy, await copying.then(() => "Copied", () => "Selected"));
  };
  const words = "The same in a terminal where the server runs. Add --trace FILE for Perfetto or speedscope.";
  terminal.replaceChildren(element("p", "quiet", words), element("p", "command", code, copy));
  terminal.hidden = false;
}
