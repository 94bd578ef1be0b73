"""Verify certificates offline, as docs/reference/certificate.md specifies.

This shares no code with the gate or with the Go verifier. It proves that a
gate authorised a call, not that the certificate is unspent.
"""

from ._claims import Attestation, Certificate, Rejected, Span
from ._registry import Registry
from ._verify import Call, Report, Transcript, Verifier

__all__ = ["Attestation", "Call", "Certificate", "Registry", "Rejected", "Report", "Span", "Transcript", "Verifier"]
