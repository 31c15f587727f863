// @ts-nocheck
// The viewer's own choices, kept in the browser.
import { byId } from "./dom.js";

const STORE = "tickwright.settings";
const escaped = (file) => file.split("/").map(encodeURIComponent).join("/").replace("%3A", ":");
const inPath = (scheme) => (file, line) => `${scheme}://file/${escaped(file.replace(/^\//, ""))}:${line}`;
const inQuery = (start) => (file, line) => `${start}${encodeURIComponent(file)}&line=${line}`;
const EDITORS = {
  "VS Code": inPath("vscode"),
  VSCodium: inPath("vscodium"),
  Cursor: inPath("cursor"),
  Zed: inPath("zed"),
  PyCharm: inQuery("pycharm://open?file="),
  "Sublime Text": inQuery("subl://open?url=file://"),
};

export const settings = {
  refreshHz: 5,
  editor: "VS Code",
  serverFolder: "",
  localFolder: "",
  ...JSON.parse(localStorage.getItem(STORE)),
};

export function editorUrl(file, line) {
  const { serverFolder, localFolder, editor } = settings;
  const local = serverFolder && file.startsWith(serverFolder) ? localFolder + file.slice(serverFolder.length) : file;
  return (EDITORS[editor] ?? EDITORS["VS Code"])(local.replaceAll("\\", "/"), line || 1);
}

export function setUpSettings(changed) {
  const dialog = byId("settings");
  const fields = dialog.querySelector("form").elements;
  fields.editor.append(...Object.keys(EDITORS).map((name) => new Option(name)));
  for (const name in settings) fields[name].value = settings[name];
  byId("show-settings").onclick = () => dialog.showModal();
  dialog.onchange = ({ target: field }) => {
    if (!field.reportValidity()) return;
    settings[field.name] = field.type === "number" ? field.valueAsNumber : field.value;
    localStorage.setItem(STORE, JSON.stringify(settings));
    changed();
  };
}
