// The editor's review of file changes. This module loads when a session first has a change, or on a review command.
import type * as vscode from 'vscode';
import { listSessionChanges } from '../../workspace/changes';
import type { ReviewAction } from '../manifest';
import type { Sessions } from '../sessions';
import { registerVersionProvider } from './change-diffs';
import { goToHunk, keepAllFiles, keepFile, resolveHunk } from './hunk-commands';
import { ChangeMarks } from './marks';
import { ProposalEditors } from './proposals';
import { ReviewPages } from './review-pages';

export interface Review {
  pages: ReviewPages;
  proposals: ProposalEditors;
  commands: Record<ReviewAction, (uri?: unknown, hunkId?: unknown) => Promise<void>>;
}

export function startReview(subscriptions: vscode.Disposable[], sessions: Sessions): Review {
  const marks = new ChangeMarks(sessions);
  const proposals = new ProposalEditors();
  const pages = new ReviewPages();
  subscriptions.push(marks, pages, proposals, registerVersionProvider(sessions));
  return {
    pages,
    proposals,
    commands: {
      async reviewSession() {
        const agent = sessions.active;
        await agent.updateFileChanges();
        await pages.show(agent, listSessionChanges(agent.log), "Longwick: the session's changes");
      },
      nextReviewPage: () => pages.changePage(1),
      previousReviewPage: () => pages.changePage(-1),
      openAllReviewFiles: () => pages.showAllFiles(),
      nextChange: (uri, hunkId) => goToHunk(marks, 1, uri, hunkId),
      previousChange: (uri, hunkId) => goToHunk(marks, -1, uri, hunkId),
      keepChange: (uri, hunkId) => resolveHunk(marks, 'keep', uri, hunkId),
      undoChange: (uri, hunkId) => resolveHunk(marks, 'undo', uri, hunkId),
      keepFile: (uri) => keepFile(marks, uri),
      keepAllFiles: () => keepAllFiles(marks),
      allowProposal: (uri) => proposals.answer(uri, true),
      refuseProposal: (uri) => proposals.answer(uri, false),
    },
  };
}
