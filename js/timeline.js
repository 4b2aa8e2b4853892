// Rule Search: the result over time, before it is rendered. A click bans a jump or pins a frame.

import { button, clamp, clock, fill, h, Still } from "./dom.js";
import { isSettable, setWidget, url, watch, widget } from "./host.js";
import { banOf, Marks, pinOf, timeOf } from "./marks.js";
import { Player } from "./player.js";
import { legend, RULER, Track } from "./track.js";
import { View } from "./view.js";

const [SOUND, TAGS, FILM, SOURCE] = [36, 17, 44, 15]; // the lanes' heights
const NEAR = 4; // pixels within which a click is on a jump or a pin

export class TimelineView extends View {
  #bans = new Marks(this.node, "bans");
  #pins = new Marks(this.node, "keyframes");
  #stills = [new Still(), new Still()];
  #hint = h("div.note");
  #chips = h("div.chips.scroll");
  #track;
  #player;
  #frame = 0;

  constructor(node) {
    const empty = "Shows the result on a timeline, to scrub through before anything is rendered.";
    super(node, { width: 560, height: 400, action: "Search", empty });
    watch(node, ["bans", "keyframes"], () => this.#showMarks());
  }

  get #editable() {
    return Boolean(widget(this.node, "bans"));
  }

  render() {
    const { frames, fps, peaks, tags, cues, transitions, notes } = this.data;
    const lanes = { sound: RULER };
    lanes.tags = lanes.sound + (peaks.length ? SOUND : 0);
    lanes.cues = lanes.tags + (tags.length ? TAGS : 0);
    lanes.film = lanes.cues + (cues.length ? TAGS : 0);
    const shots = shotsOf(this.data);
    const canMark = ({ y }) => this.#editable && y >= lanes.film;
    const track = (this.#track = new Track(frames.length / fps, {
      draw: (pen) => this.#draw(pen, lanes, shots),
      mark: (pen) => track.block(pen, track.colours.text, this.#frame / fps, this.#frame / fps, 0, track.height),
      hover: (point) => {
        track.element.style.cursor = canMark(point) ? "pointer" : "";
        if (!this.#player.playing) this.#seek(canMark(point) ? this.#snapped(point) : point.time * fps, canMark(point));
      },
      click: (point) => {
        if (canMark(point) && !this.#player.playing) return this.#mark();
        this.#player.stop();
        this.#seek(point.time * fps);
      },
    }));
    track.element.style.height = `${lanes.film + FILM + SOURCE}px`;
    track.element.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step) this.#seek(this.#frame + step, this.#editable);
      else if (event.key === "Enter" && !event.ctrlKey && !event.metaKey && this.#editable) this.#mark();
      else return;
      event.preventDefault();
      event.stopPropagation();
    };
    this.extras.append(this.#playButton());
    this.#seek(this.#frame);
    this.#showMarks();
    const key = legend({ warn: transitions.length && "jump", good: tags.length && "tag", accent: cues.length && "cue" });
    return [
      h("div.stage", {}, this.#stills.map((still) => still.element)),
      track.element,
      h("div.row", {}, key, this.#hint),
      this.#chips,
      notes.length && h("div.note.scroll", {}, notes.join("\n")),
    ];
  }

  #playButton() {
    const { frames, fps, peaks } = this.data;
    const tick = (time) => {
      this.#seek(time * fps);
      return time * fps < frames.length && this.root.isConnected;
    };
    const sound = peaks.length ? (time) => url(`views/${this.ticket}/sound`, { time }) : undefined;
    const element = button("Play", "Play the result from the analysis's small pictures.", () => {
      if (this.#player.playing) this.#player.stop();
      else this.#player.play(this.#frame < frames.length - fps ? this.#frame / fps : 0);
    });
    this.#player?.stop();
    this.#player = new Player(tick, sound, () => (element.textContent = this.#player.playing ? "Pause" : "Play"));
    return element;
  }

  #draw(pen, lanes, shots) {
    const [track, { fps, aspect, frames, beats, tags, cues, transitions }] = [this.#track, this.data];
    const { text, ground, good, warn, bad, accent } = track.colours;
    track.ruler(pen, 0);
    this.#drawSound(pen, lanes.sound);
    const seen = beats.filter((beat) => track.inSight(beat, beat));
    if (seen.length < track.width / 3) for (const beat of seen) track.block(pen, text, beat, beat, lanes.sound, 7);
    for (const [spans, top, colour] of [[tags, lanes.tags, good], [cues, lanes.cues, accent]]) {
      for (const { name, first, last } of spans) {
        track.block(pen, colour, first / fps, (last + 1) / fps, top + 1, TAGS - 2, first === last ? 1 : 0.35);
        const end = first === last ? (spans.find((next) => next.first > last)?.first ?? frames.length) : last + 1;
        track.label(pen, text, name, first / fps, end / fps, top + TAGS / 2 + 1);
      }
    }
    for (const { first, last, hue } of shots) {
      const [start, end, top] = [first / fps, (last + 1) / fps, lanes.film + FILM];
      if (!track.inSight(start, end)) continue;
      const address = (time) => this.picture(...frames[clamp(Math.round(time * fps), first, last)]);
      track.film(pen, start, end, lanes.film, FILM, aspect, address);
      track.block(pen, `hsl(${hue} 60% 55%)`, start, end, top, SOURCE, 0.5);
      track.label(pen, text, this.place(...frames[first]), start, end, top + SOURCE / 2 + 1);
    }
    const banned = new Set(this.#bans.items);
    for (const jump of transitions) {
      const colour = banned.has(banOf(this.data, jump)) ? bad : warn;
      const height = colour === warn && (jump.length / fps / track.span) * track.width < 0.5 ? 4 : FILM + SOURCE;
      track.block(pen, colour, jump.first / fps, (jump.first + jump.length) / fps, lanes.film, height);
    }
    for (const time of this.#pins.items.map(timeOf).filter((time) => track.inSight(time, time))) {
      Object.assign(pen, { fillStyle: accent, strokeStyle: ground }).beginPath();
      pen.rect(track.x(time) - 1, lanes.film + 9, 2, FILM + SOURCE);
      pen.roundRect(track.x(time) - 5, lanes.film, 10, 10, 5);
      pen.stroke();
      pen.fill();
    }
  }

  #drawSound(pen, top) {
    const [{ start, span, width, colours }, { peaks, fps }] = [this.#track, this.data];
    pen.fillStyle = colours.faint;
    for (let x = 0; x < width && peaks.length; x++) {
      const [first, next] = [x, x + 1].map((edge) => Math.floor((start + (edge / width) * span) * fps));
      const height = (Math.max(0, ...peaks.slice(first, Math.max(next, first + 1))) / 100) * (SOUND - 10);
      pen.fillRect(x, top + 4 + (SOUND - height) / 2, 1, Math.max(height, 0.5));
    }
  }

  /** The frame under the pointer, or that of a pin or a jump beside it. */
  #snapped({ time, x }) {
    const { fps, transitions } = this.data;
    const near = (other) => Math.abs(this.#track.x(other) - x) <= NEAR;
    if (this.#jumpAt(Math.floor(time * fps))) return time * fps;
    const pin = this.#pins.items.map(timeOf).find(near);
    if (pin !== undefined) return Math.round(pin * fps);
    return transitions.map(({ first, length }) => first + length / 2).find((frame) => near(frame / fps)) ?? time * fps;
  }

  #jumpAt = (frame) => this.data.transitions.find(({ first, length }) => first <= frame && frame < first + length);

  #pinAt = (frame) => this.#pins.items.find((pin) => Math.round(timeOf(pin) * this.data.fps) === frame);

  #seek(place, canMark = false) {
    const { frames, fps } = this.data;
    const frame = (this.#frame = clamp(Math.floor(place + 1e-6), 0, frames.length - 1));
    const [jump, [left, right], now] = [this.#jumpAt(frame), this.#stills, clock(frame / fps, 2)];
    const both = Boolean(jump) && !this.#player.playing;
    const shown = frames[frame] ?? jump[both || frame < jump.first + jump.length / 2 ? "from" : "to"];
    left.show(this.picture(...shown), `${now} ${both ? "jumps from" : "shows"} ${this.place(...shown)}`);
    right.element.hidden = !both;
    if (both) right.show(this.picture(...jump.to), `to ${this.place(...jump.to)}`);
    this.#hint.textContent = canMark ? `Click to ${this.#markingWords(jump)}.` : this.#usage();
    this.#track.remark();
  }

  #markingWords(jump) {
    if (jump) return this.#bans.items.includes(banOf(this.data, jump)) ? "allow this jump again" : "ban this jump";
    return this.#pinAt(this.#frame) ? "take this pin away" : "pin this frame at this time";
  }

  #usage() {
    return `${this.#editable ? "Click a jump to ban it, or a shot to pin a frame. " : ""}The wheel zooms.`;
  }

  #mark = this.guarded(() => {
    const [jump, pin] = [this.#jumpAt(this.#frame), this.#pinAt(this.#frame)];
    if (jump) this.#bans.toggle(banOf(this.data, jump));
    else if (pin) this.#pins.toggle(pin);
    else this.#pin(this.#frame);
    this.#seek(this.#frame, true);
  });

  #pin(frame) {
    const { frames, fps, peaks, loop } = this.data;
    // A loop has to lead from the pin back to its first frame. This one's does, and another's may not.
    if (loop && frame && frames[0] && !this.#pinAt(0)) this.#pins.toggle(pinOf(this.data, 0));
    this.#pins.toggle(pinOf(this.data, frame));
    // With no sound and no length, the result would end on its last keyframe.
    if (!peaks.length && isSettable(this.node, "seconds") && !widget(this.node, "seconds").value) {
      setWidget(this.node, "seconds", frames.length / fps);
    }
  }

  #showMarks() {
    const chips = (marks, kind, colour) =>
      marks.items.map((item) => {
        const onclick = this.guarded(() => marks.toggle(item));
        return h(`button.${colour}`, { type: "button", title: `Remove this ${kind}.`, onclick }, `${kind} ${item} ×`);
      });
    fill(this.#chips, chips(this.#bans, "ban", "bad"), chips(this.#pins, "pin", "accent"));
    this.#track?.redraw();
  }
}

/** Runs of real frames. The hue tells where in the footage each begins, so that repeats have one colour. */
function shotsOf({ frames, clips }) {
  const shots = [];
  frames.forEach((moment, frame) => {
    if (!moment) return;
    const [clip, time] = moment;
    if (frames[frame - 1]?.[0] === clip) shots.at(-1).last = frame;
    else shots.push({ first: frame, last: frame, hue: 150 + (180 * (clip + time / clips[clip].seconds)) / clips.length });
  });
  return shots;
}
