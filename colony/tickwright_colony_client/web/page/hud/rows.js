// The look of rows, buttons and icons, which every panel is made of.

/** @import { Colour, Point } from "../map/frames.js" */
/** @import { Child, Description } from "./elements.js" */
/** @import { Button, Columns, Graph, Meter, Row, Text } from "./parts.js" */
/** @import { Steering } from "./steering.js" */
import { css } from "../map/shapes.js";
import { element } from "./elements.js";

export class Rows {
  /** The CSS pixels of a rem, which grows with the screen. */
  remPixels = 16;
  #steering;

  /** @param {Steering} steering */
  constructor(steering) {
    this.#steering = steering;
  }

  /**
   * @param {string} name
   * @param {number} rems Its side.
   * @param {"icon" | "toolIcon"} sort
   */
  icon(name, rems, sort = "icon") {
    const pixels = Math.round(rems * this.remPixels);
    const key = [sort, name, pixels, devicePixelRatio].join();
    return element("canvas", "", [], { key, make: () => this.#steering.map[sort](name, pixels) });
  }

  /**
   * @param {string} part
   * @param {Button} button
   * @param {boolean} isToggle
   */
  button(part, { name, label, tip, is_selected, icon, refusal }, isToggle = false) {
    const isSign = label.length === 1;
    /** @type {Text[]} */
    const lines = [
      { type: "Text", text: tip ?? "", font: "compact", tone: "plain" },
      { type: "Text", text: refusal ?? "", font: "compact", tone: "warning" },
    ];
    return element("button", isSign ? "button sign" : "button", icon ? [this.icon(icon, 1.25)] : label, {
      key: name,
      attributes: {
        "aria-label": icon || isSign ? name : undefined,
        "aria-pressed": is_selected || (isToggle ? false : undefined),
        "aria-disabled": refusal ? true : undefined,
      },
      onPress: () => this.#steering.tell("press", part, name),
      tip: tip || refusal ? lines.filter(({ text }) => text) : undefined,
    });
  }

  /** @param {Row[]} rows */
  all(rows) {
    return rows.map((row) => this.row(row));
  }

  /**
   * @param {Row} row
   * @returns {Description}
   */
  row(row) {
    if (row.type === "Gap") return element("div", `gap ${row.size}`);
    if (row.type === "Meter") return this.#meter(row);
    if (row.type === "Graph") return graph(row);
    return this.#line(row, row.type === "Text" ? [this.#sign(row), words(row.text)] : columns(row));
  }

  /**
   * A line of the feed runs from the left. In "Name: words", each of the two keeps its own direction.
   *
   * @param {Text} row
   */
  news(row) {
    const parts = /^(.*?)(: )(.*)$/s.exec(row.text)?.slice(1);
    const content = parts?.map((part) => element("bdi", "", part)) ?? row.text;
    return { ...this.#line(row, [this.#sign(row), element("span", "words", content)]), key: row.text };
  }

  /**
   * @param {{font: string, tone: string, place?: Point | null}} row
   * @param {Child[]} content
   */
  #line({ font, tone, place }, content) {
    const className = `row ${font} ${tone}`;
    if (!place) return element("div", className, content);
    return element("button", className, content, { onPress: () => this.#steering.lookAt(place) });
  }

  /** @param {Text} row */
  #sign({ icon, dot }) {
    return dot ? dotOf(dot) : icon && this.icon(icon, 1.125);
  }

  /** @param {Meter} row */
  #meter({ label, share, value, tone, icon }) {
    const bar = element("div", `bar ${tone}`, [], { attributes: { style: `--share: ${share}` } });
    const body = element("div", "", [words(label), element("span", "muted", value), bar]);
    return element("div", "row meter compact", [icon && this.icon(icon, 1.375), body]);
  }
}

/**
 * It may be anyone's, and in any script.
 *
 * @param {string} text
 * @param {string} className
 */
function words(text, className = "") {
  return element("span", `words ${className}`, text, { attributes: { dir: "auto" } });
}

/** @param {Colour} colour */
function dotOf(colour) {
  return element("i", "dot", [], { attributes: { style: `background: ${css(colour)}` } });
}

/** @param {Columns} row */
function columns({ label, values, label_tone, dot }) {
  const className = values.length > 1 ? "value column" : "value";
  return [dot && dotOf(dot), words(label, label_tone), ...values.map((value) => element("span", className, value))];
}

/** @param {Graph} row */
function graph({ values, slots, label, peak_label, tone }) {
  const peak = Math.max(...values) || 1;
  const bars = values.map((value) => {
    return element("i", "", [], { attributes: { style: `height: ${Math.round((100 * value) / peak)}%` } });
  });
  return element("div", `graph ${tone}`, [
    element("div", "row small muted", [words(label), element("span", "value", peak_label)]),
    element("div", "bars", bars, { attributes: { style: `--slots: ${slots}` } }),
  ]);
}
