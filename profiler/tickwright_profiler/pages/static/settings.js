// The viewer's own choices, kept in the browser.

import { byId } from "./dom.js";

/** @typedef {(file: string, line: number) => string} UrlOf */

const STORE = "tickwright.settings";

/** @param {string} file */
const escaped = (file) => file.split("/").map(encodeURIComponent).join("/").replace("%3A", ":");
/** @type {(scheme: string) => UrlOf} */
const inPath = (scheme) => (file, line) => `${scheme}://file/${escaped(file.replace(/^\//, ""))}:${line}`;
/** @type {(start: string) => UrlOf} */
const inQuery = (start) => (file, line) => `${start}${encodeURIComponent(file)}&line=${line}`;

/** @type {Record<string, UrlOf>} */
const EDITORS = {
  "VS Code": inPath("vscode"),
  VSCodium: inPath("vscodium"),
  Cursor: inPath("cursor"),
  Zed: inPath("zed"),
  PyCharm: inQuery("pycharm://open?file="),
  "Sublime Text": inQuery("subl://open?url=file://"),
};

export const settings = { refreshHz: 5, editor: "VS Code", serverFolder: "", localFolder: "" };
Object.assign(settings, JSON.parse(localStorage.getItem(STORE) ?? "{}"));

/** @type {UrlOf} */
export function editorUrl(file, line) {
  const { serverFolder, localFolder, editor } = settings;
  const local = serverFolder && file.startsWith(serverFolder) ? localFolder + file.slice(serverFolder.length) : file;
  return (EDITORS[editor] ?? EDITORS["VS Code"])(local.replaceAll("\\", "/"), line || 1);
}

/** @param {() => void} changed */
export function setUpSettings(changed) {
  const dialog = byId("settings", HTMLDialogElement);
  dialog.querySelector("select")?.append(...Object.keys(EDITORS).map((name) => new Option(name)));
  for (const field of /** @type {NodeListOf<HTMLInputElement>} */ (dialog.querySelectorAll("[name]"))) {
    field.value = String(settings[/** @type {keyof settings} */ (field.name)]);
    field.onchange = () => {
      if (!field.reportValidity()) return;
      Object.assign(settings, { [field.name]: field.type === "number" ? field.valueAsNumber : field.value });
      localStorage.setItem(STORE, JSON.stringify(settings));
      changed();
    };
  }
  byId("show-settings").onclick = () => dialog.showModal();
}
