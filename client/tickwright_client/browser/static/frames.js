// Calls a page's drawing once for each refresh of the display, with the columns that it watches.

/** @import { WorkerLink } from "./link.js" */
/** @import { FrameReply, Watched } from "./messages.js" */
/** @import { Frame } from "./tickwright.js" */
import { addDrawing } from "./drawing.js";
import { GameError } from "./errors.js";

/** @typedef {{method: string, values: () => unknown[], listener: (result: any) => void}} Call */

export class FrameLoop {
  #link;
  #draw;
  /** @type {Set<{table: string, columns?: readonly string[]}>} */
  #watches = new Set();
  /** @type {Watched} Replaced whenever the watches change. */
  #watched = {};
  /** @type {Watched | null} What `#latest` was asked for. */
  #answered = null;
  /** @type {FrameReply | null} */
  #latest = null;
  /** @type {FrameReply | null} The last one of an earlier tick. */
  #earlier = null;
  /** @type {Set<Call>} */
  #calls = new Set();
  #isDrawing = false;
  #isAsking = false;
  #animationFrame = 0;
  #lastProblem = "";

  /**
   * @param {WorkerLink} link
   * @param {(frame: Frame) => void} draw
   */
  constructor(link, draw) {
    this.#link = link;
    this.#draw = draw;
  }

  /** @param {WorkerLink} link That of the worker to ask from now on. */
  follow(link) {
    if (link === this.#link) return;
    this.#link = link;
    this.#answered = this.#latest = this.#earlier = null;
  }

  /** @param {boolean} isDrawing */
  setDrawing(isDrawing) {
    this.#isDrawing = isDrawing;
    this.#schedule();
  }

  /** @param {Call} call */
  callEachFrame(call) {
    this.#calls.add(call);
    this.#schedule();
    return () => void this.#calls.delete(call);
  }

  #schedule() {
    cancelAnimationFrame(this.#animationFrame);
    if (!this.#isDrawing && !this.#calls.size) return;
    this.#animationFrame = requestAnimationFrame((time) => this.#onRefresh(time));
  }

  /**
   * @param {string} table
   * @param {readonly string[]} [columns]
   */
  watch(table, columns) {
    const watch = { table, columns };
    this.#watches.add(watch);
    this.#mergeWatches();
    return () => {
      this.#watches.delete(watch);
      this.#mergeWatches();
    };
  }

  #mergeWatches() {
    /** @type {Watched} */
    const watched = (this.#watched = Object.create(null));
    for (const { table, columns } of this.#watches) {
      const others = watched[table];
      watched[table] = columns && others !== null ? [...new Set([...(others ?? []), ...columns])] : null;
    }
  }

  /**
   * Draws what was asked for at the last refresh, so the page never waits for a worker that is busy.
   *
   * @param {number} time
   */
  #onRefresh(time) {
    this.#schedule();
    if (!this.#isAsking) this.#ask();
    const [latest, earlier] = [this.#latest, this.#earlier];
    if (latest && this.#answered === this.#watched) {
      const { tick, alpha, tables } = latest;
      this.#draw({ tick, alpha, tables, time, smooth: smooth.bind(null, earlier, latest) });
    }
  }

  async #ask() {
    const [link, watched] = [this.#link, this.#watched];
    this.#isAsking = true;
    const frame = link.request("frame", watched).then((reply) => link === this.#link && this.#take(reply, watched));
    const calls = [...this.#calls].map(async (call) => {
      const result = await link.request("call", call.method, call.values());
      const startedAt = performance.now();
      if (link === this.#link && this.#calls.has(call)) call.listener(result);
      addDrawing(performance.now() - startedAt);
    });
    await Promise.all([frame, ...calls].map((asking) => asking.catch((error) => this.#report(error))));
    this.#isAsking = false;
  }

  /** @param {unknown} error */
  #report(error) {
    // These are the page's mistakes. Anything else has ended the game, which says so itself.
    const isPages = !(error instanceof GameError) || ["bad-request", "page-worker-failed"].includes(error.code);
    if (isPages && String(error) !== this.#lastProblem) reportError(error);
    this.#lastProblem = String(error);
  }

  /**
   * @param {FrameReply} reply
   * @param {Watched} watched
   */
  #take(reply, watched) {
    const last = this.#latest;
    for (const [table, columns] of Object.entries(reply.tables)) {
      for (const name of Object.keys(columns)) columns[name] ??= last?.tables[table][name];
    }
    if (last && reply.tick !== last.tick) this.#earlier = reply.tick > last.tick ? last : null;
    this.#latest = reply;
    this.#answered = watched;
  }
}

/**
 * A column as it was at the time `tick - 1 + alpha`, if it moved evenly between the two replies.
 *
 * @param {FrameReply | null} earlier
 * @param {FrameReply} latest
 * @param {string} table
 * @param {string} column
 * @param {number} maxStep
 */
function smooth(earlier, latest, table, column, maxStep = Infinity) {
  const now = latest.tables[table]?.[column];
  if (!ArrayBuffer.isView(now)) {
    throw new GameError("bad-request", `${table}.${column} isn't a watched column of numbers.`);
  }
  const values = Float64Array.from(/** @type {Float64Array} */ (now));
  const before = earlier?.tables[table]?.[column];
  if (!earlier || !before) return values;

  const ticks = latest.tick - earlier.tick;
  const shareLeft = (1 - latest.alpha) / ticks;
  /** @type {(index: number, indexBefore: number) => void} */
  const moveBack = (index, indexBefore) => {
    const step = values[index] - before[indexBefore];
    if (Math.abs(step) <= maxStep * ticks) values[index] -= step * shareLeft;
  };
  if (!latest.entities.includes(table)) {
    for (let index = 0; index < Math.min(values.length, before.length); index++) moveBack(index, index);
    return values;
  }
  const [ids, idsBefore] = [latest.tables[table].id, earlier.tables[table].id];
  const width = values.length / ids.length;
  // Both lists of ids rise.
  for (let row = 0, rowBefore = 0; row < ids.length; row++) {
    while (idsBefore[rowBefore] < ids[row]) rowBefore++;
    if (idsBefore[rowBefore] !== ids[row]) continue;
    for (let offset = 0; offset < width; offset++) moveBack(row * width + offset, rowBefore * width + offset);
  }
  return values;
}
