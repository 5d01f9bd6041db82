"""What the model's code may touch, and what to say when it is refused. Every path here is absolute and resolved."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse
from typing import Literal

from msgspec import Struct

REFUSAL = "The sandbox refused"
REFUSED_LINE = rb"(?i)permission denied|operation not permitted|EACCES|EPERM|AccessDenied"
OFF_SWITCH = "To run without a sandbox, give --no-sandbox, or set sandbox to false."

TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm", "/private/var/folders")
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "fuse", "kvm", "dri", "dxg")
DEVICES = tuple(f"/dev/{name}" for name in _DEVICES)

# The library's names for stores of credentials.
SECRET_GROUPS = {
    "linux": ("deny_keychains_linux", "deny_browser_data_linux"),
    "darwin": ("deny_keychains_macos", "deny_browser_data_macos", "deny_macos_private"),
    "any": ("deny_credentials", "deny_shell_history"),
}
# Beside the stores of credentials that the sandbox's library knows.
MORE_SECRETS = (
    *("~/.config/gh", "~/.config/hub", "~/.config/glab-cli", "~/.config/tea", "~/.config/git/credentials"),
    *("~/.config/github-copilot", "~/.claude/.credentials.json", "~/.codex/auth.json", "~/.gemini", "~/.oci"),
    *("~/.config/doctl", "~/.config/rclone", "~/.s3cfg", "~/.boto", "~/.mozilla", "~/snap", "~/.var/app"),
)
PI_SECRETS = ("auth.json", "models.json", "mcp.json", "mcp-auth.json", "oauth.json")
NO_SECRETS = ("~/.npmrc",)  # A registry's login, which installs need.

HARMLESS_GIT_KEYS = ("branch.", "lfs.", "user.name", "user.email", "remote.origin.fetch")  # Everyday work sets these.
# Through these, the git commands that dogged itself runs would start a program.
GIT_PROGRAM_KEYS = (
    r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver|core\.(pager|sshcommand|askpass|gitproxy"
    r"|alternaterefscommand)|pager\.diff|credential\..*helper|remote\..*\.(uploadpack|receivepack|vcs)"
    r"|lfs\.(customtransfer|extension)\..*|gpg\..*(program|command)|submodule\..*\.update)$"
)

_WITHHELD = re.compile(
    r"(ANTHROPIC|OPENAI|AZURE_OPENAI|GEMINI|GOOGLE(_CLOUD|_GENERATIVE_AI)?|AI_GATEWAY|ANT_LING|BASETEN|CEREBRAS|CLAUDE"
    r"|CLOUDFLARE|COHERE|COPILOT|DEEPSEEK|FIREWORKS|GROQ|HF|KIMI|META|MINIMAX|MISTRAL|MOONSHOT|NVIDIA|OPENCODE|QWEN"
    r"|OPENROUTER|PERPLEXITY|RADIUS|TOGETHER|TYPESAFE|XAI|XIAOMI|ZAI"
    r"|GH|GITHUB|GITLAB|GLAB|GITEA|FORGEJO|BITBUCKET|CI_JOB|ACTIONS)_(\w+_)?(KEY|TOKEN|TOKEN_FILE|PAT|PASSWORD)"
    r"|AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN_\w+|WEB_IDENTITY_TOKEN_FILE|CONTAINER_\w+)"
    r"|GOOGLE_APPLICATION_CREDENTIALS|SSH_(AUTH_SOCK|AGENT_PID|ASKPASS)|GIT_ASKPASS|VSCODE_GIT_\w+|DOGGED_TEAM_URL"
)
_QUOTE = r"""'"`\u2018\u2019"""
_BARE = rf"[^\s{_QUOTE}:,()\[\]]*"
_PATH = rf"[{_QUOTE}]([^{_QUOTE}]+)[{_QUOTE}]|({_BARE}/{_BARE})|: ([\w.-]+)(?=: [PO])"


class Policy(Struct, frozen=True):
    """Everything can be read but what is hidden. A path that is writable or opened counts even in a hidden one."""

    writable: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    opened: tuple[str, ...] = ()

    def may_write(self, path: str) -> bool:
        return is_within(path, self.writable)

    def may_read_all_of(self, path: str) -> bool:
        if is_within(path, (*self.writable, *self.opened)):
            return True
        return not is_within(path, self.hidden) and not self.is_above_hidden(path)

    def is_above_hidden(self, path: str) -> bool:
        return any(is_within(each, [path]) and each != path for each in self.hidden)


class InForce(Struct, frozen=True):
    """As the outcome and `doctor` show it. The keys are public."""

    engine: str
    gaps: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()


def is_within(path: str, folders: Iterable[str]) -> bool:
    return any(f"{path}/".startswith(f"{folder.rstrip('/')}/") for folder in folders)


def own_search_paths(
    environment: Mapping[str, str], folders: Sequence[str], resolve: Callable[[str], str]
) -> dict[str, str]:
    """Nothing in these folders hides another program, or is imported. A project's own Pi or Node is still found."""

    def is_goals(entry: str) -> bool:
        above = (resolve(entry[:end]) for end, mark in enumerate(f"{entry}/") if end and mark == "/")
        return not entry.startswith("/") or any(is_within(each, folders) for each in above)

    entries = {name: environment[name].split(":") for name in ("PATH", "PYTHONPATH") if name in environment}
    return {
        name: ":".join(sorted(each, key=is_goals) if name == "PATH" else filterfalse(is_goals, each))
        for name, each in entries.items()
    }


def withheld(names: Iterable[str], pi_models: str, passed: Sequence[str]) -> tuple[str, ...]:
    """`pi_models` is the text of Pi's models.json, which may name a variable as a provider's key."""
    own = set(re.findall(r'"apiKey"\s*:\s*"\$?\{?(\w+)\}?"', pi_models))
    return tuple(sorted(name for name in names if (_WITHHELD.fullmatch(name) or name in own) and name not in passed))


def gaps(policy: Policy, guarded: dict[str, str], granted: Sequence[str]) -> Iterator[str]:
    """Nothing can be refused inside a writable folder. `guarded` has the words for each path that should be."""
    for folder in policy.writable:
        inside = [path for path in guarded if is_within(path, [folder]) and not is_within(path, granted)]
        if outermost := [guarded[path] for path in inside if not is_within(path, set(inside) - {path})]:
            yield f"{folder} is writable, so the sandbox does not protect what lies in it: {', '.join(outermost)}"


def refusal_in(lines: Iterable[str], policy: Policy, locate: Callable[[str], tuple[str, str]]) -> str:
    """What to tell the model and the user. `locate` resolves a word, and gives the nearest path that exists."""
    for line in lines:
        for word in reversed(["".join(groups) for groups in re.findall(_PATH, line)]):
            path, existing = locate(word)
            is_program = line.startswith(f"{word}:") or ("/" not in word and path != existing)
            if not (is_program or policy.may_write(path) or path.startswith(("/dev/", "/proc/"))):
                if not policy.may_read_all_of(path) and (path == existing or is_within(path, policy.hidden)):
                    return refusal_to_read(path, policy)
                below = posixpath.relpath(path, existing).partition("/")[0]
                is_too_wide = path != existing and policy.is_above_hidden(existing)
                return _refusal(path, "writable", posixpath.join(existing, below) if is_too_wide else existing)
        if re.search(r"\bp?kill(all)?\b", line):
            return f"{REFUSAL} a signal to a process that this goal did not start. Leave that process alone."
    return ""


def refusal_to_read(path: str, policy: Policy) -> str:
    if is_within(path, policy.hidden):
        return _refusal(path, "readable", path)
    return f"{REFUSAL} {path} as a whole, since it holds credentials. Name a folder or file inside it."


def _refusal(path: str, access: Literal["readable", "writable"], to_open: str) -> str:
    return (
        f"{REFUSAL} {path}. Only the user can open it, with --{access} {to_open} or the setting {access}. "
        'Model: do without it, or use the action "ask" of the gauntlet tool.'
    )


def refusal_for_user(output: str) -> str | None:
    found = re.search(rf"(?m)^{REFUSAL} /.*(?= Model: )", output)
    return found[0] if found else None
