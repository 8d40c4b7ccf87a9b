import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { createPdf } from '../../support/pdf';
import { runCommand } from '../../../extension/commands';
import { startAgent } from '../../support/agent';
import { createCallReply, getEventsByType } from '../../support/scripted-replies';

async function startWithFile(path, content, encodings = {}) {
  const { agent, fake, host, directory } = await startAgent();
  host.workspace.getEncodings = () => encodings;
  mkdirSync(dirname(join(directory, path)), { recursive: true });
  writeFileSync(join(directory, path), content);
  async function callTool(name, input = {}) {
    fake.queue(createCallReply(name, { path, ...input }));
    await agent.send({ text: 'Go on.' });
    return getEventsByType(agent, 'tool_result').at(-1).text;
  }
  return {
    agent,
    callTool,
    editText: (old_text, new_text) => callTool('edit_file', { old_text, new_text }),
    readBytes: (name = path) => readFileSync(join(directory, name)),
  };
}

describe('encodings', () => {
  test.each([
    ['utf16le', '\uFEFF名前 = 1\r\nsize = 2\r\n', {}],
    ['utf16be', '\uFEFF名前 = 1\nsize = 2', {}],
    ['gbk', '名前 = 1\r\nsize = 2\r\n', { fallback: 'GBK', editor: 'utf8' }],
    ['shiftjis', '名前 = 1\nsize = 2\n', { editor: 'shiftjis', fallback: 'gbk' }],
    ['gbk', 'size = 2\n', { editor: 'gbk' }],
    ['utf8', '名前 = 1\nsize = 2\n', { editor: 'gbk', fallback: 'gbk' }],
  ])('%s is read, edited and restored byte for byte (%j, %j)', async (encoding, text, encodings) => {
    const original = iconv.encode(text, encoding);
    const { agent, callTool, editText, readBytes } = await startWithFile('a.txt', original, encodings);
    expect(await callTool('read_file')).toBe(text.replace(/\uFEFF|\r/g, ''));
    await editText('size', '大小');
    expect(readBytes()).toEqual(iconv.encode(text.replace('size', '大小'), encoding));
    await runCommand('/undo', agent);
    expect(readBytes()).toEqual(original);
  });

  test.each([
    [{ fallback: 'windows1252' }, 'has no character "名"'],
    [{ fallback: 'klingon' }, '"klingon" is not a known encoding'],
    [{}, 'fallbackEncoding'],
  ])('an edit that would corrupt the file is refused with the cause (%j)', async (encodings, cause) => {
    const original = Buffer.from('café size\n', 'latin1');
    const { editText, readBytes } = await startWithFile('a.txt', original, encodings);
    expect(await editText('size', '名')).toContain(cause);
    expect(readBytes()).toEqual(original);
  });
});

describe('notebooks', () => {
  const outputs = [
    { output_type: 'display_data', data: { 'image/png': 'QUJD'.repeat(9000), 'text/plain': ['<Figure>'] } },
    { output_type: 'stream', text: ['row\n'.repeat(5000), 'last row'] },
  ];
  const cells = [
    { cell_type: 'markdown', id: 'a', metadata: {}, source: ['# Title\n', '<<< output >>>'] },
    { cell_type: 'code', id: 'b', metadata: { scale: 1.5 }, outputs, source: ['x = "1"\n', 'y = 2\n', 'plot(x)'] },
  ];
  // JSON.stringify would write `1.0` as `1`, which shows whether the original bytes are kept.
  const json = `${JSON.stringify({ cells, nbformat: 4, nbformat_minor: 5 }, null, 1)}\n`.replace('1.5', '1.0');

  test('a read shows the cells with shortened outputs', async () => {
    const text = await (await startWithFile('a.ipynb', json)).callTool('read_file');
    expect(text).toMatch(/cell 2: code >>>\nx = "1"\ny = 2\n.*<Figure> \[image\/png omitted\].*last row/s);
    expect(text.length).toBeLessThan(1500);
  });

  test.each(['\n', '\r\n'])('a multi-line edit changes only the source of its cell (%j)', async (newline) => {
    const { editText, readBytes } = await startWithFile('a.ipynb', json.replaceAll('\n', newline));
    await editText('x = "1"\ny = 2', 'x = "3"\ny = 4');
    const expected = json.replace('\\"1\\"', '\\"3\\"').replace('y = 2', 'y = 4');
    expect(String(readBytes())).toBe(expected.replaceAll('\n', newline));
  });

  test('cells are added and deleted by their headers, and an edit of an output is refused', async () => {
    const { editText, readBytes } = await startWithFile('a.ipynb', json);
    expect(await editText('last row', 'last row\nprint(x)')).toContain('output section');
    await editText(
      '<<< cell 1: markdown >>>\n# Title\n\\<<< output >>>',
      '<<< new cell: code >>>\nimport os\nimport re',
    );
    expect(JSON.parse(readBytes()).cells).toMatchObject([
      { cell_type: 'code', id: expect.any(String), outputs: [], source: ['import os\n', 'import re'] },
      { id: 'b', outputs },
    ]);
  });

  test.each(['\n', '\r'])(
    "Python's non-finite numbers and an invalid output keep their bytes (%j)",
    async (newline) => {
      const outputs = [{ data: { 'application/json': [1, 2, 3] } }, { text: 4 }];
      const serialize = (source) =>
        JSON.stringify({ cells: [{ cell_type: 'code', outputs, source }], nbformat_minor: '5' }, undefined, 1)
          .replace(/1(,\s+)2(,\s+)3/, 'NaN$1Infinity$2-Infinity')
          .replaceAll('\n', newline);
      const { callTool, editText, readBytes } = await startWithFile('a.ipynb', serialize(['x = "NaN" # \\']));
      expect(await callTool('read_file')).toContain('<<< cell 1: code >>>\nx = "NaN" # \\\n');
      await editText('x = ', 'y = ');
      expect(readBytes().toString()).toBe(serialize(['y = "NaN" # \\']));
    },
  );

  test('an invalid notebook is read as text, with the cause', async () => {
    const { callTool } = await startWithFile('a.ipynb', '{"cells": [],}\n');
    expect(await callTool('read_file')).toMatch(/^\[This is not a valid notebook.*\]\n\{"cells": \[\],\}\n$/);
  });

  test('write_file creates a notebook from cells or from JSON', async () => {
    const { callTool, readBytes } = await startWithFile('a.txt', '');
    await callTool('write_file', { path: 'cells.ipynb', content: '<<< new cell: markdown >>>\n# Title\n' });
    await callTool('write_file', { path: 'json.ipynb', content: json });
    expect(JSON.parse(readBytes('cells.ipynb'))).toMatchObject({ nbformat: 4, cells: [{ source: ['# Title'] }] });
    expect(String(readBytes('json.ipynb'))).toBe(json);
  });
});

test('a PDF is read by page and cannot be edited, and a damaged one names the cause', async () => {
  const { callTool, editText } = await startWithFile('a.pdf', createPdf(['First page', '', 'Third page']));
  expect(await callTool('read_file')).toMatch(/Page 1 of 3\]\nFirst page\n.*No text.*Page 3 of 3\]\nThird page/s);
  expect(await editText('First', 'Second')).toContain('cannot be edited');
  expect(await (await startWithFile('a.pdf', '%PDF-1.4\n')).callTool('read_file')).toContain('cannot be read as a PDF');
});

test('a PDF may have bytes before its header, and a text file may quote one', async () => {
  const content = `\uFEFF\n${createPdf(['First page'])}`;
  expect(await (await startWithFile('a.PDF', content)).callTool('read_file')).toContain('1 of 1]\nFirst page');
  expect(await (await startWithFile('a.txt', content)).callTool('read_file')).toContain('1 0 obj');
});

test('a PDF whose font needs an external character map says that text is missing', async () => {
  const font =
    '/Subtype /Type0 /Encoding /UniGB-UCS2-H /DescendantFonts [<< /Subtype /CIDFontType0 /BaseFont /STSong-Light /FontDescriptor << /FontName /STSong-Light >> >>]';
  const { callTool } = await startWithFile('a.pdf', createPdf(['O`Y}'], font));
  expect(await callTool('read_file')).toContain('text is missing');
});

test.each([
  ['Capture 9.05\u202FAM.txt', 'Capture 9.05 AM.txt'],
  ['Re\u0301sume\u0301s/l’été – 1.txt', "Résumés/l'été - 1.txt"],
])('%j is found as %j', async (storedPath, typedPath) => {
  const { callTool } = await startWithFile(storedPath, 'content\n');
  expect(await callTool('read_file', { path: typedPath })).toBe('content\n');
});
