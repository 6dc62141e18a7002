"""Find the bugs and exploits in a reward. `engine.RULES` lists the rules."""

from rewards.analysis.audit.engine import audit
from rewards.analysis.audit.finding import Finding

__all__ = ["Finding", "audit"]
