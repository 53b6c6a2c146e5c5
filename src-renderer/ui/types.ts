import type { Icon } from './icons';

export type Tone = 'neutral' | 'accent' | 'success' | 'danger' | 'warning' | 'violet' | 'teal';

export interface Action {
  label: string;
  icon?: Icon;
  /** Disables the action, and is shown as the reason. */
  refusal?: string | undefined;
  checked?: boolean;
  run(): void;
}

export type MenuEntry = Action | 'separator';

export interface Choice {
  label: string;
  /** Shown after the label, for example a count. */
  detail?: string | undefined;
  icon?: Icon;
  refusal?: string | undefined;
}
