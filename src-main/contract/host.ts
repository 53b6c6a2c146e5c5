import type { Call, CallOptions, ExportRequest, Output, WindowMethod } from './methods';
import type { Plan } from './plans';

export const themes = ['system', 'light', 'dark'] as const;
export type Theme = (typeof themes)[number];

export interface Settings {
  theme: Theme;
  /** Newest first. */
  recentLakes: string[];
  /** Pixels, by pane name. */
  paneSizes: Record<string, number>;
}

export const viewLabels = {
  overview: 'Overview',
  history: 'History',
  compare: 'Compare',
  data: 'Data',
  sql: 'SQL',
  files: 'Files',
  schema: 'Schema',
  conflicts: 'Conflicts',
  doctor: 'Doctor',
  maintenance: 'Maintenance',
};
export type TableView = keyof typeof viewLabels;
export const tableViews = Object.keys(viewLabels) as TableView[];

/** What a native menu, or the operating system, asks of the window. */
export type HostCommand =
  | { name: 'open-folder' | 'open-demo' | 'open-plan' | 'attach-catalog' | 'close-lake' }
  | { name: 'connect' | 'quick-open' | 'refresh' | 'show-shortcuts' }
  | { name: 'new-table' | 'convert' }
  | { name: 'open-path'; path: string }
  | { name: 'show-view'; view: TableView }
  | { name: 'set-theme'; theme: Theme };

export interface Startup {
  /** Folders named on the command line. In a browser, the only ones that can be opened. */
  paths: string[];
  settings: Settings;
}

/** What only the desktop app can do. Null results mean that the user cancelled a dialog. */
export interface Desktop {
  chooseFolder(title?: string): Promise<string | null>;
  chooseFile(title: string): Promise<string | null>;
  pathOfDroppedFile(file: File): string;
  openPlanFile(): Promise<Output<'plan.load'> | null>;
  onCommand(listener: (command: HostCommand) => void): () => void;
}

/** The window's whole view of the outside, the same in Electron and in a browser. */
export interface Host {
  call: Call<WindowMethod>;
  startup(): Promise<Startup>;
  saveSettings(change: Partial<Settings>): Promise<void>;
  /** Writes the demo lake unless it is there already, and gives its folder. */
  openDemo(options?: CallOptions): Promise<string>;
  /** Gives the saved file's path or name, or null if the user cancelled. */
  exportRows(request: ExportRequest, options?: CallOptions): Promise<string | null>;
  savePlan(plan: Plan): Promise<string | null>;
  /** `name` is a suggestion, such as `orders-review.md`. */
  saveText(name: string, text: string): Promise<string | null>;
  /** Null in a browser, where the window handles its own shortcuts. */
  desktop: Desktop | null;
}
