// Build Motion Graph: the clips as strips, jumps forwards above them and backwards below, and what to film.

import { h, Still } from "./dom.js";
import { url } from "./host.js";
import { legend, Reel, RULER, Track } from "./track.js";
import { View } from "./view.js";

const ARCS = 52; // the height on each side of the strips
const FILM = 40;
const MOST_ARCS = 400; // that are drawn at once
const NEAR = 14; // pixels from the pointer

export class GraphView extends View {
  constructor(node) {
    const empty = "Shows where the footage can jump, and what to film to connect it better.";
    super(node, { width: 460, height: 450, action: "Build", empty });
  }

  render() {
    const { summary, advice, clips } = this.data;
    const reel = new Reel(this);
    const jumps = this.data.jumps.map(([clip, time, other, landing, cost]) => ({
      ends: [[clip, time], [other, landing]],
      from: reel.at(clip, time),
      to: reel.at(other, landing),
      cost,
    }));
    const [stills, count] = [[new Still(), new Still()], h("span.note")];
    let [drawn, chosen] = [[], jumps[0]];
    const choose = (jump) => {
      chosen = jump;
      const captions = [`Cost ${jump.cost}: from ${this.place(...jump.ends[0])}`, `to ${this.place(...jump.ends[1])}`];
      stills.forEach((still, end) => still.show(this.picture(...jump.ends[end]), captions[end]));
    };
    const track = new Track(reel.duration, {
      draw: (pen) => {
        const { good, warn, ground } = track.colours;
        reel.strips(pen, track, ARCS, FILM);
        reel.blocks(pen, track, ground, outside(this.data.in_play, clips), ARCS, FILM, 0.78);
        reel.blocks(pen, track, good, this.data.in_play, ARCS + FILM - 3, 3);
        reel.names(pen, track, ARCS);
        reel.rulers(pen, track, 2 * ARCS + FILM);
        const inSight = jumps.filter(({ from, to }) => track.inSight(from, from) || track.inSight(to, to));
        drawn = inSight.slice(0, MOST_ARCS);
        count.textContent = drawn.length < inSight.length ? `The best ${MOST_ARCS} of ${inSight.length}. Zoom in for more.` : "";
        pen.globalAlpha = Math.min(6 / Math.sqrt(drawn.length), 0.8);
        for (const jump of drawn) stroke(pen, arc(track, jump), jump.cost < 1 ? good : warn, 1);
      },
      mark(pen) {
        if (!chosen) return;
        stroke(pen, arc(track, chosen), track.colours.accent, 2.5);
        for (const time of [chosen.from, chosen.to]) track.block(pen, track.colours.accent, time, time, ARCS, FILM);
      },
      hover(point) {
        const distances = drawn.map((jump) => distance(arc(track, jump), point));
        const least = Math.min(...distances);
        if (least < NEAR) choose(drawn[distances.indexOf(least)]);
      },
    });
    track.element.style.height = `${2 * ARCS + FILM + RULER}px`;
    if (chosen) choose(chosen);

    const href = url(`views/${this.ticket}/graphml`);
    this.extras.append(h("a", { href, download: "", title: "For networkx, Gephi or yEd." }, "Export GraphML"));
    const tips = advice.map(({ text, poses }) =>
      h("div.tip", {}, poses.map((pose) => this.thumbnail(...pose)), h("span", {}, text)),
    );
    const key = legend({ good: "clean jump", warn: jumps.at(-1)?.cost >= 1 && "harder jump", faint: "out of reach" });
    return [
      chosen && h("div.stage", {}, stills.map((still) => still.element)),
      track.element,
      h("div.row", {}, key, count),
      h("div.advice.scroll", {}, h("div", {}, summary), tips),
    ];
  }
}

/** The rest of the clips, as spans. Both lists are in order. */
function outside(spans, clips) {
  const gaps = clips.map(({ seconds }, clip) => [[clip, 0, seconds]]);
  for (const [clip, start, end] of spans) {
    gaps[clip].at(-1)[2] = start;
    gaps[clip].push([clip, end, clips[clip].seconds]);
  }
  return gaps.flat().filter(([, start, end]) => end - start > 0.01);
}

/** A parabola from `left` to `right` on the line `y`, that rises by `rise`. */
function arc(track, { from, to }) {
  const [left, right] = [track.x(Math.min(from, to)), track.x(Math.max(from, to))];
  const rise = (ARCS - 3) * Math.min(Math.sqrt((right - left) / track.width) * 1.15, 1);
  return to > from ? { left, right, y: ARCS, rise: -rise } : { left, right, y: ARCS + FILM, rise };
}

function stroke(pen, { left, right, y, rise }, strokeStyle, lineWidth) {
  Object.assign(pen, { strokeStyle, lineWidth }).beginPath();
  pen.moveTo(left, y);
  pen.quadraticCurveTo((left + right) / 2, y + 2 * rise, right, y);
  pen.stroke();
}

function distance({ left, right, y, rise }, point) {
  const share = Math.min(Math.max((point.x - left) / (right - left || 1), 0), 1);
  return Math.hypot(left + share * (right - left) - point.x, y + 4 * rise * share * (1 - share) - point.y);
}
