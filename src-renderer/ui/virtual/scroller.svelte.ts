import type { Attachment } from 'svelte/attachments';
import { on } from 'svelte/events';
import { clamp } from '../../text/numbers';
import { MAX_ELEMENT_HEIGHT, scrollScale } from './axis';

/**
 * A scroll position in content of any height. Content too tall for an element gets a scaled
 * scroll bar, while the wheel and keys still move by true pixels. Every element that it is
 * attached to scrolls together.
 */
export class Scroller {
  /** In content pixels. */
  top = $state(0);
  left = $state(0);
  width = $state(0);
  height = $state(0);

  #scrollTop = $state(0);
  #elements: HTMLElement[] = [];
  readonly #content: () => number;

  constructor(content: () => number) {
    this.#content = content;
  }

  get elementHeight(): number {
    return Math.min(this.#content(), MAX_ELEMENT_HEIGHT);
  }

  get #scale(): number {
    return scrollScale(this.#content(), this.height);
  }

  /** Where in the element to draw what lies at `offset` in the content. */
  place(offset: number): number {
    return offset - this.top + this.#scrollTop;
  }

  scrollTo(top: number, left = this.left): void {
    this.top = clamp(top, 0, this.#content() - this.height);
    for (const element of this.#elements) {
      element.scrollTo(left, this.top / this.#scale);
      this.#scrollTop = element.scrollTop;
      this.left = element.scrollLeft;
    }
  }

  readonly attach: Attachment<HTMLElement> = (element) => {
    this.#elements.push(element);
    const observer = new ResizeObserver(() => {
      this.width = element.clientWidth;
      this.height = element.clientHeight;
      this.scrollTo(this.top);
    });
    observer.observe(element);
    const stopScroll = on(element, 'scroll', () => this.#follow(element));
    const stopWheel = on(element, 'wheel', (event) => this.#wheel(event), { passive: false });
    return () => {
      this.#elements = this.#elements.filter((other) => other !== element);
      observer.disconnect();
      stopScroll();
      stopWheel();
    };
  };

  #follow(element: HTMLElement): void {
    this.left = element.scrollLeft;
    // An unchanged position is the scroll event from our own `scrollTo`, which has set `top` more
    // exactly.
    if (element.scrollTop !== this.#scrollTop) {
      this.#scrollTop = element.scrollTop;
      this.top = Math.round(element.scrollTop * this.#scale);
    }
    for (const other of this.#elements) {
      if (other !== element) other.scrollTo(this.left, this.#scrollTop);
    }
  }

  #wheel(event: WheelEvent): void {
    if (this.#scale === 1 || event.shiftKey || event.ctrlKey) return;
    event.preventDefault();
    this.scrollTo(this.top + event.deltaY, this.left + event.deltaX);
  }
}
