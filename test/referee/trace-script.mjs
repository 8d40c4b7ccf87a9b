// The scripted model for a trace: it repeats a recorded session's reads and edits on the same lines of generated files.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { filler, Script } from './script.mjs';

const MAX_READ_LINES = 1000;
const MAX_READ_CHARS = 45_000;
/** Lines read on each side of an edit whose old text has left the context. */
const REREAD_MARGIN_LINES = 60;
const LINE_ID = /^<\w+>/;

const getLineId = (line) => LINE_ID.exec(line)[0];
const formatLines = (lines) => `${lines.join('\n')}\n`;

export class TraceScript {
  /** `cutReads`: steps that fetch the rest of a read. `editMisses`: steps that read again before an edit. */
  counts = { cutReads: 0, editMisses: 0, edits: 0, failedEdits: 0 };
  #steps = [];
  #serial = 0;
  #shownLineIds = new Set();
  #pendingReads = [];
  #pendingEdits = [];
  #checkedStep;
  #shellScript;

  constructor(workspace, tools, files) {
    Object.assign(this, { workspace, tools, files });
    this.#shellScript = new Script(workspace, tools);
    mkdirSync(join(workspace, 'src'));
    files.forEach(
      ({ lineCount }, file) =>
        lineCount && writeFileSync(this.#getPath(file), formatLines(this.#createLines(file, lineCount))),
    );
  }

  get extraSteps() {
    return this.counts.cutReads + this.counts.editMisses + this.#shellScript.extraSteps;
  }
  get finished() {
    return this.#steps.length === 0;
  }
  get nextDelaySeconds() {
    return this.#steps[0]?.seconds ?? 0;
  }

  begin(turn, number) {
    this.#steps = [...turn.steps];
    return this.#shellScript.begin({ ...turn, steps: [] }, number);
  }

  summary(maxTokens) {
    return this.#shellScript.summary(maxTokens);
  }

  reply(visible) {
    const visibleIds = new Set(visible.match(/<\w+>/g));
    for (const { file, lineId } of this.#pendingEdits.splice(0)) {
      if (!this.#readLines(file).some((line) => line.startsWith(lineId))) this.counts.failedEdits++;
    }
    const remainingReads = this.#pendingReads.splice(0).flatMap((read) => this.#readHiddenLines(read, visibleIds));
    if (remainingReads.length) return (this.counts.cutReads++, { calls: remainingReads });
    const rereads = this.#rereadEditAnchors(visibleIds);
    if (rereads.length) return (this.counts.editMisses++, { calls: rereads });

    const step = this.#steps[0];
    const { calls: shellCalls, isExtraStep } = this.#shellScript.replyWithCalls(
      visible,
      step.calls.filter((call) => call.kind === 'shell'),
    );
    if (isExtraStep) return { calls: shellCalls };
    this.#steps.shift();
    const contents = new Map();
    return {
      thinking: step.thinkingChars ? filler(step.thinkingChars, ++this.#serial) : undefined,
      text: step.textChars || !step.calls.length ? filler(Math.max(step.textChars, 5), ++this.#serial) : undefined,
      calls: step.calls.map((call) =>
        call.kind === 'shell' ? shellCalls.shift() : this.#createFileCall(call, contents),
      ),
    };
  }

  #getPath(file) {
    return join(this.workspace, `src/file${file}.txt`);
  }
  #readLines(file) {
    return readFileSync(this.#getPath(file), 'utf8').trimEnd().split('\n');
  }

  #createLines(file, lineCount) {
    return Array.from({ length: lineCount }, () => {
      const lineId = `<${(++this.#serial).toString(36)}>`;
      return lineId + filler(Math.max(this.files[file].lineChars - lineId.length - 1, 1), this.#serial);
    });
  }

  /** The recorded range, moved inside the file: commands that changed its length are not replayed. */
  #clampRange(lines, { startLine = 1, lineCount = lines.length }) {
    const count = Math.min(lineCount, lines.length);
    const start = Math.min(Math.max(startLine - 1, 0), lines.length - count);
    return [start, start + count];
  }

  #markShown(lines) {
    for (const line of lines) this.#shownLineIds.add(getLineId(line));
  }

  /** `contents` holds each file as the earlier calls of the same reply leave it. */
  #createFileCall(call, contents) {
    const { kind, file } = call;
    const path = this.#getPath(file);
    const newLines = this.#createLines(file, call.newLineCount ?? 0);
    this.#markShown(newLines);
    if (kind === 'write') return (contents.set(file, newLines), this.tools.write(path, formatLines(newLines)));
    const lines = contents.get(file) ?? this.#readLines(file);
    const [start, end] = this.#clampRange(lines, call);
    const selected = lines.slice(start, end);
    if (kind === 'read') {
      this.#markShown(selected);
      this.#pendingReads.push({ file, lineIds: new Set(selected.map(getLineId)) });
      return call.startLine ? this.tools.read(path, end - start, start + 1) : this.tools.read(path);
    }
    contents.set(file, lines.toSpliced(start, end - start, ...newLines));
    this.counts.edits++;
    this.#pendingEdits = [
      ...this.#pendingEdits.filter((edit) => edit.file !== file),
      { file, lineId: getLineId(newLines[0]) },
    ];
    return this.tools.edit(path, selected.join('\n'), newLines.join('\n'));
  }

  /** The recorded model saw all of each read, so lines that the agent cut are fetched by range. */
  #readHiddenLines({ file, lineIds }, visibleIds) {
    const isHidden = (line) => lineIds.has(getLineId(line)) && !visibleIds.has(getLineId(line));
    const lines = this.#readLines(file);
    const [start, end] = [lines.findIndex(isHidden), lines.findLastIndex(isHidden) + 1];
    const pageLines = Math.max(1, Math.min(MAX_READ_LINES, Math.floor(MAX_READ_CHARS / this.files[file].lineChars)));
    const calls = [];
    for (let index = start; start >= 0 && index < end; index += pageLines)
      calls.push(this.tools.read(this.#getPath(file), Math.min(pageLines, end - index), index + 1));
    return calls;
  }

  /** An edit needs its old text in the context, if the recorded model had been shown it. */
  #rereadEditAnchors(visibleIds) {
    const step = this.#steps[0];
    if (step === this.#checkedStep) return [];
    this.#checkedStep = step;
    const firstEdits = step.calls.filter(
      (call, index) => call.kind === 'edit' && step.calls.findIndex(({ file }) => file === call.file) === index,
    );
    return firstEdits.flatMap((call) => {
      const lines = this.#readLines(call.file);
      const [start, end] = this.#clampRange(lines, call);
      const isMissing = lines
        .slice(start, end)
        .map(getLineId)
        .some((lineId) => this.#shownLineIds.has(lineId) && !visibleIds.has(lineId));
      const first = Math.max(0, start - REREAD_MARGIN_LINES);
      return isMissing
        ? [
            this.tools.read(
              this.#getPath(call.file),
              Math.min(end + REREAD_MARGIN_LINES, lines.length) - first,
              first + 1,
            ),
          ]
        : [];
    });
  }
}
