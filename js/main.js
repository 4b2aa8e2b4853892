// Puts the pack's views on its nodes, and keeps them supplied with what the nodes last gave.

import { app } from "../../scripts/app.js";
import { h } from "./dom.js";
import { GraphView } from "./graph.js";
import { everyNode, pastOutputs } from "./host.js";
import { LibraryView } from "./library.js";
import { ReportView } from "./report.js";
import { SegmentsView } from "./segments.js";
import { TimelineView } from "./timeline.js";

const VIEWS = {
  VMG_LoadVideoLibrary: LibraryView,
  VMG_BuildMotionGraph: GraphView,
  VMG_NameActions: SegmentsView,
  VMG_RuleSearch: TimelineView,
  VMG_ReplaceRange: TimelineView,
};
const views = new WeakMap();

const isOurs = (node) => node.comfyClass?.startsWith("VMG_");

function show(node, output) {
  if (!views.has(node) && (output?.text || output?.vmg_table)) views.set(node, new ReportView(node));
  if (output) views.get(node)?.show(output);
}

function showAll(outputs) {
  for (const { node, locator } of everyNode()) if (isOurs(node)) show(node, outputs[locator]);
}

// The editor forgets all outputs when the page is loaded again. The host's history still has them.
async function restore() {
  const past = await pastOutputs();
  const missing = {};
  for (const { node, id, locator } of everyNode()) {
    const output = past.get(`${app.rootGraph.id} ${id} ${node.comfyClass}`);
    if (output && isOurs(node) && !app.nodeOutputs[locator]) missing[locator] = output;
  }
  if (Object.keys(missing).length) app.nodeOutputs = { ...app.nodeOutputs, ...missing };
  showAll(app.nodeOutputs);
}

app.registerExtension({
  name: "VideoMotionGraphs",
  init() {
    document.head.append(h("link", { rel: "stylesheet", href: new URL("views.css", import.meta.url) }));
  },
  nodeCreated(node) {
    if (!isOurs(node)) return;
    const [View, onExecuted] = [VIEWS[node.comfyClass], node.onExecuted];
    if (View) views.set(node, new View(node));
    node.onExecuted = function (output) {
      onExecuted?.call(this, output);
      show(this, output);
    };
  },
  onNodeOutputsUpdated: showAll,
  afterConfigureGraph() {
    restore(); // not awaited, so that loading a workflow never waits for the history
  },
});
