<!-- A pending approval. It never takes the focus, so that a key press intended for the message box cannot approve it. -->
<script lang="ts">
  import { MAX_PROMPT_CHARS } from '../../extension/protocol/prompt-limits';
  import { MASK } from '../../extension/protocol/secrets';
  import type { ApprovalView, ProposedFileView } from '../../extension/protocol/to-panel';
  import { isComposing, MODIFIER } from '../composer/keys';
  import { draft } from '../state/draft.svelte';
  import { queryHost } from '../state/host';
  import { dispatchAction, dispatchAndFocusInput } from '../state/panel.svelte';
  import DiffView from '../ui/DiffView.svelte';
  import Icon from '../ui/Icon.svelte';
  import IconButton from '../ui/IconButton.svelte';
  import RevealButton from '../ui/RevealButton.svelte';
  import Scrollable from '../ui/Scrollable.svelte';

  const HEIGHT = '30vh';
  const BATCH_HEIGHT = '45vh';

  let { view: maskedView, behind }: { view: ApprovalView; behind: number } = $props();
  let reason = $state('');
  let unmaskedView = $state.raw<ApprovalView>();
  const view = $derived(unmaskedView ?? maskedView);
  const approval = $derived(view.id);
  const onlyFile = $derived(view.files?.length === 1 ? view.files[0] : undefined);
  const hasMask = $derived(JSON.stringify(maskedView).includes(MASK));

  // If the approval is withdrawn, the typed reason moves to the message box.
  $effect(() => () => void (reason && draft.add(reason)));

  function allowRequest(always: boolean, auto?: 'session' | 'default'): void {
    dispatchAndFocusInput({ type: 'allow', approval, always, auto });
  }

  async function toggleReveal(): Promise<void> {
    unmaskedView = unmaskedView ? undefined : await queryHost({ kind: 'unmaskedApproval', approval });
  }

  function refuseRequest(): void {
    dispatchAndFocusInput({ type: 'refuse', approval, reason });
    reason = '';
  }

  function onShortcut(event: KeyboardEvent): void {
    const pressed = event.key === 'Enter' && (event.ctrlKey || event.metaKey);
    if (!pressed || event.defaultPrevented || !draft.isEmpty || reason) return;
    // Prevents the editor from handling the key too.
    event.stopPropagation();
    allowRequest(false);
  }

  function onReasonKey(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || isComposing(event)) return;
    event.preventDefault();
    refuseRequest();
  }
</script>

<svelte:document onkeydown={onShortcut} />

{#snippet diffActions({ diff, index }: ProposedFileView)}
  <span class="muted small">+{diff.added} −{diff.removed}</span>
  <IconButton
    icon="diff"
    label="Open in the diff editor"
    onclick={() => dispatchAction({ type: 'showProposal', approval, index })}
  />
{/snippet}

<section class="card" aria-label="Approval">
  <div class="line head">
    <Icon name={view.icon} />
    <h2 class="grow wrap">{view.title}</h2>
    {#if behind}<span class="muted small">{behind} more</span>{/if}
    {#if hasMask}<RevealButton revealed={Boolean(unmaskedView)} ontoggle={toggleReveal} />{/if}
    {#if onlyFile}{@render diffActions(onlyFile)}{/if}
  </div>
  {#if maskedView.task}<p class="clip muted small task" title={maskedView.task}>For: {maskedView.task}</p>{/if}
  <div class="subject">
    {#if onlyFile}
      <DiffView diff={onlyFile.diff} height={HEIGHT} />
    {:else if view.files}
      <Scrollable label="Proposed changes" height={BATCH_HEIGHT}>
        {#each view.files as file (file.index)}
          <div class="line file">
            <h3 class="grow wrap small">{file.title}</h3>
            {@render diffActions(file)}
          </div>
          <DiffView diff={file.diff} height="none" />
        {/each}
      </Scrollable>
    {:else}
      <Scrollable label="What would be used" height={HEIGHT}><pre class="wrap">{view.code}</pre></Scrollable>
    {/if}
  </div>
  <div class="answer">
    {#if view.note}<p class="line small"><Icon name="warning" tone="warning" />{view.note}</p>{/if}
    <div class="buttons choices">
      <button class="button primary" onclick={() => allowRequest(false)}>Allow</button>
      <button class="button" onclick={refuseRequest}>Refuse</button>
      {#if draft.isEmpty && !reason}<span class="muted small">{MODIFIER}Enter allows</span>{/if}
    </div>
    {#if view.always}
      <button class="link small wrap always" onclick={() => allowRequest(true)}>Always allow {view.always}</button>
    {/if}
    {#if view.offersAuto}
      <div class="auto small">
        <button
          class="link always"
          title="Edit and run commands in a sandbox without asking, in this session"
          onclick={() => allowRequest(false, 'session')}
        >
          Switch to Auto
        </button>
        <button
          class="link always"
          title="Switch to Auto, and start new sessions in it"
          onclick={() => allowRequest(false, 'default')}
        >
          Make Auto the default
        </button>
      </div>
    {/if}
    <input
      class="field small"
      aria-label="Reason for refusing"
      placeholder="Or refuse, and say what to do"
      maxlength={MAX_PROMPT_CHARS}
      bind:value={reason}
      onkeydown={onReasonKey}
    />
  </div>
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
    min-height: 0;
    overflow-y: auto;
    border-color: var(--vscode-focusBorder);
  }
  .head,
  .task,
  .answer {
    flex: none;
  }
  .task {
    padding: 0 10px 4px;
  }
  .head {
    flex-wrap: wrap;
    justify-content: end;
    row-gap: 0;
    min-height: 32px;
    padding: 4px 6px 4px 10px;
  }
  /* A long path wraps onto its own line, instead of into a narrow column beside the line counts. */
  h2.grow {
    flex: auto;
    max-width: calc(100% - 22px);
    font-weight: 600;
  }
  .subject {
    display: grid;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
    min-height: 34px;
    border-block: 1px solid var(--line);
    background: var(--vscode-editor-background);
  }
  .file {
    position: sticky;
    top: 0;
    z-index: 1;
    padding: 2px 6px 2px 10px;
    border-block: 1px solid var(--line);
    background: var(--vscode-sideBar-background, var(--vscode-editor-background));
  }
  h3 {
    margin: 0;
    font-weight: 600;
  }
  pre {
    padding: 8px 10px;
  }
  .answer {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    padding: 8px 10px;
  }
  /* A hint that overflows wraps onto a clipped line. The padding leaves space for the focus ring. */
  .choices {
    align-items: center;
    height: 30px;
    margin: -3px;
    padding: 3px;
    overflow: clip;
  }
  .auto {
    display: flex;
    flex-wrap: wrap;
    column-gap: 12px;
  }
  .always {
    justify-self: start;
    min-height: 24px;
  }
  /* In a short window, a long path must leave room for the buttons. The mode picker still offers Auto. */
  @media (max-height: 600px) {
    h2.grow {
      font-size: var(--small);
      font-weight: normal;
      line-height: 1.2;
      word-break: break-all;
    }
    .auto {
      display: none;
    }
  }
</style>
