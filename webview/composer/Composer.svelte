<script lang="ts">
  import { getErrorMessage } from '../../extension/base/errors';
  import type { ApprovalMode } from '../../extension/protocol/from-panel';
  import type { Status } from '../../extension/protocol/to-panel';
  import { draft } from '../state/draft.svelte';
  import { dispatchAction, dispatchAndFocusInput, panel } from '../state/panel.svelte';
  import Icon from '../ui/Icon.svelte';
  import IconButton from '../ui/IconButton.svelte';
  import { PromptHistory } from './history';
  import { createImageAttachment } from './images';
  import MessageBox from './MessageBox.svelte';

  const MODES: Record<ApprovalMode, string> = {
    ask: 'Ask first',
    acceptEdits: 'Accept edits',
    auto: 'Auto',
    allowAll: 'Allow all',
  };

  let { status }: { status: Status } = $props();
  const history = new PromptHistory();
  let fileInput: HTMLInputElement;
  let attachmentError = $state<string>();

  const model = $derived(status.contextStatus?.model);
  const hasUnsupportedImage = $derived(
    model && !model.images && draft.attachments.some(({ type }) => type === 'image'),
  );
  const errorMessage = $derived(
    draft.validationError ?? attachmentError ?? (hasUnsupportedImage ? `${model?.name} cannot see images.` : undefined),
  );
  const placeholder = $derived.by(() => {
    if (panel.busy) return 'Add to what it is doing';
    return status.planMode ? 'Describe what to plan' : 'Ask anything (/ commands, @ files)';
  });

  $effect(() => draft.sync());

  function sendDraft(): void {
    if (draft.isEmpty || draft.validationError) return;
    history.addEntry(draft.text);
    dispatchAction({ type: 'send', ...draft.take() });
    attachmentError = undefined;
    panel.isAutoScrolling = true;
    draft.focus();
  }

  async function attachImages(files: File[]): Promise<void> {
    attachmentError = undefined;
    for (const file of files) {
      try {
        draft.add('', [await createImageAttachment(file)]);
      } catch (error) {
        attachmentError = getErrorMessage(error);
      }
    }
  }

  function receiveFiles(event: Event, data: DataTransfer | null): void {
    // Office applications copy an image of the text along with the text itself.
    if (!data?.files.length || (event.type === 'paste' && data.types.includes('text/rtf'))) return;
    event.preventDefault();
    void attachImages([...data.files]);
  }

  function pickFiles(): void {
    void attachImages([...(fileInput.files ?? [])]);
    fileInput.value = '';
  }

  function removeAttachment(index: number): void {
    draft.attachments = draft.attachments.toSpliced(index, 1);
    draft.focus();
  }
</script>

<svelte:document
  onpaste={(event) => receiveFiles(event, event.clipboardData)}
  ondragover={(event) => event.dataTransfer?.types.includes('Files') && event.preventDefault()}
  ondrop={(event) => receiveFiles(event, event.dataTransfer)}
/>

{#if errorMessage}<p class="line small" role="alert"><Icon name="warning" tone="warning" />{errorMessage}</p>{/if}
<div class="composer">
  {#if draft.attachments.length}
    <ul class="plain buttons" aria-label="Attachments">
      {#each draft.attachments as item, index (index)}
        <li class="card line small">
          {#if item.type === 'image'}
            <img alt="" src="data:{item.image.mediaType};base64,{item.image.data}" />
          {:else}
            <Icon name="file" />
          {/if}
          <span class="clip">{item.label}</span>
          <IconButton icon="close" label="Remove {item.label}" onclick={() => removeAttachment(index)} />
        </li>
      {/each}
    </ul>
  {/if}
  <MessageBox {placeholder} {history} onsend={sendDraft} />
  <div class="line small tools">
    <input hidden type="file" accept="image/*" multiple bind:this={fileInput} onchange={pickFiles} />
    <IconButton icon="attach" label="Attach an image" onclick={() => fileInput.click()} />
    <label class="quiet" title="What Longwick may do without asking">
      <Icon
        name={status.approvalMode === 'allowAll' ? 'warning' : 'shield'}
        tone={status.approvalMode === 'allowAll' ? 'warning' : undefined}
      />
      <select
        aria-label="Approvals"
        value={status.approvalMode}
        onchange={({ currentTarget }) =>
          dispatchAction({ type: 'setApprovalMode', mode: currentTarget.value as ApprovalMode })}
      >
        {#each Object.entries(MODES) as [mode, label] (mode)}<option value={mode}>{label}</option>{/each}
      </select>
      <Icon name="chevron-down" />
    </label>
    <button
      class="quiet plan"
      aria-label="Plan mode"
      title="Plan mode: read and think, but change nothing"
      aria-pressed={status.planMode}
      onclick={() => dispatchAction({ type: 'setPlanMode', on: !status.planMode })}
    >
      <Icon name="checklist" /><span>Plan</span>
    </button>
    <span class="grow"></span>
    {#if panel.busy}<IconButton
        icon="stop-circle"
        label="Stop"
        onclick={() => dispatchAndFocusInput({ type: 'stop' })}
      />{/if}
    {#if !panel.busy || !draft.isEmpty}
      <span class={['send', { ready: !draft.isEmpty }]}>
        <IconButton
          icon="arrow-up"
          label="Send"
          disabled={draft.isEmpty || Boolean(draft.validationError)}
          onclick={sendDraft}
        />
      </span>
    {/if}
  </div>
</div>

<style>
  .composer {
    position: relative;
    border: 1px solid var(--vscode-input-border, var(--line));
    border-radius: 8px;
    color: var(--vscode-input-foreground);
    background: var(--vscode-input-background);
    container-type: inline-size;
  }
  .composer:has(:global(textarea:focus)) {
    border-color: var(--vscode-focusBorder);
  }
  ul {
    max-height: 20vh;
    padding: 6px 6px 0;
    overflow-y: auto;
  }
  li {
    gap: 4px;
    max-width: 100%;
    padding-left: 4px;
  }
  img {
    width: 20px;
    height: 20px;
    border-radius: 3px;
    object-fit: cover;
  }
  .tools {
    gap: 2px;
    padding: 2px 6px 6px;
  }
  .tools .quiet {
    gap: 4px;
  }
  label:hover {
    background: var(--vscode-toolbar-hoverBackground);
  }
  select {
    min-width: 0;
    height: 24px;
    margin-right: -20px;
    padding-right: 18px;
    appearance: none;
    field-sizing: content;
  }
  select + :global(.codicon) {
    pointer-events: none;
  }
  option {
    color: var(--vscode-dropdown-foreground);
    background: var(--vscode-dropdown-background);
  }
  .plan {
    flex: none;
  }
  .tools .plan[aria-pressed='true'] {
    color: var(--vscode-inputOption-activeForeground);
    background: var(--vscode-inputOption-activeBackground);
    box-shadow: inset 0 0 0 1px var(--vscode-inputOption-activeBorder);
  }
  .send {
    display: flex;
    border-radius: 4px;
  }
  .ready {
    --vscode-icon-foreground: var(--vscode-button-foreground);
    background: var(--vscode-button-background);
  }
  @container (width < 245px) {
    .plan span {
      display: none;
    }
  }
</style>
