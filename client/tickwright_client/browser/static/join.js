// From a page's call of `join` to a game that has a world.

/** @import { Entry, GameInfo } from "./messages.js" */
/** @import { JoinOptions, Progress } from "./tickwright.js" */
import { isLoadedIn } from "./connection.js";
import { Engine } from "./engine.js";
import { asGameError, GameError } from "./errors.js";
import { Game } from "./game.js";
import { firstEntry, forgetPassword, lastName, rememberEntry, tokenFor } from "./identity.js";
import { Overlay } from "./overlay.js";
import { fetchGame, fetchRules } from "./site.js";

export { GameError };

/** After any other error, the form asks again. */
const FINAL_ERRORS = ["old-browser", "runtime-failed", "rules-failed"];
/** @type {Progress} */
const PREPARING_RULES = {
  step: "preparing",
  text: "The server is preparing the rules for browsers. It does that once, and may need a minute or two…",
  share: null,
};

/** @type {import("./tickwright.js").join} */
export async function join(options = {}) {
  const joining = new Joining(options);
  try {
    return await joining.run();
  } catch (cause) {
    const error = asGameError(cause);
    joining.engine?.link.close(error);
    joining.overlay?.showFailure(error);
    throw error;
  }
}

class Joining {
  /** @type {Engine | undefined} */
  engine;
  #options;
  /** @type {Progress | null} While the server prepares the rules, that is what the player waits for. */
  #serversProgress = null;

  /** @param {JoinOptions} options */
  constructor(options) {
    this.#options = options;
    this.overlay = options.overlay === false ? null : new Overlay();
  }

  async run() {
    let entry = firstEntry(this.#options);
    const form = this.#options.name === undefined ? this.overlay : null;
    const info = await this.#contact();
    this.engine = new Engine(info, this.#report);
    let problem = null;
    let mustAsk = !entry.name || (info.needsPassword && !entry.password);
    for (;;) {
      if (form && mustAsk) {
        // Without a password the rules can load while the player types. A failure comes up again in `#enter`.
        if (!info.needsPassword && !problem) this.#loadRules(info, "").catch(() => {});
        const needsPassword = info.needsPassword || !!problem?.code.includes("password");
        entry = await form.ask({ ...entry, name: entry.name || lastName() }, needsPassword, problem);
      }
      try {
        return await this.#enter(info, entry);
      } catch (error) {
        problem = asGameError(error);
        if (problem.code === "wrong-password") forgetPassword();
        if (!form || FINAL_ERRORS.includes(problem.code)) throw problem;
        mustAsk = true;
      }
    }
  }

  async #contact() {
    this.#report({ step: "contacting", text: "Contacting the server…", share: null });
    const info = await fetchGame(({ title }) => {
      this.overlay?.setTitle(title);
      this.#report({ step: "preparing", text: "The server is fetching the runtime for browsers…", share: null });
    });
    this.overlay?.setTitle(info.title);
    return info;
  }

  /**
   * @param {GameInfo} info
   * @param {Entry} entry
   */
  async #enter(info, entry) {
    const { engine, world } = await this.#loadRules(info, entry.password);
    const identity = { ...entry, token: tokenFor(world, entry) };
    const news = await engine.connect(identity, false);
    rememberEntry(entry);
    const game = new Game(engine, identity, news, this.#report);
    this.overlay?.follow(game);
    return game;
  }

  /**
   * @param {GameInfo} info
   * @param {string} password
   */
  async #loadRules(info, password) {
    const rules = await fetchRules(password, () => {
      this.#serversProgress = PREPARING_RULES;
      this.#report(PREPARING_RULES);
    }).finally(() => (this.#serversProgress = null));
    // While the form was open, a download may have failed, or the server restarted with other rules.
    let engine = this.engine;
    if (!engine || engine.hasFailed || (engine.rules && !isLoadedIn(engine, { game: info, rules }))) {
      engine?.link.close(new GameError("ended", "The page has started again."));
      engine = this.engine = new Engine(info, this.#report);
    }
    await engine.loadRules(rules, password);
    return { engine, world: rules.world };
  }

  /** @param {Progress} progress */
  #report = (progress) => {
    const shown = progress.step === "downloading" ? progress : (this.#serversProgress ?? progress);
    this.overlay?.showProgress(shown);
    try {
      this.#options.onProgress?.(shown);
    } catch (error) {
      reportError(error);
    }
  };
}
