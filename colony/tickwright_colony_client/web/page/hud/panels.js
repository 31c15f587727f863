// Fills the panels of index.html from the parts that the worker sends. A panel without content is hidden.

/** @import { Child } from "./elements.js" */
/** @import { Counter, MenuItem, Panel, Parts } from "./parts.js" */
/** @import { Pointer } from "./pointer.js" */
/** @import { Steering } from "./steering.js" */
import { byId, closestWith, element, show } from "./elements.js";
import { Rows } from "./rows.js";
import { Tip } from "./tip.js";

const CROSS = "\u00d7";

/**
 * The end of the feed, or the start of its latest line if that is too long for it, as on a phone.
 * @param {HTMLElement} news
 */
function scrollOfLatest(news) {
  const [first, last] = [news.firstElementChild, news.lastElementChild];
  const start = first && last ? last.getBoundingClientRect().top - first.getBoundingClientRect().top : 0;
  return Math.min(start, news.scrollHeight - news.clientHeight);
}

export class Panels {
  #steering;
  #pointer;
  #rows;
  #tip;
  /** The first frame brings them all. */
  #parts = /** @type {Parts} */ ({});

  /** @type {[id: string, needs: (keyof Parts)[], content: (parts: Parts) => Child[]][]} */
  #panels = [
    ["top", ["top"], ({ top }) => this.#top(top)],
    ["speeds", ["speeds"], ({ speeds }) => speeds.map((button) => this.#rows.button("speeds", button, true))],
    ["tabs", ["side"], ({ side }) => side.tabs.map((button) => this.#rows.button("tabs", button, true))],
    ["side", ["side"], ({ side }) => this.#side(side)],
    ["mods", ["mods"], ({ mods }) => mods.map((card) => this.#modCard(card))],
    ["stats", ["stats"], ({ stats }) => stats.map((rows) => element("section", "card", this.#rows.all(rows)))],
    ["absence", ["absence"], ({ absence }) => this.#closable("absence", absence)],
    ["hint", ["hint"], ({ hint }) => this.#closable("hint", hint.panel)],
    ["alerts", ["alerts"], ({ alerts }) => alerts.map((alert) => this.#alert(alert))],
    ["banner", ["banner"], ({ banner }) => this.#rows.all(banner)],
    ["card", ["card"], ({ card }) => this.#withButtons(card.part, card.panel)],
    ["menu", ["menu", "hand", "hint"], ({ menu }) => menu.map((item) => this.#menuButton(item))],
    ["hand", ["hand"], ({ hand }) => this.#hand(hand)],
    ["news", ["news"], ({ news }) => news.map((line) => this.#rows.news(line))],
  ];

  /**
   * @param {Steering} steering
   * @param {Pointer} pointer
   */
  constructor(steering, pointer) {
    this.#steering = steering;
    this.#pointer = pointer;
    this.#rows = new Rows(steering);
    this.#tip = new Tip(this.#rows, pointer);
    byId("hud").addEventListener("click", (event) => this.#press(event));
    byId("menu").addEventListener("wheel", ({ deltaY }) => byId("menu").scrollBy(deltaY, 0), { passive: true });
    const measure = () => (this.#rows.remPixels = parseFloat(getComputedStyle(document.documentElement).fontSize));
    measure();
    addEventListener("resize", () => {
      measure();
      this.update(this.#parts);
    });
  }

  /** @param {Partial<Parts>} changed */
  update(changed) {
    if (!Object.keys(changed).length) return;
    const before = this.#parts;
    const parts = (this.#parts = { ...before, ...changed });
    const news = byId("news");
    const isAtLatest = changed.news && scrollOfLatest(news) - news.scrollTop < 8;
    for (const [id, needs, content] of this.#panels) {
      if (needs.some((name) => name in changed)) show(byId(id), content(parts));
    }
    if (isAtLatest) news.scrollTop = scrollOfLatest(news);
    if (changed.hand) this.#hold(parts.menu.find(({ entry }) => entry.name === parts.hand.name));
    if (changed.card) this.#markCard(parts.card.panel.rows.length ? parts.card.part : "");
    if (parts.hint.kind !== before.hint?.kind) {
      byId("menu").querySelector(".next")?.scrollIntoView({ block: "nearest", inline: "center", behavior: "smooth" });
    }
    this.#tip.aboutMap = parts.tip;
    this.#tip.update();
  }

  /** @param {MouseEvent} event */
  #press({ target, detail }) {
    const pressed = closestWith(target, "onPress");
    if (!pressed) return;
    pressed.description.onPress?.();
    const isToolByKey = !detail && byId("menu").contains(pressed.node) && this.#pointer.tool;
    if (isToolByKey) this.#pointer.aimByKeys();
    // After a click, Space must pause the game, and not press the button again.
    if (detail || isToolByKey) byId("map").focus();
  }

  /** @param {string} part */
  #markCard(part) {
    const card = byId("card");
    const isNewEnding = part === "ending" && card.dataset.part !== part;
    card.dataset.part = part;
    // So that Enter answers it. Whoever is typing, or is in a panel, keeps the focus.
    if (isNewEnding && document.activeElement?.matches("#map, body")) card.querySelector("button")?.focus();
  }

  /** @param {MenuItem | undefined} tool */
  #hold(tool) {
    this.#pointer.tool = tool;
    byId("map").classList.toggle("holding", !!tool);
  }

  /** @param {Parts["top"]} top */
  #top({ people, stocks, calendar, shareOfYear }) {
    /** @param {Counter} counter */
    const figure = ({ icon, text, tone, tip }) => {
      const attributes = { tabindex: 0, role: "img", "aria-label": `${tip[0].text}: ${text}` };
      const content = [this.#rows.icon(icon, 1.5), element("b", "", text)];
      return element("div", `counter ${tone}`, content, { tip, attributes });
    };
    const season = 100 * calendar.season_share;
    const date = element("div", "date", [
      element("b", "", calendar.season),
      element("span", "muted small", calendar.day),
      element("div", "year", [], { attributes: { style: `--share: ${shareOfYear}; --season: ${season}%` } }),
    ]);
    const options = { tip: calendar.tip, attributes: { tabindex: 0 } };
    return [
      element("div", "people", people.map(figure)),
      element("div", "stocks", stocks.map(figure)),
      element("div", "calendar", [this.#rows.icon(calendar.icon, 1.5), date], options),
    ];
  }

  /** @param {MenuItem} item */
  #menuButton(item) {
    const { name, label, short_label, costs } = item.entry;
    const { hand, hint } = this.#parts;
    const prices = costs.map(({ icon, amount, is_lacking }) => {
      const content = [this.#rows.icon(icon, 0.875), element("span", "", String(amount))];
      return element("span", is_lacking ? "warning" : "muted", content);
    });
    const content = [
      this.#rows.icon(name, 2.75, "toolIcon"),
      element("span", "label", short_label),
      element("span", "costs", prices),
    ];
    return element("button", hint.kind === name && hand.name !== name ? "button next" : "button", content, {
      key: name,
      attributes: { "aria-label": label, "aria-pressed": hand.name === name },
      tip: item.tip,
      onPress: () => {
        // At once, since the next press on the map may come before the worker's answer.
        this.#hold(this.#pointer.tool?.entry.name === name ? undefined : item);
        this.#steering.tell("press", "menu", name);
      },
    });
  }

  /** @param {Parts["hand"]} hand */
  #hand({ name, use }) {
    const item = this.#parts.menu.find(({ entry }) => entry.name === name);
    if (!item) return [];
    const words = [element("b", "accent", item.entry.label), element("span", "small muted", use)];
    return [
      element("div", "use", words, { tip: item.tip }),
      this.#rows.button("undo", { name: "Undo", label: "Undo", tip: "Cancel your last sites (Ctrl+Z)" }),
      this.#close("Put the tool away", () => this.#steering.tell("point", "put away")),
    ];
  }

  /** @param {Parts["alerts"][number]} alert */
  #alert({ row, tip, tile }) {
    if (!tile) return this.#rows.row(row);
    const onPress = () => {
      this.#steering.lookAt(tile);
      this.#steering.tell("press", "alerts", row.text);
    };
    return { ...this.#rows.row(row), tag: "button", tip, onPress };
  }

  /** @param {Parts["mods"][number]} card */
  #modCard({ mod, fold, panel }) {
    const content = [this.#rows.button("mods", fold), ...this.#withButtons("mods", panel)];
    return element("section", "card", content, { key: mod, attributes: { "aria-label": mod } });
  }

  /** @param {Parts["side"]} side */
  #side({ open, panel, work }) {
    if (!panel.rows.length) return [];
    const entries = work.map(({ row, buttons }) => {
      return element("div", "work", [this.#rows.row(row), ...buttons.map((each) => this.#rows.button("work", each))]);
    });
    const help = [
      this.#rows.button("stats", { name: "Stats", label: "Stats", tip: "How fast the game runs (F3)" }),
      element("button", "button", "Leave the game", { onPress: () => this.#leave() }),
    ];
    return [
      this.#close("Close", () => this.#steering.tell("press", "tabs", "")),
      open && open !== "Help" && element("div", "row heading accent name", open, { key: "name" }),
      ...this.#withButtons("inspector", panel),
      ...entries,
      open === "Help" && element("div", "buttons", help, { key: "help" }),
    ];
  }

  /**
   * @param {string} part
   * @param {Panel} panel
   */
  #withButtons(part, { rows, buttons }) {
    const described = buttons.map((button) => this.#rows.button(part, button));
    return [...this.#rows.all(rows), buttons.length > 0 && element("div", "buttons", described, { key: "buttons" })];
  }

  /**
   * @param {string} part
   * @param {Panel} panel Its button closes it.
   */
  #closable(part, { rows, buttons }) {
    const closers = buttons.map(({ name }) => this.#close(name, () => this.#steering.tell("press", part, name)));
    return [...closers, ...this.#rows.all(rows)];
  }

  /**
   * @param {string} label
   * @param {() => void} onPress
   */
  #close(label, onPress) {
    return element("button", "close", CROSS, { key: "close", attributes: { "aria-label": label }, onPress });
  }

  async #leave() {
    await this.#steering.game.leave();
    location.replace(location.pathname);
  }
}
