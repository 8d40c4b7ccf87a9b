/** Needed to start a program, and for git and ripgrep to find the repository and the user's git configuration. */
const INHERITED_VARIABLES =
  /^(?:PATH|HOME(?:DRIVE|PATH)?|USERPROFILE|SYSTEMROOT|LD_LIBRARY_PATH|XDG_CONFIG_HOME|DEVELOPER_DIR|GIT_\w+)$/i;

/** The environment of programs that Longwick runs for itself (`rg`, `git`, `ps`, `mkfifo`). An allow list keeps keys out. */
export function createHelperEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED_VARIABLES.test(name)));
}
