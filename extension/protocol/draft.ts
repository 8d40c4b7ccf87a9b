// The content of the message box. The host and the webview merge drafts by the same rule.
import type { PanelAttachment } from './from-panel';

export interface Draft {
  text: string;
  attachments: PanelAttachment[];
}

export function isEmptyDraft({ text, attachments }: Draft): boolean {
  return !text.trim() && !attachments.length;
}

export function mergeDrafts(...drafts: Draft[]): Draft {
  return {
    text: drafts.flatMap(({ text }) => text || []).join('\n\n'),
    attachments: drafts.flatMap(({ attachments }) => attachments),
  };
}
