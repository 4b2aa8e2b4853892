// Name Actions: each kind of action beside its pictures, with a box for its name. Names live in the `names` widget.

import { fill, h } from "./dom.js";
import { setWidget, watch, widget } from "./host.js";
import { View } from "./view.js";

/** The text's entry for a letter or a segment: what comes before it, and the name. */
const entry = (segment) => new RegExp(`(^|[;,])[ \\t]*${segment}[ \\t]*(?:=|:|->|→)[ \\t]*(.*?)(?=$|;|,\\s*[a-z]\\d*\\s*[=:])`, "im");

export class SegmentsView extends View {
  constructor(node) {
    const empty = "Shows each action in the footage, with a box for its name.";
    super(node, { width: 460, height: 330, action: "Find actions", empty });
    Object.assign(widget(node, "names").options, { getMinHeight: () => 80, getMaxHeight: () => 100 });
    this.makeRoom();
    watch(node, ["names"], () => {
      for (const box of this.root.querySelectorAll("input:not(:focus)")) box.value = this.#nameOf(box.name);
    });
  }

  render() {
    const letters = new Map();
    for (const segment of this.data.segments) {
      const key = segment.segment[0] ?? segment;
      letters.set(key, [...(letters.get(key) ?? []), segment]);
    }
    return h("div.segments.scroll", {}, [...letters.values()].map((segments) => this.#group(segments)));
  }

  #group(segments) {
    const [first] = segments;
    if (!first.segment) return this.#row(first, "");
    if (segments.length === 1) return this.#row(first, first.segment[0]);
    const each = h("div");
    const ontoggle = () => fill(each, segments.map((segment) => this.#row(segment, segment.segment)));
    return h(
      "div",
      {},
      this.#row({ ...first, place: `${segments.length} times` }, first.segment[0]),
      h("details", { ontoggle }, h("summary", {}, "Name them one by one"), each),
    );
  }

  #row({ clip, times, box, tags, place, description }, name) {
    const oninput = this.guarded((event) => this.#rename(name, event.target.value));
    const properties = { name, ariaLabel: `Name of ${name}`, placeholder: tags.join(", ") || "name", oninput };
    const title = name ? [h("b", {}, name), h("input", { ...properties, value: this.#nameOf(name) })] : h("b", {}, tags.join(", "));
    return h(
      "div.segment",
      {},
      times.map((time) => this.thumbnail(clip, time, box)),
      h("div", {}, h("label.row", {}, title), h("div.note", { title: description }, `${place} · ${description}`)),
    );
  }

  #nameOf(segment) {
    return entry(segment).exec(widget(this.node, "names").value)?.[2].trim() ?? "";
  }

  #rename(segment, typed) {
    const [text, pattern] = [widget(this.node, "names").value, entry(segment)];
    const name = typed.replace(/[;,=]/g, " ").trim(); // these part one entry, or one action, from the next
    const line = name && `${segment} = ${name}`;
    const changed = pattern.test(text)
      ? text.replace(pattern, (_, before) => (before && line ? `${before} ${line}` : line))
      : `${text}\n${line}`;
    setWidget(this.node, "names", changed.replace(/^[ \t,;]+/gm, "").replace(/\n+/g, "\n").trim());
  }
}
