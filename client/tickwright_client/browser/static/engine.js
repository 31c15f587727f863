// One worker with one version of the rules: downloads its files, starts it, connects it, and tells how far that is.

/** @import { Download, Files, GameInfo, Identity, RulesInfo } from "./messages.js" */
/** @import { Progress } from "./tickwright.js" */
import { WorkerLink } from "./link.js";
import { download } from "./site.js";
import { ROOT } from "./storage.js";

const PYTHON_FILES = ["pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json"];
const PROGRESS_MS = 100;

export class Engine {
  /** @type {RulesInfo | null} The rules that it has loaded, or is loading. */
  rules = null;
  hasFailed = false;
  #onProgress;
  #totalBytes = 0;
  #receivedBytes = 0;
  /** @type {Progress} What to tell once nothing is left to download. */
  #activity = { step: "starting", text: "Starting Python…", share: null };
  /** @type {Promise<void> | undefined} */
  #loading;

  /**
   * Python starts at once, so that it does while the player is still typing.
   *
   * @param {GameInfo} game
   * @param {(progress: Progress) => void} onProgress
   */
  constructor(game, onProgress) {
    this.game = game;
    this.#onProgress = onProgress;
    this.link = new WorkerLink(new URL(game.runtime.base, ROOT));
    this.started = this.#start();
    this.started.catch(() => (this.hasFailed = true)); // Whoever loads the rules hears why.
  }

  /**
   * Only the first call loads anything.
   *
   * @param {RulesInfo} rules
   * @param {string} password
   */
  loadRules(rules, password) {
    this.rules ??= rules;
    this.#loading ??= this.#loadRules(rules, password);
    this.#loading.catch(() => (this.hasFailed = true));
    return this.#loading;
  }

  /**
   * @param {Identity} identity
   * @param {boolean} waitsForServer Whether to go on trying a server that can't be reached.
   */
  async connect(identity, waitsForServer) {
    this.#begin({ step: "connecting", text: "Connecting…", share: null });
    let isConnecting = true;
    const showProgress = async () => {
      const { phase, progress } = await this.link.request("progress");
      if (!isConnecting) return;
      if (phase === "downloading") this.#begin({ step: "world", text: "Downloading the world…", share: progress });
      setTimeout(() => showProgress().catch(() => {}), PROGRESS_MS);
    };
    const connecting = this.link.request("connect", identity, document.hidden, waitsForServer);
    setTimeout(() => showProgress().catch(() => {}), PROGRESS_MS);
    try {
      return await connecting;
    } finally {
      isConnecting = false;
    }
  }

  async #start() {
    const { runtime, engine } = this.game;
    /** @param {string} name */
    const runtimeFile = (name) => ({ url: runtime.base + name, bytes: runtime.files[name] });
    const fetchPython = this.#plan(Object.fromEntries(PYTHON_FILES.map((name) => [name, runtimeFile(name)])));
    const fetchPackages = this.#plan({ packages: runtimeFile("packages.zip"), engine });
    // Python's own files get the whole link, and the rest arrives while Python starts.
    const python = await fetchPython("");
    const [packages] = await Promise.all([fetchPackages(""), this.link.run("startPython", python)]);
    this.#begin({ step: "starting", text: "Loading the engine…", share: null });
    await this.link.run("installPackages", packages);
  }

  /**
   * @param {RulesInfo} info
   * @param {string} password
   */
  async #loadRules({ rules, kernels }, password) {
    const [files] = await Promise.all([this.#plan(kernels ? { rules, kernels } : { rules })(password), this.started]);
    this.#begin({ step: "compiling", text: "Loading the rules…", share: null });
    await this.link.run("loadRules", files);
  }

  /**
   * Counts files toward the progress from now on, and returns the function that downloads them.
   *
   * @param {Record<string, Download>} downloads
   * @returns {(password: string) => Promise<Files>}
   */
  #plan(downloads) {
    for (const { bytes } of Object.values(downloads)) this.#totalBytes += bytes;
    this.#report();
    /** @param {number} bytes */
    const count = (bytes) => {
      this.#receivedBytes += bytes;
      this.#report();
    };
    return async (password) => {
      const files = await Promise.all(Object.values(downloads).map(({ url }) => download(url, password, count)));
      return Object.fromEntries(Object.keys(downloads).map((name, index) => [name, files[index]]));
    };
  }

  /** @param {Progress} activity */
  #begin(activity) {
    this.#activity = activity;
    this.#report();
  }

  #report() {
    const share = this.#receivedBytes / this.#totalBytes;
    this.#onProgress(share < 1 ? { step: "downloading", text: "Downloading the game…", share } : this.#activity);
  }
}
