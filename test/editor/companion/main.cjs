const fs = require('node:fs');
const { homedir } = require('node:os');
const { join } = require('node:path');
const vscode = require('vscode');

const { LanguageModelTextPart: Text, LanguageModelToolCallPart: Call, LanguageModelToolResultPart: Result } = vscode;

const MODEL = {
  id: 'parrot',
  name: 'Parrot',
  family: 'parrot',
  version: '1',
  maxInputTokens: 64_000,
  maxOutputTokens: 4000,
  capabilities: { toolCalling: true, imageInput: true },
};

const joinTextParts = (parts) => parts.map((part) => (part instanceof Text ? part.value : '')).join('\n');

/** Executes the last `parrot: …` command in `messages`, and echoes what it received. */
async function provideResponse(_model, messages, { tools }, progress) {
  const parts = messages.flatMap((message) => message.content);
  const commandIndex = parts.findLastIndex((part) => joinTextParts([part]).includes('parrot: '));
  const [, command, argument] = /parrot: (\w+) ?(.*)/.exec(parts[commandIndex].value);
  const since = parts.slice(commandIndex);
  const result = since.find((part) => part instanceof Result);

  if (command === 'block') throw vscode.LanguageModelError.Blocked('The monthly allowance is used up.');
  if (command === 'hang') {
    progress.report(new Text('Never finishing.'));
    await new Promise(() => {});
  }
  if (command === 'look') {
    const image = since.find((part) => part instanceof vscode.LanguageModelDataPart);
    progress.report(new Text(`Saw ${image?.mimeType} of ${image?.data.length} bytes.`));
  } else if (result) {
    const call = since.find((part) => part instanceof Call && part.callId === result.callId);
    progress.report(new Text(`Result of ${call.input.path}: `));
    progress.report(new Text(joinTextParts(result.content)));
  } else {
    const tool = tools.find(({ name, inputSchema }) => name === 'read_file' && inputSchema.properties.path);
    progress.report(new Call(`call-${parts.length}`, tool.name, { path: argument }));
  }
}

/**
 * Offsets `Date.now` for the whole extension host by the milliseconds in ~/clock-ahead, and deletes the file once read.
 */
function watchClockFile() {
  const [file, realNow] = [join(homedir(), 'clock-ahead'), Date.now];
  fs.watch(homedir(), () => {
    const aheadMs = fs.existsSync(file) && fs.readFileSync(file, 'utf8');
    if (!aheadMs) return;
    Date.now = () => realNow() + Number(aheadMs);
    fs.rmSync(file, { force: true });
  });
}

exports.activate = () => {
  watchClockFile();
  vscode.lm.registerLanguageModelChatProvider('companion', {
    provideLanguageModelChatInformation: () => [MODEL],
    provideLanguageModelChatResponse: provideResponse,
    provideTokenCount: async () => 1,
  });

  // Like TypeScript's server, this checks only files that have a tab. A line with BURNT in it is an error.
  const problems = vscode.languages.createDiagnosticCollection('recipe');
  function updateDiagnostics() {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs).map(({ input }) => String(input?.uri));
    for (const document of vscode.workspace.textDocuments) {
      if (document.languageId !== 'recipe' || !tabs.includes(String(document.uri))) continue;
      const lines = document.getText().split('\n');
      const errors = lines.flatMap((line, index) =>
        line.includes('BURNT')
          ? [new vscode.Diagnostic(new vscode.Range(index, 0, index, 1), `Inedible: ${line}`)]
          : [],
      );
      problems.set(document.uri, errors);
    }
  }
  vscode.window.tabGroups.onDidChangeTabs(updateDiagnostics);
  vscode.workspace.onDidOpenTextDocument(updateDiagnostics);
  vscode.workspace.onDidChangeTextDocument(updateDiagnostics);
};
