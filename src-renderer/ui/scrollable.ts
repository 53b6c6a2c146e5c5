import type { Attachment } from 'svelte/attachments';

/** Makes an element a tab stop while its content overflows, so that the keyboard can scroll it. */
export const scrollable: Attachment<HTMLElement> = (element) => {
  const sizes = new ResizeObserver(() => {
    const { scrollHeight, clientHeight, scrollWidth, clientWidth } = element;
    if (scrollHeight > clientHeight || scrollWidth > clientWidth) element.tabIndex = 0;
    else element.removeAttribute('tabindex');
  });
  const observeAll = () => {
    sizes.disconnect();
    for (const part of [element, ...element.children]) sizes.observe(part);
  };
  const content = new MutationObserver(observeAll);
  content.observe(element, { childList: true });
  observeAll();
  return () => {
    sizes.disconnect();
    content.disconnect();
  };
};
