import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  completionKeymap,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { PostgreSQL, sql } from '@codemirror/lang-sql';
import { bracketMatching, HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { Compartment, Prec } from '@codemirror/state';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--violet)' },
  { tag: tags.string, color: 'var(--success)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--warning)' },
  { tag: tags.typeName, color: 'var(--teal)' },
  { tag: tags.comment, color: 'var(--faint)' },
]);

const theme = EditorView.theme({
  '&': { height: '100%' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { font: '12px/1.65 var(--mono)', fontVariantLigatures: 'none' },
  '.cm-content': { padding: '8px 0', caretColor: 'var(--text)' },
  '.cm-gutters': { border: '0', background: 'var(--surface)', color: 'var(--faint)' },
  '.cm-lineNumbers .cm-gutterElement': { minWidth: '36px', paddingRight: '8px' },
  '.cm-tooltip': {
    border: '1px solid var(--border)',
    background: 'var(--raised)',
    boxShadow: 'var(--shadow)',
  },
  '.cm-tooltip.cm-tooltip-autocomplete > ul': { fontFamily: 'var(--mono)' },
  '.cm-tooltip-autocomplete ul li[aria-selected]': {
    background: 'var(--accent-soft)',
    color: 'inherit',
  },
});

/** Enter always ends the line: after `FROM t` it would otherwise write TABLE. */
const completionKeys = [
  ...completionKeymap.filter(({ key }) => key !== 'Enter'),
  { key: 'Tab', run: acceptCompletion },
];

export type SqlEditor = ReturnType<typeof createEditor>;

export function createEditor(
  parent: HTMLElement,
  doc: string,
  onrun: () => void,
  onchange: (text: string) => void,
) {
  const language = new Compartment();
  const run = () => {
    onrun();
    return true;
  };
  const view = new EditorView({
    parent,
    doc,
    extensions: [
      keymap.of([{ key: 'Mod-Enter', run }, ...defaultKeymap, ...historyKeymap]),
      language.of([]),
      lineNumbers(),
      EditorView.lineWrapping,
      history(),
      bracketMatching(),
      closeBrackets(),
      autocompletion({ icons: false, defaultKeymap: false }),
      Prec.highest(keymap.of(completionKeys)),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged) onchange(state.doc.toString());
      }),
      syntaxHighlighting(colours),
      theme,
      EditorView.contentAttributes.of({ 'aria-label': 'SQL query' }),
    ],
  });
  return {
    text: () => view.state.doc.toString(),
    /** Offers these names as completions. */
    setColumns(names: string[]) {
      // DuckDB's grammar descends from PostgreSQL's.
      const support = sql({
        dialect: PostgreSQL,
        schema: { t: names },
        defaultTable: 't',
        upperCaseKeywords: true,
      });
      view.dispatch({ effects: language.reconfigure(support) });
    },
    /** Selects the word at a position. */
    pointAt(position: number) {
      const anchor = Math.min(position, view.state.doc.length);
      view.dispatch({ selection: view.state.wordAt(anchor) ?? { anchor }, scrollIntoView: true });
      view.focus();
    },
    destroy: () => view.destroy(),
  };
}
