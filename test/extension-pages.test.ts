import { expect, test } from 'vitest';
import { renderExtensionPage } from '../scripts/extension-pages';

test('the extension page has no image, and each link is a web address or an anchor of the page', () => {
  const page = renderExtensionPage();
  const anchors = new Set([...page.matchAll(/<a id="([^"]*)"/g)].map(([, id]) => `#${id}`));
  const targets = [...page.matchAll(/\]\((?!https?:)([^)]*)\)/g)].map(([, target]) => target);
  expect(targets).toContain('#page-docsundomd');
  expect(targets.filter((target) => !anchors.has(target))).toEqual([]);
  expect(page).not.toContain('![');
});
