// A language model that reports usage in a data part, as Copilot's do.
const vscode = require('vscode');

const MODEL = {
  id: 'claude-sonnet-5.6',
  name: 'Billed Sonnet',
  family: 'claude-sonnet-5.6',
  version: '1',
  maxInputTokens: 200_000,
  maxOutputTokens: 4000,
  capabilities: { toolCalling: true },
};
const USAGE = { prompt_tokens: 150_000, completion_tokens: 1000, prompt_tokens_details: { cached_tokens: 100_000 } };

exports.activate = () => {
  vscode.lm.registerLanguageModelChatProvider('billed', {
    provideLanguageModelChatInformation: () => [MODEL],
    async provideLanguageModelChatResponse(_model, _messages, _options, progress) {
      progress.report(new vscode.LanguageModelTextPart('A billed reply.'));
      progress.report(new vscode.LanguageModelDataPart(Buffer.from(JSON.stringify(USAGE)), 'usage'));
    },
    provideTokenCount: async () => 1,
  });
};
