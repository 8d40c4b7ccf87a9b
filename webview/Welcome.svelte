<script lang="ts">
  import type { Status } from '../extension/protocol/to-panel';
  import { dispatchAction, panel } from './state/panel.svelte';
  import { formatAge, getReactiveTime } from './state/time';
  import Icon from './ui/Icon.svelte';

  const SETUP_OPTIONS = [
    { how: 'key', icon: 'key', label: 'Enter an API key', detail: 'Anthropic, OpenAI, OpenRouter, Gemini or DeepSeek' },
    { how: 'chatgpt', icon: 'account', label: 'Sign in with ChatGPT', detail: 'Use your subscription' },
    { how: 'cloud', icon: 'cloud', label: 'Use a cloud account', detail: 'Bedrock, Vertex AI, Foundry or Azure' },
    { how: 'local', icon: 'server', label: 'Use a local server', detail: 'Ollama, LM Studio, llama.cpp or vLLM' },
    { how: 'editor', icon: 'vscode', label: "Use the editor's models", detail: 'Such as those of GitHub Copilot' },
  ] as const;
  const STARTER_PROMPTS = [
    { icon: 'map', text: 'Explain how this project is put together' },
    { icon: 'beaker', text: 'Run the tests and fix what fails' },
    { icon: 'git-compare', text: 'Review my uncommitted changes' },
  ];

  let { status }: { status: Status } = $props();
  const needsModel = $derived(!status.contextStatus?.model && !status.contextStatus?.settingError);
</script>

<section aria-label="Welcome">
  {#if status.contextStatus}
    <div class="column page">
      <div class="title">
        <Icon name="flame" />
        <h2>{needsModel ? 'Welcome to Longwick' : 'What shall we work on?'}</h2>
        <p class="muted">
          {needsModel ? 'Choose where its model runs.' : 'Keep one session going all day: nothing is forgotten.'}
        </p>
      </div>
      <div class="choices">
        {#if needsModel}
          {#each SETUP_OPTIONS as { how, icon, label, detail } (how)}
            <button class="quiet card" onclick={() => dispatchAction({ type: 'setUp', how })}>
              <Icon name={icon} />
              <span>{label}<br /><span class="muted small">{detail}</span></span>
            </button>
          {/each}
          <button class="quiet card" onclick={() => (panel.isProviderFormOpen = true)}>
            <Icon name="plug" />
            <span>
              Add a provider by address<br /><span class="muted small">Any OpenAI- or Anthropic-compatible API</span>
            </span>
          </button>
        {:else if status.location.folder && !status.recent.length}
          {#each STARTER_PROMPTS as { icon, text } (icon)}
            <button class="quiet card" onclick={() => dispatchAction({ type: 'send', text, attachments: [] })}>
              <Icon name={icon} />{text}
            </button>
          {/each}
        {/if}
      </div>
      {#if status.recent.length}
        <div>
          <div class="line small">
            <h3 class="grow muted">Recent sessions</h3>
            <button class="quiet link" onclick={() => dispatchAction({ type: 'command', line: '/resume' })}>
              Show all
            </button>
          </div>
          {#each status.recent as { id, title, updatedAt } (id)}
            <button class="quiet session" {title} onclick={() => dispatchAction({ type: 'openSession', id })}>
              <span class="grow clip">{title}</span>
              <span class="muted small">{formatAge(getReactiveTime() - updatedAt)}</span>
            </button>
          {/each}
        </div>
      {/if}
    </div>
  {/if}
</section>

<style>
  section {
    display: flex;
    flex: 1 1 0;
    overflow-y: auto;
  }
  .page {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 14px;
    max-width: 400px;
    margin: auto;
    padding-block: 16px;
  }
  .title {
    text-align: center;
    text-wrap: balance;
  }
  .title :global(span.codicon.codicon) {
    font-size: 36px;
  }
  h2 {
    margin-block: 4px 2px;
    font-size: 1.25em;
    font-weight: 600;
  }
  h3 {
    padding-left: 4px;
    font-weight: normal;
  }
  .choices {
    display: grid;
    gap: 6px;
  }
  .card {
    gap: 10px;
    padding: 7px 12px;
    border-radius: var(--radius);
    line-height: 1.35;
  }
  .session {
    display: flex;
    width: 100%;
    padding-block: 3px;
  }
</style>
