// What the views need of the host and its editor.

import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

const HISTORY = 64; // jobs to look through after a reload

export const url = (route, query = {}) => api.apiURL(`/vmg/${route}?${new URLSearchParams(query)}`);

/** One of the pack's routes. A refusal is thrown with the host's message. */
export async function call(route, query = {}, options = {}) {
  const response = await api.fetchApi(`/vmg/${route}?${new URLSearchParams(query)}`, options);
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.json();
}

/** Each node, in subgraphs too, with its `id` in a job and the `locator` of its outputs. */
export function* everyNode(graph = app.rootGraph, path = "") {
  for (const node of graph?.nodes ?? []) {
    yield { node, id: `${path}${node.id}`, locator: path ? `${graph.id}:${node.id}` : `${node.id}` };
    if (node.subgraph) yield* everyNode(node.subgraph, `${path}${node.id}:`);
  }
}

let past;

/** What nodes gave before this page was loaded, by workflow, node and class. */
export function pastOutputs() {
  past ??= api
    .fetchApi(`/history?max_items=${HISTORY}`)
    .then((response) => response.json())
    .then((jobs) => {
      const found = new Map();
      for (const { prompt: [, , nodes, extra], outputs } of Object.values(jobs)) {
        for (const [id, output] of Object.entries(outputs)) {
          found.set(`${extra.extra_pnginfo?.workflow?.id} ${id} ${nodes[id]?.class_type}`, output);
        }
      }
      return found;
    })
    .catch(() => new Map());
  return past;
}

/** Run the workflow as far as this node, and no further. */
export async function runUpTo(node) {
  const job = await app.graphToPrompt();
  const { id } = [...everyNode()].find((found) => found.node === node);
  if (!job.output[id]) throw new Error("This node is muted or bypassed.");
  const end = "999999999"; // the host runs only what an output node needs
  job.output[end] = { class_type: "PreviewAny", inputs: { source: [id, node.outputs.findLastIndex(isText)] } };
  try {
    await api.queuePrompt(0, job, { partialExecutionTargets: [end] });
  } catch (error) {
    const reasons = Object.values(error.response?.node_errors ?? {}).flatMap(({ errors }) => errors);
    throw reasons.length ? new Error(reasons.map(({ message, details }) => `${message}: ${details}`).join("\n")) : error;
  }
}

const isText = (output) => output.type === "STRING";

export const widget = (node, name) => node.widgets.find((one) => one.name === name);

/** Whether the node has this widget, and no link takes its place. */
export const isSettable = (node, name) =>
  Boolean(widget(node, name)) && node.inputs.find((input) => input.name === name)?.link == null;

/** Change a widget as the user would, so that the change is saved and can be undone. */
export function setWidget(node, name, value) {
  if (!isSettable(node, name)) throw new Error(`${name} comes from another node. Change it there.`);
  const target = widget(node, name);
  const old = target.value;
  app.canvas.emitBeforeChange();
  target.value = value;
  target.callback?.(value);
  node.onWidgetChanged?.(name, value, old, target);
  app.canvas.emitAfterChange();
  node.setDirtyCanvas(true, true);
}

/** Call `listener` whenever one of these widgets is changed. */
export function watch(node, names, listener) {
  for (const target of names.map((name) => widget(node, name)).filter(Boolean)) {
    const { callback } = target;
    target.callback = function (...details) {
      callback?.apply(this, details);
      listener();
    };
  }
}

export const zoomEditor = (event) => app.canvas.processMouseWheel(event);
