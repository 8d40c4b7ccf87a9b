<script lang="ts">
  import Announcer from './Announcer.svelte';
  import Composer from './composer/Composer.svelte';
  import Footer from './composer/Footer.svelte';
  import { isComposing } from './composer/keys';
  import NextPrice from './composer/NextPrice.svelte';
  import Dock from './dock/Dock.svelte';
  import Queue from './dock/Queue.svelte';
  import Header from './Header.svelte';
  import ProviderForm from './ProviderForm.svelte';
  import ReportView from './report/ReportView.svelte';
  import { draft } from './state/draft.svelte';
  import { dispatchAndFocusInput, focusDefaultField, panel } from './state/panel.svelte';
  import Transcript from './transcript/Transcript.svelte';
  import Welcome from './Welcome.svelte';

  const { status, count, report, generation } = $derived(panel.view);

  // The form would hide the transcript of a turn that starts while it is open.
  const isBusy = $derived(panel.busy);
  $effect(() => {
    if (isBusy) panel.isProviderFormOpen = false;
  });

  function handleKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Escape' || event.defaultPrevented || isComposing(event)) return;
    // In a field other than the message box, Escape only leaves the field.
    if (event.target instanceof HTMLInputElement && !event.target.matches('[data-report-filter]')) return draft.focus();
    // `stop` is sent even when idle, because just after Enter the status does not yet show the new turn.
    dispatchAndFocusInput({ type: report ? 'closeReport' : 'stop' });
  }
</script>

<!-- On the window, so that a component can handle Escape on the document first. -->
<svelte:window
  onkeydown={handleKeyDown}
  onfocus={() =>
    !panel.isProviderFormOpen &&
    document.activeElement === document.body &&
    !getSelection()?.toString() &&
    focusDefaultField()}
/>

{#if status}
  <div class="chat">
    <Header {status} />
    <main>
      {#if panel.isProviderFormOpen}
        <ProviderForm />
      {:else if count || panel.busy}
        {#key generation}<Transcript activity={status.activity} />{/key}
      {:else}
        <Welcome {status} />
      {/if}
      {#if report}<div class="column stack report"><ReportView {report} /></div>{/if}
      <div class="column stack dock"><Dock {status} /></div>
      <div class="column stack input">
        {#if status.contextStatus?.next && !panel.busy}<NextPrice next={status.contextStatus.next} />{/if}
        {#if status.queued.length}<Queue queued={status.queued} />{/if}
        <Composer {status} />
      </div>
      <Announcer />
    </main>
    <Footer {status} />
  </div>
{/if}

<style>
  .chat,
  main,
  .stack {
    display: flex;
    flex-direction: column;
    min-height: 0;
  }
  .chat {
    position: relative;
    height: 100%;
    overflow: clip;
  }
  main {
    flex: 1;
  }
  .stack {
    gap: 6px;
    padding-top: 6px;
  }
  .report {
    flex-shrink: 1000;
    min-height: 104px;
  }
  .dock {
    overflow-y: auto;
  }
  .dock:not(:has(> :global(* > *))) {
    display: none;
  }
  .input {
    flex: none;
    gap: 4px;
  }
</style>
