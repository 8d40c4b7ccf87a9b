// What a sandboxed command can read outside the workspace, and the environment that it gets.
import { existsSync, readFileSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { getClaudeDirectory } from '../../base/directories';
import { isWithin, tryStat } from '../../base/file-system';

const splitWords = (text: string): string[] => text.trim().split(/\s+/);

export const SYSTEM_PATHS = splitWords(`
  /usr /bin /sbin /lib /lib32 /lib64 /etc /opt /sys /snap /nix/store /nix/var/nix/profiles /gnu/store
  /run/current-system /home/linuxbrew/.linuxbrew /var/lib/dpkg /var/lib/gems /var/cache/fontconfig
`);

/** Readable by root, so file modes alone do not protect them. */
export const SYSTEM_SECRET_PATHS = splitWords(`
  /etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/pki/tls/private /etc/letsencrypt
  /etc/wireguard /etc/kubernetes /etc/NetworkManager/system-connections
`);

/** Relative to the home directory. Where a tool keeps credentials beside its files, only the other entries are listed. */
const HOME_TOOLCHAIN_PATHS = splitWords(`
  .gitconfig .gitignore .gitignore_global .config/git/config .config/git/ignore .config/git/attributes
  .editorconfig .tool-versions .asdf .config/mise .local/share/mise .nix-profile .local/bin .local/lib
  .nvm .volta .fnm .local/share/fnm .nodenv .bun .deno .local/share/pnpm .cache/node/corepack .cache/node-gyp
  .cache/ms-playwright Library/Caches/ms-playwright Library/pnpm
  .pyenv .virtualenvs .local/share/virtualenvs .local/share/uv/python .local/share/uv/tools .local/share/pipx .local/pipx
  .local/share/pypoetry .cache/pypoetry/virtualenvs .conda/envs miniconda3 anaconda3 miniforge3 Library/Python
  .rustup .cargo/bin .cargo/registry .cargo/git .cargo/config .cargo/config.toml .cargo/env
  go/bin go/pkg .config/go/env .sdkman .jdks .m2/repository .m2/wrapper .dotnet .nuget/packages
  .rbenv .rvm .gem/ruby .local/share/gem/ruby .ghcup .opam .elan .juliaup .agents/skills .copilot/skills .github/skills
`);

const TOOLCHAIN_VARIABLES = splitWords(`
  JAVA_HOME GOROOT GOMODCACHE RUSTUP_HOME PYENV_ROOT NVM_DIR VIRTUAL_ENV CONDA_PREFIX DOTNET_ROOT ANDROID_HOME
  PLAYWRIGHT_BROWSERS_PATH NODE_EXTRA_CA_CERTS SSL_CERT_FILE REQUESTS_CA_BUNDLE GIT_CONFIG_GLOBAL
`);

/** Returns the files that the user's git configuration includes or names. */
function listGitConfigFiles(home: string): string[] {
  return [join(home, '.gitconfig'), join(home, '.config/git/config')]
    .filter((path) => tryStat(path)?.isFile())
    .flatMap((path) =>
      [...readFileSync(path, 'utf8').matchAll(/^\s*(?:path|excludesfile|attributesfile)\s*=\s*"?([^"\r\n]+)/gim)].map(
        ([, value = '']) =>
          (isAbsolute(value)
            ? value
            : join(value.startsWith('~/') ? home : dirname(path), value.replace(/^~\//, ''))
          ).trim(),
      ),
    );
}

/** Returns the toolchains and their configuration. The paths need not exist. */
export function listToolchainPaths(home: string, env: NodeJS.ProcessEnv): string[] {
  const programDirectories = (env.PATH ?? '').split(delimiter).filter((directory) => isAbsolute(directory));
  const installPrefixes = programDirectories
    .filter((directory) => basename(directory) === 'bin' && existsSync(join(directory, '../lib')))
    .map((directory) => dirname(directory));
  const paths = [
    ...HOME_TOOLCHAIN_PATHS.map((path) => join(home, path)),
    join(getClaudeDirectory(), 'skills'),
    ...TOOLCHAIN_VARIABLES.map((name) => env[name] ?? ''),
    ...(env.CARGO_HOME ? ['registry', 'git', 'config.toml'].map((name) => join(env.CARGO_HOME ?? '', name)) : []),
    ...listGitConfigFiles(home),
    ...programDirectories,
    ...installPrefixes,
  ];
  // These ancestors of toolchains also hold personal data.
  return paths.filter((path) => isAbsolute(path) && !isWithin(join(path, '.'), join(home, '.local')));
}

const SECRET_VARIABLE_NAME =
  /(?:^|_)(?:TOKEN|SECRETS?|CREDENTIALS?|PAT|PASS|(?:API|AUTH)?_?KEY|AUTH(?:TOKEN)?)(?:_(?!\d)|$)|PASSW(?:OR)?D/i;
const URL_WITH_PASSWORD = /^[\w+:]+:\/\/[^/\s:@]*:[^/\s@]+@/;
/** These name sockets, servers or directories that are unreachable in the sandbox. */
const HOST_VARIABLE_NAME = /^(?:\w+_proxy|DBUS_\w+|VSCODE_\w+|(?:GIT|SSH)_ASKPASS|XDG_RUNTIME_DIR|TMUX|TE?MP)$/i;

/** Removes credentials from `env`, and redirects build caches to `cacheDirectory`. */
export function createSandboxEnvironment(
  env: NodeJS.ProcessEnv,
  home: string,
  cacheDirectory: string,
): NodeJS.ProcessEnv {
  const keptEntries = Object.entries(env).filter(
    ([name, value = '']) =>
      !SECRET_VARIABLE_NAME.test(name) && !HOST_VARIABLE_NAME.test(name) && !URL_WITH_PASSWORD.test(value),
  );
  // These downloads are read from their usual location, which `XDG_CACHE_HOME` would otherwise move.
  const downloads = Object.entries({
    PLAYWRIGHT_BROWSERS_PATH: '.cache/ms-playwright',
    COREPACK_HOME: '.cache/node/corepack',
    POETRY_VIRTUALENVS_PATH: '.cache/pypoetry/virtualenvs',
  }).flatMap(([name, path]) => (existsSync(join(home, path)) ? [[name, join(home, path)]] : []));
  const cacheVariables = splitWords(`
    XDG_CACHE_HOME npm_config_cache YARN_CACHE_FOLDER BUN_INSTALL_CACHE_DIR DENO_DIR PIP_CACHE_DIR UV_CACHE_DIR GOCACHE
    GRADLE_USER_HOME CCACHE_DIR DOTNET_CLI_HOME MPLCONFIGDIR
  `).map((name) => [name, join(cacheDirectory, name.toLowerCase())]);
  return {
    ...Object.fromEntries([...downloads, ...keptEntries, ...cacheVariables]),
    // The update check would request the registry host during any npm command.
    npm_config_update_notifier: 'false',
    GIT_OPTIONAL_LOCKS: '0',
  };
}
