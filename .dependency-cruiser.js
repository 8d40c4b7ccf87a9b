// Import rules, checked by `npm run lint`. They apply to resolved paths, so they cover every spelling of a specifier.

/** A layer may import only the layers after it. */
const LAYERS = [
  'editor',
  'cli',
  'commands',
  'agent',
  'compaction',
  'tools',
  'permissions',
  'instructions',
  'workspace',
  'context',
  'usage',
  'spill',
  'providers',
  'session',
  'settings',
  'protocol',
  'base',
];

const createRule = (name, from, to) => ({ name, severity: 'error', from, to });

export default {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) =>
      createRule(
        `${layer}-imports-only-lower-layers`,
        { path: `^extension/${layer}/` },
        { path: `^extension/(${LAYERS.slice(0, index + 1).join('|')})/` },
      ),
    ),
    // A recursive component has to import itself.
    createRule('no-import-cycles', { pathNot: '\\.svelte$' }, { circular: true }),
    createRule('only-editor-imports-vscode', { pathNot: '^extension/editor/' }, { path: '(^|/@types/)vscode(/|$)' }),
    createRule(
      'webview-imports-only-protocol-and-base',
      { path: '^webview/' },
      { path: '^extension/', pathNot: '^extension/(protocol|base)/' },
    ),
    createRule(
      'webview-reaches-no-node-module',
      { path: '^(webview|extension/protocol)/' },
      { path: '^(node:)?(fs|os|path|child_process|crypto|net|util|stream)(/|$)', reachable: true },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    // Includes type-only imports.
    tsPreCompilationDeps: true,
  },
};
