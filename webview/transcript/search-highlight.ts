/**
 * Returns a range for each match in `root`. Highlighting and emphasis split text into nodes, so a match can span
 * several.
 */
function findMatchRanges(root: Element, searchText: string): Range[] {
  const textNodes: { node: Text; start: number }[] = [];
  let text = '';
  for (const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT); walker.nextNode();) {
    const node = walker.currentNode as Text;
    textNodes.push({ node, start: text.length });
    if (!node.parentElement?.matches('.for-reader, .language')) text += node.data.toLowerCase();
  }

  let current = 0;
  const getRangeBoundary = (offset: number, after: 0 | 1): [Text, number] => {
    while ((textNodes[current + 1]?.start ?? Infinity) <= offset) current++;
    const { node, start } = textNodes[current] as (typeof textNodes)[number];
    return [node, Math.min(offset + after - start, node.length)];
  };
  const ranges: Range[] = [];
  for (let at = text.indexOf(searchText); at >= 0; at = text.indexOf(searchText, at + searchText.length)) {
    const range = new Range();
    range.setStart(...getRangeBoundary(at, 0));
    range.setEnd(...getRangeBoundary(at + searchText.length - 1, 1));
    ranges.push(range);
  }
  return ranges;
}

/**
 * Selects the range of match `nth`. The host counts matches in the source text, not all of which is rendered; a step's
 * button repeats its input and is skipped.
 */
function selectActiveRange(ranges: Range[], nth: number): Range | undefined {
  const createAncestorFilter = (selector: string) => (range: Range) =>
    Boolean(range.startContainer.parentElement?.closest(selector));
  const inRow = ranges.filter(createAncestorFilter('[data-active-match]'));
  const inText = inRow.filter((range) => !createAncestorFilter('button')(range));
  return inText[nth] ?? inText.at(-1) ?? inRow[0];
}

/** Scrolls every scrollable ancestor so that `range` is visible. */
function scrollRangeIntoView(range: Range): void {
  for (let box = range.startContainer.parentElement; box; box = box.parentElement) {
    if (getComputedStyle(box).overflowY !== 'auto') continue;
    const [rangeRect, view] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    if (rangeRect.top < view.top || rangeRect.bottom > view.bottom)
      box.scrollTop += rangeRect.top - view.top - view.height / 2;
    if (rangeRect.left < view.left || rangeRect.right > view.right)
      box.scrollLeft += rangeRect.left - view.left - view.width / 4;
  }
}

/**
 * Highlights `text` in rows as they mount, without modifying the DOM, and scrolls to match `nth` in the element marked
 * `data-active-match`. Returns a cleanup function.
 */
export function highlightMatches(list: Element, text: string, nth: number): () => void {
  let revealed: Node | undefined;
  let frame = 0;
  const updateHighlights = (): void => {
    const ranges = findMatchRanges(list, text.toLowerCase());
    const activeRange = selectActiveRange(ranges, nth);
    CSS.highlights.set('found', new Highlight(...ranges.filter((range) => range !== activeRange)));
    CSS.highlights.set('chosen', activeRange ? new Highlight(activeRange) : new Highlight());
    // A step's details load after its line, so this can run again. A remounted row means that the user scrolled away,
    // so it does not scroll back.
    if (!activeRange || activeRange.startContainer === revealed || revealed?.isConnected === false) return;
    revealed = activeRange.startContainer;
    scrollRangeIntoView(activeRange);
  };
  const scheduleUpdate = (): void => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(updateHighlights);
  };
  const observer = new MutationObserver(scheduleUpdate);
  observer.observe(list, { subtree: true, childList: true, characterData: true });
  scheduleUpdate();
  return () => {
    observer.disconnect();
    cancelAnimationFrame(frame);
    CSS.highlights.clear();
  };
}
