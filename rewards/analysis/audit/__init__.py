"""Find the bugs and exploits in a reward. `engine.RULES` lists the rules.

Rules read numbers and structure, never a label's text or a policy's name. Scaling all weights together changes no
finding, and episodes that the log cut off are not ranked.

On a run too large for memory, returns, signs, dead terms, dominance and "never zero" are exact. Loops, freezes,
correlations and what a typical step pays come from a sample of whole episodes.
"""

from rewards.analysis.audit.engine import audit
from rewards.analysis.audit.finding import Finding

__all__ = ["Finding", "audit"]
