"""Audit entries in words."""

from typing import Any

from lineage_core.models import AuditEntry
from lineage_core.wording import count, some

_SENTENCES = {
    "incident.open": "opened the incident on {causes}",
    "incident.join": "reported “{title}” on {causes}, which joined this incident",
    "incident.change": "set {changes}",
    "incident.narrow": "narrowed it to {columns} of {dataset}",
    "incident.widen": "widened it to all of {dataset}",
    "incident.acknowledge": "acknowledged it",
    "incident.comment": "commented",
    "incident.pause": "paused {datasets}",
    "incident.resume": "resumed {datasets}",
    "incident.notify": "sent a message to {teams}",
    "incident.close": "closed it as {outcome}",
    "incident.reopen": "reopened it",
    "mark.add": "marked {count} as suspect",
    "mark.withdraw": "withdrew the mark from {outputs}",
    "output.mark": "marked {outputs}",
    "output.clear": "cleared {outputs}",
    "gate.pass": "got through the gate for {datasets}, on the replay pass",
    "gate.override": "overrode the gate for {datasets}",
    "step.done": "found the replay done for {steps}",
    "step.undone": "found the replay needed again for {steps}",
    "step.tick": "ticked {steps}",
    "step.untick": "took back the tick on {steps}",
    "message.delivered": "delivered the message to {to}",
    "message.failed": "could not deliver the message to {to}{passed_to}",
    "webhook.delivered": "told {to} of the {what}",
    "webhook.failed": "could not tell {to} of the {what}",
    "user.add": "added {subject} as {terms}",
    "user.change": "made {subject} {terms}",
    "user.link": "made a sign-in link for {subject}",
    "user.password": "set their password",
    "user.deactivate": "deactivated {subject}",
    "user.reactivate": "reactivated {subject}",
    "user.connect": "connected {subject} to their account at the provider",
    "user.disconnect": "disconnected {subject} from their account at the provider",
    "token.create": "made the {subject}, as {terms}",
    "token.revoke": "revoked the {subject}",
}


def entry_text(entry: AuditEntry) -> str:
    """Follows the actor's name."""
    if entry.action not in _SENTENCES:
        return f"{entry.action} {entry.subject}"
    told = {name: _told(name, value) for name, value in entry.details.items()}
    return _SENTENCES[entry.action].format_map({"subject": entry.subject, **told})


def _told(name: str, value: Any) -> str:
    match name:
        case "datasets":
            return some([dataset for _, dataset in value]) or "all that turns up downstream"
        case "changes":
            return ", ".join(
                f"the {field} to {new or 'nobody'}" for field, new in sorted(value.items())
            )
        case "count":
            return count(value, "output")
        case "terms":
            limit, end = some(value["namespaces"]), value.get("expires_at")
            within, until = limit and f" in {limit}", f" until {end[:10]}" if end else ""
            return f"{value['role']}{within}{until}"
        case "passed_to":
            return f", and passed it to {value}" if value else ""
    return some(value) if isinstance(value, list) else str(value)
