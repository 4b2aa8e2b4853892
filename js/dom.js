// Elements and words. Strings only ever become text nodes, so nothing that a user named can be taken as markup.

/** An element. Its tag may carry classes, as in "div.row". Children that are false or null are left out. */
export function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes.map((name) => `vmg-${name}`));
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

export const button = (label, title, onclick) => h("button", { type: "button", title, onclick }, label);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Such as 1:02.5. */
export function clock(seconds, decimals = 1) {
  const rounded = Number(seconds.toFixed(decimals));
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0")}`;
}

/** A picture that follows the pointer: it asks for one at a time, and skips those that were passed meanwhile. */
export class Still {
  #image = h("img", { alt: "", draggable: false });
  #caption = h("figcaption");
  #wanted;
  #loading = false;
  element = h("figure.still", {}, this.#image, this.#caption);

  constructor() {
    this.#image.onload = this.#image.onerror = () => {
      this.#loading = false;
      this.#load();
    };
  }

  show(url, caption) {
    this.#wanted = url;
    this.#caption.textContent = this.#caption.title = caption;
    this.#load();
  }

  #load() {
    if (this.#loading || this.#image.getAttribute("src") === this.#wanted) return;
    this.#loading = true;
    this.#image.src = this.#wanted;
  }
}
