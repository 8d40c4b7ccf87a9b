import { expect, test } from 'vitest';
import { PromptHistory } from '../../../webview/composer/history';

test('navigation visits each prompt and command once, and ends at the unsent text', () => {
  const history = new PromptHistory();
  for (const text of ['two', '/cost']) history.addEntry(text);
  history.startNavigation(['one', 'two'], 'half typed');
  const visitedEntries = ([-1, -1, -1, -1, 1, 1, 1] as const).map((by) => history.moveCursor(by));
  expect(visitedEntries).toEqual(['/cost', 'two', 'one', undefined, 'two', '/cost', 'half typed']);
});
