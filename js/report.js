// The text and the tables that any node of the pack gives: scores, answers with their evidence, losses.

import { fill, h } from "./dom.js";
import { Panel } from "./view.js";

const MOST_ROWS = 500;

export class ReportView extends Panel {
  constructor(node) {
    super(node, 320, 150);
  }

  show({ text = [], vmg_table: tables = [] }) {
    const paragraphs = [text].flat().filter(Boolean).map((paragraph) => h("p", {}, `${paragraph}`));
    fill(this.root, h("div.report.scroll", {}, paragraphs, tables.map(table)));
  }
}

function table({ head = [], rows }) {
  const row = (tag, cells) => h("tr", {}, cells.map((cell) => h(tag, {}, `${cell}`)));
  return h(
    "table",
    {},
    rows.length > MOST_ROWS && h("caption", {}, `The first ${MOST_ROWS} of ${rows.length} rows`),
    h("thead", {}, row("th", head)),
    h("tbody", {}, rows.slice(0, MOST_ROWS).map((cells) => row("td", cells))),
  );
}
