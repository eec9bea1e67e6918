"""What the handler sees in place of each code."""

from locales.interface import tr
from locales.language import marked

_NAMES = {
    # Where a case stands
    "no-letter": marked("No letter needed"),
    "to-send": marked("Letter to send"),
    "held": marked("Held"),
    "sent": marked("Letter sent"),
    "received": marked("Contest received"),
    "acknowledged": marked("Acknowledged"),
    "under-review": marked("Under review"),
    "waiting": marked("Waiting"),
    "reopened": marked("Reopened"),
    "awaiting-approval": marked("Awaiting approval"),
    "to-answer": marked("Response to send"),
    "referred": marked("Referred"),
    "closed": marked("Closed"),
    # Letters
    "decline": marked("Decline notice"),
    "account-change": marked("Notice of an account change"),
    "counteroffer": marked("Counteroffer"),
    "incomplete": marked("Notice of an incomplete application"),
    "premium": marked("Premium letter"),
    "corrected": marked("Corrected notice"),
    "explanation": marked("Full explanation"),
    "acknowledgement": marked("Acknowledgment"),
    "delay": marked("Delay notice"),
    "summary-resolution": marked("Summary resolution"),
    "final-response": marked("Final response"),
    # Clocks
    "notice": marked("Send the notice"),
    "acknowledge": marked("Acknowledge"),
    "answer": marked("Answer"),
    # Outcomes
    "approved": marked("Approved"),
    "declined": marked("Declined"),
    "upheld": marked("Upheld"),
    "partly-upheld": marked("Partly upheld"),
    "not-upheld": marked("Not upheld"),
    "withdrawn": marked("Withdrawn"),
    "confirmed": marked("Confirmed"),
    "varied": marked("Varied"),
    "overturned": marked("Overturned"),
    # Root causes
    "customer-data": marked("Customer's data"),
    "bureau-data": marked("Bureau's data"),
    "staff-error": marked("Staff error"),
    "system-fault": marked("System fault"),
    "model-or-policy": marked("Model or policy"),
    "communication": marked("Poor communication"),
    "no-fault": marked("No fault"),
    # Particulars
    "phone": marked("Phone"),
    "letter": marked("Letter"),
    "email": marked("Email"),
    "web": marked("Website"),
    "in-person": marked("In person"),
    "other": marked("Other"),
    "health": marked("Health"),
    "life-event": marked("Life event"),
    "resilience": marked("Low resilience"),
    "capability": marked("Low capability"),
    "data": marked("Data request"),
    "hardship": marked("Hardship"),
}


def name_of(code: str) -> str:
    return tr(_NAMES[code]) if code in _NAMES else code
