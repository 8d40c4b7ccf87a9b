import type * as vscode from 'vscode';
import type { Sessions } from '../sessions';
import type { Review } from '.';

let review: Promise<Review> | undefined;

export function loadReview({ subscriptions }: vscode.ExtensionContext, sessions: Sessions): Promise<Review> {
  return (review ??= import('.').then(({ startReview }) => startReview(subscriptions, sessions)));
}
