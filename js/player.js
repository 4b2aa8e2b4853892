// Plays a result before it is rendered: its sound, if it has any, and the time for the pictures to follow.

const EXCERPT = 30; // seconds of sound that the host gives at a time

export class Player {
  #audio = new Audio();
  #request;

  /** `tick(time)` returns whether to go on. `sound(time)` is the address of the sound from then. */
  constructor(tick, sound, changed) {
    Object.assign(this, { tick, sound, changed });
  }

  get playing() {
    return this.#request !== undefined;
  }

  play(start) {
    this.stop();
    let [began, heard] = [performance.now(), false];
    const step = () => {
      if (heard) began = performance.now() - 1000 * this.#audio.currentTime;
      const played = (performance.now() - began) / 1000;
      if (!this.tick(start + played)) this.stop();
      else if (heard && this.#audio.ended && played > EXCERPT - 0.1) this.play(start + EXCERPT);
      else this.#request = requestAnimationFrame(step);
      heard &&= !this.#audio.ended;
    };
    this.#request = requestAnimationFrame(step);
    this.changed();
    if (!this.sound) return;
    this.#audio.src = this.sound(start);
    this.#audio.play().then(() => (heard = true), () => {}); // without sound, the pictures keep their own time
  }

  stop() {
    cancelAnimationFrame(this.#request);
    this.#request = undefined;
    this.#audio.pause();
    this.changed();
  }
}
