// Puts the pack's views on its nodes, and keeps them supplied with what the nodes last gave.

import { app } from "../../scripts/app.js";
import { h } from "./dom.js";
import { GraphView } from "./graph.js";
import { afterEachJob, everyNode, history } from "./host.js";
import { LibraryView } from "./library.js";
import { ReportView } from "./report.js";
import { makeWay } from "./room.js";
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
const savedSizes = new WeakMap();
let past;

const isOurs = (node) => node.comfyClass?.startsWith("VMG_");

function show(node, output) {
  if (output?.images) node.previewMediaType = "image"; // Nodes 2.0 would expect a video of a node that takes one
  if (!views.has(node) && (output?.text || output?.vmg_table)) views.set(node, new ReportView(node));
  if (output) views.get(node)?.show(output);
}

function showAll(outputs) {
  for (const { node, locator } of everyNode()) if (isOurs(node)) show(node, outputs[locator]);
}

// The editor forgets all outputs when the page is loaded again, and can miss those of a job that the host answers at
// once from its cache. The host's history has them.
function restore(outputs, replace) {
  const changed = {};
  for (const { node, id, locator } of everyNode()) {
    const [output, known] = [outputs.get(`${app.rootGraph.id} ${id} ${node.comfyClass}`), app.nodeOutputs[locator]];
    const differs = !known || (replace && JSON.stringify(known) !== JSON.stringify(output));
    if (output && isOurs(node) && differs) changed[locator] = output;
  }
  if (Object.keys(changed).length) app.nodeOutputs = { ...app.nodeOutputs, ...changed };
  showAll(app.nodeOutputs);
}

function fitOlderWorkflow() {
  const loaded = [...everyNode()].map(({ node }) => node).filter((node) => savedSizes.has(node));
  if (!loaded.some((node) => savedSizes.get(node)[1] < views.get(node)?.height)) return;
  for (const node of loaded) views.get(node)?.makeRoom();
  for (const node of loaded) makeWay(node, savedSizes.get(node));
}

app.registerExtension({
  name: "VideoMotionGraphs",
  init() {
    document.head.append(h("link", { rel: "stylesheet", href: new URL("views.css", import.meta.url) }));
    past = history();
    afterEachJob(async (job) => {
      const [all, latest] = await Promise.all([past, history(job)]);
      latest.forEach((output, key) => all.set(key, output));
      restore(latest, true);
    });
  },
  nodeCreated(node) {
    if (!isOurs(node)) return;
    const [View, { onConfigure, onExecuted }] = [VIEWS[node.comfyClass], node];
    if (View) views.set(node, new View(node));
    node.onConfigure = function (saved) {
      onConfigure?.call(this, saved);
      if (saved.size) savedSizes.set(this, [saved.size[0], saved.size[1]]);
    };
    node.onExecuted = function (output) {
      onExecuted?.call(this, output);
      show(this, output);
    };
  },
  onNodeOutputsUpdated: showAll,
  afterConfigureGraph() {
    fitOlderWorkflow();
    past.then((all) => restore(all, false)); // not awaited, so that loading a workflow never waits for the history
  },
});
