<script lang="ts">
  import { MAX_PROMPT_CHARS } from '../../extension/protocol/prompt-limits';
  import type { QuestionView } from '../../extension/protocol/to-panel';
  import { isComposing } from '../composer/keys';
  import { draft } from '../state/draft.svelte';
  import { dispatchAndFocusInput } from '../state/panel.svelte';
  import Choices from './Choices.svelte';

  let { view }: { view: QuestionView } = $props();
  let text = $state('');

  // If the question is withdrawn or an option is chosen, the typed answer moves to the message box.
  $effect(() => () => void (text && draft.add(text)));

  function sendAnswer(answer: string | number): void {
    dispatchAndFocusInput({ type: 'answerQuestion', question: view.id, answer });
  }

  function handleKey(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || isComposing(event) || !text.trim()) return;
    event.preventDefault();
    sendAnswer(text);
    text = '';
  }
</script>

<Choices label="Question" icon="question" text={view.text} options={view.options} onchoose={sendAnswer}>
  <input
    class="field small"
    aria-label="Your answer"
    placeholder="Type an answer and press Enter"
    maxlength={MAX_PROMPT_CHARS}
    bind:value={text}
    onkeydown={handleKey}
  />
  <button class="link small" onclick={() => sendAnswer('')}>{view.skipLabel ?? 'Let Longwick decide'}</button>
</Choices>
