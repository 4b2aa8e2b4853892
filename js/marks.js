// Bans and pinned frames, which live in Rule Search's `bans` and `keyframes` widgets and nowhere else.

import { setWidget, widget } from "./host.js";

/** One of those widgets, as a list. What the user typed between semicolons stays as it is. */
export class Marks {
  constructor(node, name) {
    Object.assign(this, { node, name });
  }

  get items() {
    const text = `${widget(this.node, this.name)?.value ?? ""}`;
    return text.split(/[;\n]/).map((item) => item.trim()).filter(Boolean);
  }

  set items(items) {
    setWidget(this.node, this.name, items.join("; "));
  }

  toggle(item) {
    const { items } = this;
    this.items = items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
  }
}

const number = (seconds) => Number(seconds.toFixed(3));
const moment = ({ clips }, [clip, time]) => `${clips[clip].prefix}${number(time)}`;

export const banOf = (data, transition) => `${moment(data, transition.from)}>${moment(data, transition.to)}`;

export const pinOf = (data, frame) => `${number(frame / data.fps)}=${moment(data, data.frames[frame])}`;

/** The result's time that a pin is at, or NaN for one that was typed in another way. */
export const timeOf = (pin) => Number(/^([\d.]+)\s*=[^=]*$/.exec(pin)?.[1]);
