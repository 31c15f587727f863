// @ts-nocheck
import { analyzerMessages, attach, look, setUpAnalyzer, showHooks } from "./analyzer.js";
import { byId, setText } from "./dom.js";
import { startGraphs } from "./graphs.js";
import { link, noteRun } from "./link.js";
import { showOverview, showPicture } from "./overview.js";
import { setUpSettings } from "./settings.js";

const handlers = {
  ...analyzerMessages,
  picture: showPicture,
  overview(overview) {
    noteRun(overview.run);
    showOverview(overview);
    showHooks(overview.hooks);
  },
};

function showLink(state) {
  setText(byId("link"), state);
  document.body.dataset.link = state;
}

const send = link("analyzer", {
  opened: attach,
  changed: showLink,
  message: (message) => handlers[message.type](message),
});
setUpAnalyzer(send);
setUpSettings(look);
startGraphs();
