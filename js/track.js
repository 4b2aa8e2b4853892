// A time axis on a canvas, that the wheel zooms and a drag moves. Only what is in sight is drawn or fetched.

import { clamp, clock, h } from "./dom.js";

const SHARPEST = 3; // canvas pixels for each of the node's
const CLOSEST = 2; // seconds across
const TICKS = [0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1200];
const KEPT_PICTURES = 200;
const COLOURS = ["text", "faint", "line", "ground", "accent", "good", "warn", "bad"];
export const RULER = 16;

let theme = 0;
const tracks = new Set();
new MutationObserver(() => {
  theme++;
  for (const track of tracks) track.deref()?.redraw() ?? tracks.delete(track);
}).observe(document.documentElement, { attributeFilter: ["class", "style"] });

export class Track {
  #base = h("canvas");
  #overlay = h("canvas");
  #pictures = new Map();
  #pending = new Set();
  #theme;
  element = h("div.track", { tabIndex: 0 }, this.#base, this.#overlay);
  start = 0;

  /** `draw` paints the track, and `mark` what follows the pointer. `hover` and `click` get { time, x, y }. */
  constructor(duration, { draw, mark, hover, click }) {
    Object.assign(this, { duration, span: duration, draw, mark });
    tracks.add(new WeakRef(this));
    new ResizeObserver(() => this.redraw()).observe(this.element);
    let grabbed;
    const listeners = {
      wheel: (event) => {
        event.preventDefault();
        event.stopPropagation();
        const { time, x } = this.#pointer(event);
        this.span = clamp(this.span * 1.25 ** Math.sign(event.deltaY), Math.min(CLOSEST, duration), duration);
        this.moveTo(time - ((x - event.deltaX) / this.width) * this.span);
      },
      pointerenter: () => this.redraw(),
      pointerdown: (event) => {
        grabbed = event.button === 0 ? { ...this.#pointer(event), moved: false } : undefined;
        if (grabbed) this.element.setPointerCapture(event.pointerId);
      },
      pointermove: (event) => {
        const point = this.#pointer(event);
        if (grabbed && (grabbed.moved ||= Math.abs(point.x - grabbed.x) > 4)) {
          this.moveTo(grabbed.time - (point.x / this.width) * this.span);
        }
        hover(this.#pointer(event));
        this.remark();
      },
      pointerup: (event) => {
        if (grabbed && !grabbed.moved) {
          hover(this.#pointer(event));
          click?.(this.#pointer(event));
        }
        grabbed = undefined;
      },
      pointercancel: () => (grabbed = undefined),
    };
    for (const [name, listener] of Object.entries(listeners)) this.element.addEventListener(name, listener);
  }

  x = (time) => ((time - this.start) / this.span) * this.width;
  inSight = (start, end) => end >= this.start && start <= this.start + this.span;

  moveTo(start) {
    this.start = clamp(start, 0, this.duration - this.span);
    this.redraw();
  }

  redraw() {
    this.#paint(this.#base, this.draw);
    return this.remark();
  }

  remark() {
    this.#paint(this.#overlay, this.mark);
    return this;
  }

  #pointer({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    const share = clamp((clientX - left) / width, 0, 1);
    return { time: this.start + share * this.span, x: share * this.width, y: ((clientY - top) / height) * this.height };
  }

  #paint(canvas, painter) {
    if (this.#pending.has(canvas)) return;
    this.#pending.add(canvas);
    requestAnimationFrame(() => {
      this.#pending.delete(canvas);
      [this.width, this.height] = [this.element.clientWidth, this.element.clientHeight];
      if (!this.width) return;
      if (this.#theme !== theme) {
        const style = getComputedStyle(this.element);
        this.colours = Object.fromEntries(COLOURS.map((name) => [name, style.getPropertyValue(`--vmg-${name}`)]));
        this.#theme = this.colours.text ? theme : undefined; // the style sheet may still be loading
      }
      // Twice the screen's pixels: more would shrink jaggedly, and fewer would blur as the editor zooms in.
      const zoom = (this.element.getBoundingClientRect().width / this.width) * devicePixelRatio;
      const sharpness = clamp(2 * zoom, 1, SHARPEST);
      [canvas.width, canvas.height] = [this.width * sharpness, this.height * sharpness];
      const pen = Object.assign(canvas.getContext("2d"), { font: "11px sans-serif", textBaseline: "middle" });
      pen.scale(sharpness, sharpness);
      painter(pen, this);
    });
  }

  /** Fill the time from `start` to `end`, at least a pixel wide. */
  block(pen, colour, start, end, top, height, alpha = 1) {
    if (!this.inSight(start, end)) return;
    Object.assign(pen, { fillStyle: colour, globalAlpha: alpha });
    pen.fillRect(this.x(start), top, Math.max(this.x(end) - this.x(start), 1), height);
    pen.globalAlpha = 1;
  }

  /** As much of the text as fits between `start` and `end`. */
  label(pen, colour, text, start, end, y) {
    const left = Math.max(this.x(start), 0) + 4;
    const room = Math.min(this.x(end), this.width) - left - 3;
    if (room < 18) return;
    const share = room / pen.measureText(text).width;
    pen.fillStyle = colour;
    pen.fillText(share >= 1 ? text : `${text.slice(0, Math.max(text.length * share - 2, 1))}…`, left, y, room);
  }

  /** Times from 0 at `start`, as far as `end`. */
  ruler(pen, top, start = 0, end = this.duration) {
    const step = TICKS.find((tick) => (tick / this.span) * this.width > 56) ?? 3600;
    const last = Math.min(end, this.start + this.span);
    for (let tick = Math.ceil(Math.max(this.start - start, 0) / step); start + tick * step < last; tick++) {
      const time = start + tick * step;
      this.block(pen, this.colours.line, time, time, top + 2, RULER - 4);
      const text = clock(tick * step, step < 1 ? 1 : 0);
      if (this.x(last) - this.x(time) > pen.measureText(text).width + 7) {
        this.label(pen, this.colours.faint, text, time, last, top + RULER / 2 + 1);
      }
    }
  }

  /** Pictures side by side from `start` to `end`. `address(time)` names each. */
  film(pen, start, end, top, height, aspect, address) {
    if (!this.inSight(start, end)) return;
    this.block(pen, this.colours.line, start, end, top, height);
    if (this.x(end) - this.x(start) < 12) return;
    const width = height * aspect;
    const step = (width / this.width) * this.span;
    const grain = 2 ** Math.floor(Math.log2(step)); // so that a small zoom needs no new pictures
    pen.save();
    pen.beginPath();
    pen.rect(this.x(start), top, this.x(end) - this.x(start), height);
    pen.clip();
    const last = Math.min(end, this.start + this.span);
    for (let time = start + Math.floor(Math.max(this.start - start, 0) / step) * step; time < last; time += step) {
      const image = this.#picture(address(clamp(Math.round((time + step / 2) / grain) * grain, start, end)));
      if (image.naturalWidth) pen.drawImage(image, this.x(time), top, width, height);
    }
    pen.restore();
  }

  #picture(src) {
    const image = this.#pictures.get(src) ?? h("img", { src, onload: () => this.redraw() });
    this.#pictures.delete(src);
    this.#pictures.set(src, image);
    if (this.#pictures.size > KEPT_PICTURES) this.#pictures.delete(this.#pictures.keys().next().value);
    return image;
  }
}

/** A library's clips, one after another on a track. */
export class Reel {
  constructor(view) {
    const { clips } = view.data;
    const gap = clips.reduce((sum, clip) => sum + clip.seconds, 0) / Math.max(100, 10 * clips.length);
    this.view = view;
    this.duration = -gap;
    this.starts = clips.map((clip) => (this.duration += gap + clip.seconds) - clip.seconds);
  }

  at = (clip, time) => this.starts[clip] + time;

  /** The clip, and the time in it. */
  moment(time) {
    const clip = Math.max(this.starts.findLastIndex((start) => start <= time), 0);
    return [clip, clamp(time - this.starts[clip], 0, this.view.data.clips[clip].seconds)];
  }

  /** Each clip as a strip of pictures. */
  strips(pen, track, top, height, options) {
    const { clips, aspect } = this.view.data;
    clips.forEach(({ seconds }, clip) => {
      const [start, end] = [this.at(clip, 0), this.at(clip, seconds)];
      track.film(pen, start, end, top, height, aspect, (time) => this.view.picture(clip, time - start, options));
    });
  }

  /** On the strips, if there are several. */
  names(pen, track, top) {
    const { clips } = this.view.data;
    if (clips.length === 1) return;
    clips.forEach(({ name, seconds }, clip) => {
      const [start, end] = [this.at(clip, 0), this.at(clip, seconds)];
      track.block(pen, "black", start, end, top, 14, 0.55);
      track.label(pen, "white", name, start, end, top + 8);
    });
  }

  rulers(pen, track, top) {
    this.view.data.clips.forEach(({ seconds }, clip) => track.ruler(pen, top, this.at(clip, 0), this.at(clip, seconds)));
  }

  /** Spans are [clip, start, end]. */
  blocks(pen, track, colour, spans, ...place) {
    for (const [clip, start, end] of spans) track.block(pen, colour, this.at(clip, start), this.at(clip, end), ...place);
  }
}

export const within = (spans, clip, time) => spans.some(([own, start, end]) => own === clip && start <= time && time < end);

/** A key to a track's colours, from { colour: meaning }. */
export const legend = (entries) =>
  h("div.legend", {}, Object.entries(entries).map(([colour, text]) => text && h(`span.${colour}`, {}, text)));
