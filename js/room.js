// Nodes are larger with their views. In a workflow that was saved without them, the neighbours are moved aside.

const TITLE = 30; // above a node's position
const GAP = 30;

const start = (node, axis) => node.pos[axis] - axis * TITLE;
const end = (item, axis) => item.pos[axis] + item.size[axis];
const meet = (a, b) => [0, 1].every((axis) => start(a, axis) < end(b, axis) && start(b, axis) < end(a, axis));
const plus = (pair, axis, amount) => [0, 1].map((own) => pair[own] + (own === axis) * amount);

/** Open a gap across the whole graph at each edge of `savedSize` past which the node now covers another. */
export function makeWay(node, savedSize) {
  const { nodes, groups } = node.graph;
  for (const axis of [0, 1]) {
    const edge = node.pos[axis] + savedSize[axis];
    const beyond = nodes.filter((other) => start(other, axis) >= edge);
    const covered = beyond.filter((other) => meet(node, other));
    if (!covered.length) continue;
    const shift = end(node, axis) + GAP - Math.min(...covered.map((other) => start(other, axis)));
    for (const other of beyond) other.pos = plus(other.pos, axis, shift);
    for (const group of groups) {
      if (group.pos[axis] >= edge) group.pos = plus(group.pos, axis, shift);
      else if (end(group, axis) >= edge) group.size = plus(group.size, axis, shift);
    }
  }
}
