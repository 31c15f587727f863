import { analyzerMessages, attach, look, setUpAnalyzer, showHooks } from "./analyzer.js";
import { openHistory, setUpHistory } from "./command_history.js";
import { byId, setText } from "./dom.js";
import { startGraphs } from "./graphs.js";
import { startLagHistory } from "./lag_history.js";
import { link, noteRun } from "./link.js";
import { showOverview } from "./overview.js";
import { showPicture } from "./picture.js";
import { startPlayers } from "./players.js";
import { setUpSettings } from "./settings.js";
import { showNoVerdict } from "./verdict.js";

/** @type {Record<string, (message: any) => void>} */
const handlers = {
  ...analyzerMessages,
  picture: showPicture,
  overview(overview) {
    noteRun(overview.run);
    showOverview(overview);
    showHooks(overview.hooks);
  },
};

/** @param {import("./link.js").LinkState} state */
function showLink(state) {
  setText(byId("link"), state);
  document.body.dataset.link = state;
  if (state !== "live") showNoVerdict(state);
}

const send = link("analyzer", {
  opened: attach,
  changed: showLink,
  isSignOfLife: (message) => message.type === "overview",
  message: (message) => handlers[message.type](message),
});
setUpAnalyzer(send);
setUpSettings(look);
startGraphs();
startPlayers();
startLagHistory();
setUpHistory();

// These aren't links, because the address's fragment holds the panels' own keys.
for (const button of byId("sections").querySelectorAll("button")) {
  button.onclick = () => (button.value === "history" ? openHistory() : byId(button.value).scrollIntoView());
}
