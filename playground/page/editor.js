// The editor: CodeMirror, with a language that can change and a mark for the line that failed.

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { html } from "@codemirror/lang-html";
import { javascript } from "@codemirror/lang-javascript";
import { python } from "@codemirror/lang-python";
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
} from "@codemirror/language";
import { EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const pythonMode = () => [python(), indentUnit.of("    ")];
const MODES = {
  js: javascript,
  ts: () => javascript({ typescript: true }),
  html,
  py: pythonMode,
  asyncio: pythonMode,
};
const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.tagName], color: "var(--keyword)" },
  { tag: [tags.string, tags.regexp], color: "var(--string)" },
  { tag: [tags.number, tags.bool, tags.null, tags.attributeName], color: "var(--number)" },
  { tag: [tags.typeName, tags.className], color: "var(--accent)" },
  { tag: tags.comment, color: "var(--soft)", fontStyle: "italic" },
]);

const markLine = StateEffect.define();
const failedLine = StateField.define({
  create: () => Decoration.none,
  update(marks, change) {
    const effect = change.effects.find((effect) => effect.is(markLine));
    if (!effect) return change.docChanged ? Decoration.none : marks;
    if (effect.value === null) return Decoration.none;
    return Decoration.set(Decoration.line({ class: "failed-line" }).range(effect.value));
  },
  provide: (field) => EditorView.decorations.from(field),
});

export class Editor {
  #view;
  #onEdit;

  constructor(parent, onEdit) {
    this.#view = new EditorView({ parent });
    this.#onEdit = onEdit;
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  /** Shows `text`. Undo then brings back `earlier`, so that a link or an example loses nothing. */
  open(language, earlier, text = earlier) {
    const extensions = [
      MODES[language](),
      lineNumbers(),
      history(),
      indentOnInput(),
      bracketMatching(),
      syntaxHighlighting(COLOURS),
      failedLine,
      // The page runs the program at Ctrl+Enter, so here that must not add a line.
      keymap.of([{ key: "Mod-Enter", run: () => true }]),
      keymap.of([...defaultKeymap, ...historyKeymap, indentWithTab]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Program. Escape and then Tab leaves it." }),
      EditorView.updateListener.of((update) => update.docChanged && this.#onEdit()),
    ];
    const state = EditorState.create({ doc: earlier, extensions });
    const changes = text === earlier ? [] : { from: 0, to: state.doc.length, insert: text };
    this.#view.setState(state.update({ changes }).state);
  }

  markFailure(line) {
    const { doc } = this.#view.state;
    const start = line ? doc.line(Math.min(line, doc.lines)).from : null;
    const scroll = line ? [EditorView.scrollIntoView(start)] : [];
    this.#view.dispatch({ effects: [markLine.of(start), ...scroll] });
  }
}
