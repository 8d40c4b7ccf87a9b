// Splits a large review into pages. The multi-file diff creates two text models for every file before it displays
// any, which takes seconds for hundreds of files and blocks the window meanwhile.
import * as vscode from 'vscode';
import type { Agent } from '../../agent/types';
import type { FileChangeSet } from '../../workspace/changes';
import { getActionId, IS_PAGED_REVIEW_KEY } from '../manifest';
import { showChanges, showMultiFileDiff } from './change-diffs';

/** Up to this many files open together in about a second. */
const MAX_UNPAGED_FILES = 40;
const FILES_PER_PAGE = 20;

interface PagedReview {
  agent: Agent;
  sets: FileChangeSet[];
  title: string;
  pageIndex: number;
}

const countPages = ({ sets }: PagedReview): number => Math.ceil(sets.length / FILES_PER_PAGE);
const formatPageTitle = (review: PagedReview): string =>
  `${review.title}, page ${review.pageIndex + 1} of ${countPages(review)}`;

/** One paged review is open at a time, because the API identifies a multi-file diff's tab only by its label. */
export class ReviewPages {
  private current: PagedReview | undefined;
  private readonly subscriptions: vscode.Disposable;

  constructor() {
    const { tabGroups } = vscode.window;
    const updateContextKey = (): unknown =>
      vscode.commands.executeCommand(
        'setContext',
        IS_PAGED_REVIEW_KEY,
        this.isPageTab(tabGroups.activeTabGroup.activeTab),
      );
    this.subscriptions = vscode.Disposable.from(
      tabGroups.onDidChangeTabs(updateContextKey),
      tabGroups.onDidChangeTabGroups(updateContextKey),
    );
  }

  async show(agent: Agent, sets: FileChangeSet[], title: string): Promise<void> {
    if (sets.length <= MAX_UNPAGED_FILES) return showChanges(agent, sets, title);
    await this.showPage({ agent, sets, title, pageIndex: 0 });
    const actions = { 'Next Page': 'nextReviewPage', 'Open All Files': 'openAllReviewFiles' } as const;
    const message = `This review has ${sets.length} files, ${FILES_PER_PAGE} to a page. The left and right arrows in its title bar change the page.`;
    void vscode.window
      .showInformationMessage(message, ...(Object.keys(actions) as (keyof typeof actions)[]))
      .then((choice) => choice && vscode.commands.executeCommand(getActionId(actions[choice])));
  }

  /** Opens the next (`direction` 1) or previous (-1) page, wrapping around. */
  async changePage(direction: 1 | -1): Promise<void> {
    if (!this.current) return;
    const pageCount = countPages(this.current);
    await this.showPage({ ...this.current, pageIndex: (this.current.pageIndex + direction + pageCount) % pageCount });
  }

  async showAllFiles(): Promise<void> {
    const review = this.current;
    if (review && (await this.closePage())) await showChanges(review.agent, review.sets, review.title);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async showPage(review: PagedReview): Promise<void> {
    if (!(await this.closePage())) return;
    this.current = review;
    const start = review.pageIndex * FILES_PER_PAGE;
    await showMultiFileDiff(review.agent, review.sets.slice(start, start + FILES_PER_PAGE), formatPageTitle(review));
  }

  /** Returns false if the user cancelled the prompt to save the page's files. */
  private async closePage(): Promise<boolean> {
    const { tabGroups } = vscode.window;
    const pageTabs = tabGroups.all.flatMap(({ tabs }) => tabs).filter((tab) => this.isPageTab(tab));
    return !pageTabs.length || tabGroups.close(pageTabs, true);
  }

  /** The editor appends a file count to the title. */
  private isPageTab(tab: vscode.Tab | undefined): boolean {
    return Boolean(this.current && tab?.label.startsWith(formatPageTitle(this.current)));
  }
}
