import type { Settings, SettingsStore } from '../settings/schema';
import { isAllowedByRule, loadAcceptedAllowRules } from './allow-rules';
import { saveAcceptance } from './accepted-definitions';
import type { Workspace } from '../workspace/types';
import { describeRestriction, findRestriction } from './restrictions';
import { isReadOnly, evaluateCommand } from './commands';
import type { SandboxRouter } from './sandbox-routing';
import type { CommandPermission, Permission } from './types';
import type { SandboxAccess } from '../workspace/sandbox/types';

export interface PermissionHost {
  workspace: Workspace;
  settings: SettingsStore;
  /** Whether a user can respond to an approval request. */
  interactive: boolean;
}

export interface ApprovalRequest {
  outcome: 'ask';
  /** Describes the `ask` rule that requires this approval. */
  rule?: string;
  /** Why a sandboxed command needs approval. */
  warning?: string;
  /** Whether the `auto` mode is offered as an answer. */
  offersAuto?: boolean;
  /** Records any approval, including a one-time approval. */
  remember?(): void;
  /** The scope of "always allow", and the function that grants it. */
  always?: { covers: string; grant(): void | Promise<void> };
}

export type PolicyDecision =
  { outcome: 'allow'; sandbox?: SandboxAccess } | { outcome: 'refuse'; message: string } | ApprovalRequest;

const ALLOW: PolicyDecision = { outcome: 'allow' };

const UNTRUSTED_MESSAGE =
  'Not run: this workspace is not trusted, so nothing runs in it. The user can change that with "Workspaces: Manage Workspace Trust".';
const PLAN_MODE_MESSAGE = 'Not done: plan mode is on, so nothing can be changed.';
const PLAN_MODE_HINT = 'Go on reading, then present your plan; only the user can turn plan mode off.';

function matchesHost(entry: string, host: string): boolean {
  const pattern = entry.toLowerCase().replace(/^https?:\/\/|\/$/g, '');
  return pattern.startsWith('*.') ? host.endsWith(pattern.slice(1)) : host === pattern;
}

/** Decides from rules, user settings and session grants. Workspace files grant only what the user has accepted. */
export class ApprovalPolicy {
  private readonly granted = new Set<string>();

  constructor(
    private readonly host: PermissionHost,
    private readonly session: { mode: Settings['approvals']; isModeFromFlag: boolean; isPlanMode(): boolean },
    private readonly router: SandboxRouter,
  ) {}

  async evaluatePermission(permission: Permission): Promise<PolicyDecision> {
    const message = await this.findProhibition(permission);
    if (message) return { outcome: 'refuse', message };
    const restriction = await findRestriction(this.host.workspace, permission);
    if (restriction?.effect === 'ask') return { outcome: 'ask', rule: describeRestriction(restriction) };
    if (restriction) {
      const hint =
        permission.kind === 'command'
          ? ' The rule matches the command or a file that it would access; the grep and list_files tools skip such files.'
          : '';
      return {
        outcome: 'refuse',
        message: `Not done: ${describeRestriction(restriction)} denies this.${hint} Do not try to reach what it denies another way.`,
      };
    }
    if (permission.hookDecision?.effect === 'ask') return { outcome: 'ask', rule: permission.hookDecision.source };
    if (permission.kind === 'command') return this.evaluateCommandPermission(permission);
    // No tool call triggers a server's launch or a hook, so an interactive user is asked in every mode.
    // A saved `allowAll` does not accept the hooks of every repository; only a flag for this run does.
    const isAlwaysAsked =
      (permission.kind === 'mcp_server' && this.host.interactive) ||
      (permission.kind === 'definition' && !this.session.isModeFromFlag);
    if (this.session.mode === 'allowAll' && !isAlwaysAsked) return ALLOW;
    const decision = await this.evaluateByKind(permission);
    return decision.outcome === 'ask' && (await this.isGranted(permission)) ? ALLOW : decision;
  }

  /** Returns the refusal message if workspace trust or plan mode forbids `permission`, whatever the approval mode. */
  async findProhibition(permission: Permission): Promise<string | undefined> {
    const { kind } = permission;
    if (
      !this.host.workspace.trusted &&
      (kind === 'command' || kind === 'mcp_tool' || kind === 'mcp_server' || kind === 'definition')
    )
      return UNTRUSTED_MESSAGE;
    if (!this.session.isPlanMode()) return undefined;
    if (kind === 'edit') return `${PLAN_MODE_MESSAGE} ${PLAN_MODE_HINT}`;
    if (kind === 'mcp_tool' && !permission.readOnly)
      return `${PLAN_MODE_MESSAGE} This tool is not marked read-only. ${PLAN_MODE_HINT}`;
    if (kind === 'command' && !(await this.router.selectSandbox(permission)) && !(await isReadOnly(permission)))
      return `${PLAN_MODE_MESSAGE} Only plain commands known to be read-only can run outside a sandbox, such as ls, grep, git log and git diff. ${PLAN_MODE_HINT}`;
    return undefined;
  }

  /** Whether a hook or an accepted `allow` rule grants `permission`. Neither covers a secret or protected file. */
  private async isGranted(permission: Exclude<Permission, CommandPermission>): Promise<boolean> {
    if ('concern' in permission && (permission.concern === 'secret' || permission.concern === 'protected'))
      return false;
    return permission.hookDecision?.effect === 'allow' || isAllowedByRule(this.host.workspace, permission);
  }

  private async evaluateCommandPermission(permission: CommandPermission): Promise<PolicyDecision> {
    const sandbox = await this.router.selectSandbox(permission);
    if (this.session.mode === 'allowAll') return { outcome: 'allow', sandbox };
    if (sandbox) {
      const warning = await this.router.findRisk(permission, sandbox);
      return warning ? { outcome: 'ask', warning } : { outcome: 'allow', sandbox };
    }
    if (permission.hookDecision?.effect === 'allow' && !permission.unsandboxedReason) return ALLOW;
    const { allowCommands } = this.host.settings.get();
    const { allowed, missing } = await evaluateCommand(
      permission,
      allowCommands,
      this.host.workspace,
      loadAcceptedAllowRules(this.host.workspace),
    );
    if (allowed) return ALLOW;
    const always = missing && {
      covers: missing.join(', '),
      grant: () => this.appendToSetting('allowCommands', missing),
    };
    return { outcome: 'ask', always, offersAuto: !permission.unsandboxedReason && (await this.canOfferAuto()) };
  }

  private async canOfferAuto(): Promise<boolean> {
    return this.host.interactive && this.session.mode !== 'auto' && this.router.hasSandbox();
  }

  private async evaluateByKind(permission: Exclude<Permission, CommandPermission>): Promise<PolicyDecision> {
    if (permission.kind === 'tool') return ALLOW;
    const settings = this.host.settings.get();
    switch (permission.kind) {
      case 'read':
        return this.evaluateSessionGrant(['read', permission.path], 'reading this file in this session');
      case 'mcp_tool':
        return this.evaluateSessionGrant(
          ['mcp', permission.server, permission.tool],
          `${permission.tool} in this session`,
        );
      case 'mcp_server':
      case 'definition':
        return { outcome: 'ask', remember: () => saveAcceptance(permission) };
      case 'edit': {
        if (permission.concern) return { outcome: 'ask' };
        if (this.session.mode !== 'ask') return ALLOW;
        const grant = (): void => void (this.session.mode = 'acceptEdits');
        const always = { covers: 'workspace edits in this session', grant };
        return { outcome: 'ask', always, offersAuto: await this.canOfferAuto() };
      }
      case 'host': {
        const { host } = permission;
        const key = JSON.stringify(['host', host]);
        if (this.granted.has(key) || settings.allowHosts.some((entry) => matchesHost(entry, host))) return ALLOW;
        const always = { covers: host, grant: () => this.appendToSetting('allowHosts', [host]) };
        return { outcome: 'ask', remember: () => this.granted.add(key), always };
      }
    }
  }

  private evaluateSessionGrant(subject: string[], covers: string): PolicyDecision {
    const key = JSON.stringify(subject);
    return this.granted.has(key)
      ? ALLOW
      : { outcome: 'ask', always: { covers, grant: () => void this.granted.add(key) } };
  }

  private appendToSetting(list: 'allowCommands' | 'allowHosts', entries: string[]): Promise<void> {
    return this.host.settings.set(list, [...new Set([...this.host.settings.get()[list], ...entries])]);
  }
}
