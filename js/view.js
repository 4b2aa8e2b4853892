// What all views share: their place on the node, and fetching what a ticket stands for.

import { button, clock, fill, h } from "./dom.js";
import { call, runUpTo, url, zoomEditor } from "./host.js";

export class Panel {
  root = h("div.view");

  /** The panel is the node's last widget, and is neither saved nor queued. */
  constructor(node, width, height) {
    Object.assign(this, { node, height });
    node.addDOMWidget("vmg_view", "vmg_view", this.root, {
      serialize: false,
      hideOnZoom: false,
      margin: 8,
      getMinHeight: () => height,
    }).serialize = false;
    this.root.style.minHeight = `${height - 16}px`;
    this.root.dataset.captureWheel = "true";
    this.root.addEventListener("wheel", (event) => {
      const list = event.target.closest(".vmg-scroll");
      if (!event.defaultPrevented && !(list?.scrollHeight > list?.clientHeight)) zoomEditor(event);
    });
    this.makeRoom = () => node.setSize([Math.max(node.size[0], width), Math.max(node.size[1], node.computeSize()[1])]);
    this.makeRoom();
  }
}

/** Subclasses give `render()`, which returns the body's elements for `this.data`. */
export class View extends Panel {
  tools = h("div.row");
  extras = h("div.row.extras");
  #message = h("div.message.scroll", { role: "alert" });
  #body = h("div.body");
  #tickets = [];
  #empty;

  constructor(node, { width, height, action, empty }) {
    super(node, width, height);
    this.#empty = h("div.empty", {}, empty);
    const run = this.guarded(() => runUpTo(node));
    fill(this.tools, button(action, "Run the workflow only as far as this node.", run));
    fill(this.root, h("div.row", {}, this.tools, this.extras), this.#message, fill(this.#body, this.#empty));
  }

  /** The same action, with its failure shown on the node. */
  guarded(action) {
    return async (...details) => {
      this.#message.textContent = "";
      try {
        await action(...details);
      } catch (error) {
        if (error.name !== "AbortError") this.#message.textContent = error.message;
      }
    };
  }

  show({ vmg_view: tickets }) {
    if (!tickets?.length || tickets.join() === this.#tickets.join()) return;
    this.#tickets = tickets;
    this.#open(tickets[0]);
  }

  /** Words in place of a view that no longer applies. */
  clear(words) {
    [this.#tickets, this.ticket, this.root.dataset.ticket] = [[], undefined, ""];
    fill(this.extras);
    fill(this.#body, h("div.empty", {}, words));
  }

  #open = this.guarded(async (ticket) => {
    this.ticket = ticket;
    const data = await call(`views/${ticket}`).catch((error) => {
      if (error.status !== 404) throw error;
    });
    if (ticket !== this.ticket) return;
    this.data = data;
    fill(this.extras, data && this.#tickets.length > 1 && this.#takes());
    fill(this.#body, data ? this.render() : this.#empty);
    this.root.dataset.ticket = data ? ticket : "";
  });

  #takes() {
    const options = this.#tickets.map((ticket, i) => new Option(`Take ${i + 1}`, ticket, false, ticket === this.ticket));
    return h("select", { title: "Which result to show.", onchange: (event) => this.#open(event.target.value) }, options);
  }

  /** The address of a frame. `box` crops it. */
  picture(clip, time, { box, skeleton } = {}) {
    const [left, top, right, bottom] = box ?? [];
    const query = { clip, time: time.toFixed(3), ...(box && { left, top, right, bottom }), ...(skeleton && { skeleton }) };
    return url(`views/${this.ticket}/picture`, query);
  }

  thumbnail(clip, time, box) {
    return h("img.thumbnail", { loading: "lazy", alt: "", draggable: false, src: this.picture(clip, time, { box }) });
  }

  /** A moment of the footage, in words. */
  place(clip, time) {
    return `${clock(time)}${this.data.clips.length > 1 ? ` in ${this.data.clips[clip].name}` : ""}`;
  }
}
