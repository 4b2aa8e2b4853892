// Load Video Library: uploads, the tracked skeleton, where it was lost, and who is followed.

import { button, fill, h, Still } from "./dom.js";
import { call, isSettable, setWidget, watch, widget } from "./host.js";
import { legend, Reel, RULER, Track, within } from "./track.js";
import { upload } from "./upload.js";
import { View } from "./view.js";

const FILM = 56;
const BAR = 6;

export class LibraryView extends View {
  #people = h("div.people.scroll", { hidden: true });
  #uploading = false;

  constructor(node) {
    const empty = "Drop a video here, or several. Film with a fixed camera.";
    super(node, { width: 380, height: 350, action: "Analyse", empty });
    const picker = h("input", { type: "file", multiple: true, accept: "video/*,.mkv,.mts,.m2ts,.mxf,.gif", hidden: true });
    picker.onchange = () => {
      this.#upload([...picker.files]);
      picker.value = "";
    };
    this.tools.prepend(button("Upload…", "Videos of any size. Several become one library.", () => picker.click()), picker);

    const hasFiles = (event) => event.dataTransfer?.types.includes("Files") ?? false;
    const take = (event) => {
      const files = [...(event.dataTransfer?.files ?? [])];
      const taken = files.some((file) => !/\.(json|png|webp)$/i.test(file.name)); // those are workflows to open
      if (taken) this.#upload(files);
      return taken;
    };
    Object.assign(node, { onDragOver: hasFiles, onDragDrop: take });
    this.root.ondragover = (event) => void (hasFiles(event) && event.preventDefault());
    this.root.ondrop = (event) => {
      if (!take(event)) return;
      event.preventDefault();
      event.stopPropagation();
    };
    watch(node, ["person"], () => this.#markPerson());
  }

  #upload = this.guarded(async (files) => {
    if (!files.length) return;
    if (this.#uploading) throw new Error("Wait for the upload to finish, or cancel it.");
    const [bar, control] = [h("progress", { value: 0 }), new AbortController()];
    const row = h("div.row", {}, bar, button("Cancel", "Stop the upload.", () => control.abort()));
    this.root.firstChild.after(row);
    this.#uploading = true;
    try {
      const name = await upload(files, (share) => (bar.value = share), control.signal);
      const { values } = widget(this.node, "footage").options;
      if (!values.includes(name)) values.push(name);
      setWidget(this.node, "footage", name);
      if (isSettable(this.node, "person")) setWidget(this.node, "person", 0);
      this.clear(`${name} is uploaded. Press Analyse to check the tracking, or Run.`);
    } finally {
      this.#uploading = false;
      row.remove();
    }
  });

  render() {
    const { clips, summary, lost, trimmed, cuts } = this.data;
    const [reel, still] = [new Reel(this), new Still()];
    let now;
    const hover = ({ time }) => {
      const moment = reel.moment((now = time));
      const state = within(lost, ...moment) ? " · not tracked" : within(trimmed, ...moment) ? " · trimmed" : "";
      still.show(this.picture(...moment, { skeleton: true }), this.place(...moment) + state);
    };
    const track = new Track(reel.duration, {
      hover,
      draw(pen) {
        const { good, bad, faint, ground, warn } = track.colours;
        reel.strips(pen, track, 0, FILM, { skeleton: true });
        reel.blocks(pen, track, good, clips.map(({ seconds }, clip) => [clip, 0, seconds]), FILM, BAR);
        for (const [colour, tint, spans] of [[faint, ground, trimmed], [bad, bad, lost]]) {
          reel.blocks(pen, track, tint, spans, 0, FILM, 0.55);
          reel.blocks(pen, track, colour, spans, FILM, BAR);
        }
        reel.blocks(pen, track, warn, cuts.map(([clip, time]) => [clip, time, time]), 0, FILM + BAR);
        reel.names(pen, track, 0);
        reel.rulers(pen, track, FILM + BAR);
      },
      mark: (pen) => track.block(pen, track.colours.accent, now, now, 0, track.height),
    });
    track.element.style.height = `${FILM + BAR + RULER}px`;
    hover({ time: clips[0].seconds / 2 });

    this.#people.hidden = true;
    const choose = this.guarded(() => this.#choose(reel.moment(now)[0]));
    this.extras.append(button("Choose the person", "Show who is in this clip.", choose));
    const key = { good: "tracked", bad: lost.length && "lost", warn: cuts.length && "cut", faint: trimmed.length && "trimmed" };
    return [
      h("div.stage", {}, still.element, this.#people),
      track.element,
      legend(key),
      h("div.note.scroll", {}, summary),
    ];
  }

  async #choose(clip) {
    this.#people.hidden = !this.#people.hidden;
    if (this.#people.hidden) return;
    fill(this.#people, "Looking for people…");
    const found = await call(`views/${this.ticket}/people`, { clip });
    const choice = (person, ...content) =>
      h("button", { type: "button", onclick: this.guarded(() => setWidget(this.node, "person", person)) }, content);
    fill(
      this.#people,
      choice(0, "The most prominent"),
      found.map(({ time, box }, index) => choice(index + 1, this.thumbnail(clip, time, box), `Person ${index + 1}`)),
    );
    this.#markPerson();
  }

  #markPerson() {
    const { value } = widget(this.node, "person");
    [...this.#people.children].forEach((choice, person) => (choice.ariaPressed = `${person === value}`));
  }
}
