import { timeCall } from './support/command-line';
import { timeTyping, withEditor } from './support/editor';
import { formatCount, measureMedian, printMethod, formatMs, printFigure } from './support/figures';
import { writeSourceFiles } from './support/input';

const SIZES = [10_000, 100_000];

printMethod(
  'files of 200 bytes. A tool is timed through the built command line, from the reply to the next request; ' +
    'a mention in the panel, from the typing to the frame with the file.',
);
await withEditor(async (editor) => {
  process.chdir(editor.directory);
  for (const [index, files] of SIZES.entries()) {
    writeSourceFiles(editor.directory, SIZES[index - 1] ?? 0, files);
    await editor.reload();
    const size = `${formatCount(files)} files`;
    let target = files;
    const mention = () => timeTyping(editor, `@handler${(target -= 1111)}`, `handler${target}.ts`);
    printFigure(`The first @ mention, ${size}`, formatMs(await mention()));
    printFigure(`A later one, ${size}`, formatMs(await measureMedian(5, mention)));
    printFigure(`grep for a rare word, ${size}`, formatMs(await timeCall('grep', { pattern: 'k3x9' })));
    printFigure(`grep for a word in most, ${size}`, formatMs(await timeCall('grep', { pattern: '104' })));
    printFigure(`list_files, ${size}`, formatMs(await timeCall('list_files', {})));
  }
});
