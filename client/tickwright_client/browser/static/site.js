// Fetches from the server that served this page.

/** @import { GameInfo, RulesInfo } from "./messages.js" */
import { GameError } from "./errors.js";
import { read, ROOT } from "./storage.js";

const POLL_MS = 300;
const BUSY_TRIES = 30;
const SILENCE_MS = 30_000;

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * @param {(game: GameInfo) => void} onPreparing
 * @returns {Promise<GameInfo>} Once the server has the runtime.
 */
export async function fetchGame(onPreparing) {
  for (;;) {
    /** @type {GameInfo} */
    const game = await fetchJson("_tickwright/game.json", "");
    if (game.runtime.state === "ready") return game;
    if (game.runtime.state === "failed") throw new GameError("runtime-failed", game.runtime.problem ?? "");
    onPreparing(game);
    await sleep(POLL_MS);
  }
}

/**
 * @param {string} password
 * @param {() => void} onPreparing
 * @returns {Promise<RulesInfo>} Once the server has prepared them.
 */
export async function fetchRules(password, onPreparing) {
  for (;;) {
    /** @type {RulesInfo} */
    const rules = await fetchJson("_tickwright/rules.json", password);
    if (rules.state === "ready") return rules;
    if (rules.state === "failed") throw new GameError("rules-failed", rules.problem ?? "");
    onPreparing();
    await sleep(POLL_MS);
  }
}

/**
 * @param {string} address
 * @param {string} password
 */
async function fetchJson(address, password) {
  return JSON.parse(new TextDecoder().decode(await download(address, password)));
}

/**
 * A server that is busy with other downloads is asked again.
 *
 * @param {string} address
 * @param {string} password
 * @param {(bytes: number) => void} [onBytes] Told the size of each piece, after decompression.
 */
export async function download(address, password, onBytes) {
  const headers = new Headers(password ? { "X-Tickwright-Password": encodeURIComponent(password) } : {});
  // So that strangers at the same address, who guess wrong, don't lock out somebody who has played here.
  if (password) headers.set("X-Tickwright-Install", read("localStorage", ["install"]) ?? "");
  for (let tries = 1; ; tries++) {
    const { status, body } = await get(new URL(address, ROOT), headers, onBytes);
    if (status === 200) return body;
    const sentence = new TextDecoder().decode(body.subarray(0, 500)).trim();
    if (status === 401) throw new GameError(password ? "wrong-password" : "password-needed", sentence);
    // What a proxy answers is a page of HTML, and no sentence.
    if (![403, 429, 503].includes(status) || !sentence || sentence.startsWith("<")) {
      const problem = [502, 503, 504].includes(status)
        ? `A proxy answered with HTTP status ${status}: it can't reach the game.`
        : `The server answered with HTTP status ${status} for ${address}.`;
      throw new GameError("unreachable", problem);
    }
    if (status === 403) throw new GameError("unreachable", sentence);
    if (status === 429 || tries === BUSY_TRIES) throw new GameError("busy", sentence);
    await sleep(1000 + 1000 * Math.random());
  }
}

/**
 * @param {URL} url
 * @param {Headers} headers
 * @param {(bytes: number) => void} [onBytes]
 */
async function get(url, headers, onBytes) {
  const abort = new AbortController();
  let timer = setTimeout(() => abort.abort(), SILENCE_MS);
  try {
    const response = await fetch(url, { headers, signal: abort.signal });
    const counter = new TransformStream({
      transform(piece, controller) {
        clearTimeout(timer);
        timer = setTimeout(() => abort.abort(), SILENCE_MS);
        if (response.ok) onBytes?.(piece.length);
        controller.enqueue(piece);
      },
    });
    const body = await new Response(response.body?.pipeThrough(counter)).arrayBuffer();
    return { status: response.status, body: new Uint8Array(body) };
  } catch {
    throw new GameError("unreachable", "The server can't be reached.");
  } finally {
    clearTimeout(timer);
  }
}
