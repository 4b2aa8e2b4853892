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

/** What nodes gave in the host's latest jobs, or in one job, by workflow, node and class. */
export async function history(job) {
  const found = new Map();
  const response = await api.fetchApi(job ? `/history/${job}` : `/history?max_items=${HISTORY}`).catch(() => {});
  for (const { prompt: [, , nodes, extra], outputs } of Object.values(response?.ok ? await response.json() : {})) {
    for (const [id, output] of Object.entries(outputs)) {
      found.set(`${extra.extra_pnginfo?.workflow?.id} ${id} ${nodes[id]?.class_type}`, output);
    }
  }
  return found;
}

/** Call `listener` with each job's id once it is in the history, which the host says with its next status. */
export function afterEachJob(listener) {
  const ended = [];
  for (const end of ["execution_success", "execution_error", "execution_interrupted"]) {
    api.addEventListener(end, ({ detail }) => ended.push(detail.prompt_id));
  }
  api.addEventListener("status", () => ended.splice(0).forEach(listener));
}

/** Run the workflow as far as this node, and no further. The pack's `up_to` lets the host do that for any of ours. */
export const runUpTo = (node) => app.queuePrompt(0, 1, [[...everyNode()].find((found) => found.node === node).id]);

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
