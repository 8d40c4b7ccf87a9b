/** Navigates through sent prompts. The unsent text is kept as the last entry. */
export class PromptHistory {
  /** Texts sent from this webview, because session logs do not record slash commands. */
  private sent: string[] = [];
  private navigation: { texts: string[]; index: number } | undefined;

  /** Whether `text` is the current history entry, unedited. */
  isCurrentEntry(text: string): boolean {
    const { texts = [], index = 0 } = this.navigation ?? {};
    return index < texts.length - 1 && texts[index] === text;
  }

  addEntry(text: string): void {
    this.sent.push(text);
    this.navigation = undefined;
  }

  startNavigation(logged: string[], unsentText: string): void {
    const newestFirst = new Set([...logged, ...this.sent].reverse());
    newestFirst.delete(unsentText);
    const texts = [...[...newestFirst].filter(Boolean).reverse(), unsentText];
    this.navigation = { texts, index: texts.length - 1 };
  }

  moveCursor(direction: -1 | 1): string | undefined {
    const text = this.navigation?.texts[this.navigation.index + direction];
    if (this.navigation && text !== undefined) this.navigation.index += direction;
    return text;
  }
}
