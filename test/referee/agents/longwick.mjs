import { asBlocks } from '../prompt.mjs';

export default {
  setUp: ({ url }) => ({ ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_BASE_URL: url }),
  args: ({ model, prompt, first }) => [
    '--model',
    `anthropic/${model}`,
    '--yes',
    ...(first ? [] : ['--continue']),
    '-p',
    prompt,
  ],
  tools: {
    shell: (command) => ({ name: 'shell', input: { command } }),
    read: (path, lineCount, startLine = 1) => ({
      name: 'read_file',
      input: { path, ...(lineCount && { start_line: startLine, end_line: startLine + lineCount - 1 }) },
    }),
    edit: (path, old_text, new_text) => ({ name: 'edit_file', input: { path, old_text, new_text } }),
    write: (path, content) => ({ name: 'write_file', input: { path, content } }),
  },
  // The request ends in a text block of Longwick's own, apart from any prompt or history, that asks for a summary.
  isSummary(request) {
    const last = asBlocks(request.messages.at(-1).content).at(-1);
    return last.type === 'text' && /summar/i.test(last.text) && !last.text.includes('@@');
  },
};
