import * as vscode from 'vscode';
import { UserError } from '../base/errors';
import { sliceText } from '../base/text';
import type { Attachment } from '../session/content';
import { normalizeTerminalOutput } from '../workspace/processes/terminal-output';

/** Enough for a build, a test run and one more command. */
const MAX_RECORDED_COMMANDS = 3;
/** Only the end of the output is kept, since errors are usually there. */
const MAX_OUTPUT_CHARS = 16_000;

interface Run {
  execution: vscode.TerminalShellExecution;
  output: string;
  truncated: boolean;
  status: string;
}

const runs = new WeakMap<vscode.Terminal, Run[]>();

async function recordExecution({ terminal, execution }: vscode.TerminalShellExecutionStartEvent): Promise<void> {
  const run: Run = { execution, output: '', truncated: false, status: 'still running' };
  runs.set(terminal, [...(runs.get(terminal) ?? []), run].slice(-MAX_RECORDED_COMMANDS));
  for await (const chunk of execution.read()) {
    const output = run.output + chunk;
    run.truncated ||= output.length > MAX_OUTPUT_CHARS;
    run.output = sliceText(output, Math.max(0, output.length - MAX_OUTPUT_CHARS));
  }
}

/** Records the end of each command's output in memory, because VS Code has no API to read a terminal's scrollback. */
export function registerTerminalRecorder(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.window.onDidStartTerminalShellExecution(recordExecution),
    vscode.window.onDidEndTerminalShellExecution(({ terminal, execution, exitCode }) => {
      const run = runs.get(terminal)?.find((each) => each.execution === execution);
      if (run) run.status = exitCode === undefined ? 'ended' : `exit ${exitCode}`;
    }),
  );
}

function describeRun({ execution, output, truncated, status }: Run): string {
  // The editor can miss the output of a very short command, so empty output is not reported as such.
  const text = normalizeTerminalOutput(output).trim() || '[no output was captured]';
  const shown = `${truncated ? '[earlier output left out]\n' : ''}${text}`;
  return `$ ${execution.commandLine.value}\n${shown}\n[${status}]`;
}

export function createTerminalAttachment(): Attachment {
  const terminal = vscode.window.activeTerminal;
  const recent = terminal && runs.get(terminal);
  if (!recent) {
    throw new UserError(
      'no_terminal_output',
      'There is no terminal output to add. Run the command in a terminal that has shell integration, or paste its output.',
    );
  }
  return { type: 'text', label: `Terminal: ${terminal.name}`, text: recent.map(describeRun).join('\n\n') };
}
