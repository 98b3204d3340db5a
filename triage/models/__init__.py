from triage.models.change_plans import ChangePlan, Checklist
from triage.models.coverage import BlindSpot, Inspection, Touch
from triage.models.incidents import Cause, Clearance, Incident, Marking
from triage.models.inquiries import Comparison, RowGroup, Trace
from triage.models.messages import Destination, Message, Webhook, WebhookCall
from triage.models.notices import Check, Notice, OffValue, Policy
from triage.models.outlines import OutlineCopy
from triage.models.pauses import GateAsk, Pause
from triage.models.replay import CommandTemplate, Step

__all__ = [
    "BlindSpot",
    "Cause",
    "ChangePlan",
    "Check",
    "Checklist",
    "Clearance",
    "CommandTemplate",
    "Comparison",
    "Destination",
    "GateAsk",
    "Incident",
    "Inspection",
    "Marking",
    "Message",
    "Notice",
    "OffValue",
    "OutlineCopy",
    "Pause",
    "Policy",
    "RowGroup",
    "Step",
    "Touch",
    "Trace",
    "Webhook",
    "WebhookCall",
]
