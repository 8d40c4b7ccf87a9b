<script lang="ts">
  import { tick } from 'svelte';
  import type { ProviderForm, ProviderFormResult } from '../extension/protocol/provider-form';
  import { draft } from './state/draft.svelte';
  import { queryHost } from './state/host';
  import { panel } from './state/panel.svelte';

  const MAX_FIELD_CHARS = 8192;

  const form = $state<ProviderForm>({ name: 'custom', api: 'chat', address: '', key: '', model: '' });
  let result = $state.raw<ProviderFormResult | undefined>();
  let models = $state.raw<string[]>([]);
  let isChecking = $state(false);
  let modelField = $state<HTMLElement>();
  let statusElement = $state<HTMLElement>();

  function closeForm(): void {
    panel.isProviderFormOpen = false;
    draft.focus();
  }

  /** The listed models belong to one address and API. */
  function clearModels(): void {
    if (models.length) form.model = '';
    models = [];
  }

  async function submitForm(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (isChecking) return;
    isChecking = true;
    result = await queryHost({ kind: 'addProvider', form: { ...form } });
    isChecking = false;
    if (result?.status === 'saved') return closeForm();
    if (result?.status === 'choose') [models, form.model] = [result.models, result.models[0]!];
    await tick();
    statusElement?.scrollIntoView({ block: 'nearest' });
    if (result?.status === 'choose') modelField?.focus();
  }
</script>

<section aria-labelledby="provider-form-title">
  <form class="column" onsubmit={submitForm}>
    <h2 id="provider-form-title">Add a provider</h2>
    <label>
      Address
      <input
        class="field"
        required
        maxlength={MAX_FIELD_CHARS}
        spellcheck="false"
        placeholder="https://gateway.example/v1"
        bind:value={form.address}
        oninput={clearModels}
        {@attach (input) => input.focus()}
      />
    </label>
    <label>
      API
      <select class="field" bind:value={form.api} onchange={clearModels}>
        <option value="chat">OpenAI Chat Completions</option>
        <option value="responses">OpenAI Responses</option>
        <option value="anthropic">Anthropic Messages</option>
      </select>
    </label>
    <label>
      API key
      <input
        class="field"
        type="password"
        autocomplete="off"
        maxlength={MAX_FIELD_CHARS}
        placeholder="Empty if the server needs none"
        bind:value={form.key}
      />
    </label>
    <label>
      Model
      {#if models.length}
        <select class="field" bind:value={form.model} bind:this={modelField}>
          {#each models as id (id)}<option>{id}</option>{/each}
        </select>
      {:else}
        <input
          class="field"
          maxlength={MAX_FIELD_CHARS}
          spellcheck="false"
          placeholder="Empty to list the server's models"
          bind:value={form.model}
        />
      {/if}
    </label>
    <label>
      Provider name
      <input class="field" required maxlength={MAX_FIELD_CHARS} spellcheck="false" bind:value={form.name} />
    </label>
    <p role="status" class="small wrap" bind:this={statusElement}>
      {#if isChecking}
        Checking…
      {:else if result?.status === 'failed'}
        <span class="failure">{result.message} Nothing was saved.</span>
      {:else if result?.status === 'choose'}
        The server answered. Choose a model.
      {:else}
        <span class="muted">
          The check sends one request of a few tokens. The key goes in the editor's secret storage.
        </span>
      {/if}
    </p>
    <div class="buttons">
      <button class="button primary" aria-disabled={isChecking}>Check and save</button>
      <button class="button" type="button" disabled={isChecking} onclick={closeForm}>Cancel</button>
    </div>
  </form>
</section>

<style>
  section {
    display: flex;
    flex: 1 1 0;
    overflow-y: auto;
  }
  form {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 10px;
    max-width: 400px;
    margin: auto;
    padding-block: 12px;
  }
  h2 {
    font-size: 1.25em;
    font-weight: 600;
  }
  label {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 2px;
  }
  .failure {
    display: block;
    padding: 4px 8px;
    border-left: 3px solid var(--vscode-errorForeground);
    background: var(--tint);
  }
</style>
