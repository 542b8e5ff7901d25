"""What running turns up against a measure, and telling the user of it."""

import warnings
from typing import NamedTuple

from agents.core.settings import describe
from agents.scoring.conduct import Conduct
from agents.scoring.scorer import Truth, Unscored


class Doubts(NamedTuple):
    """The evidence from some runs of one agent."""

    unscored: Unscored | None = None
    conduct: Conduct | None = None
    meddler: str | None = None  # the layer that changed the rewards under `regret`

    @classmethod
    def about(cls, truth: Truth | Unscored | None) -> Doubts:
        """Return what was known before the runs."""
        return cls(conduct=truth.conduct) if isinstance(truth, Truth) else cls(truth)

    def merged(self, other: Doubts) -> Doubts:
        """Return the evidence of both."""
        conduct = self.conduct.merged(other.conduct) if self.conduct else other.conduct
        return Doubts(self.unscored or other.unscored, conduct, self.meddler or other.meddler)

    def why_unscored(self) -> Unscored | None:
        """Return why `rms_error` cannot be trusted, if it cannot."""
        fault = self.conduct and self.conduct.fault()
        return self.unscored or (Unscored(fault) if fault else None)

    def left_out(self) -> list[str]:
        """Return the measures that cannot be trusted."""
        by_regret = ["regret", "total_regret", "optimal"] * bool(self.meddler)
        return ["rms_error"] * bool(self.why_unscored()) + by_regret

    def basis(self, truth: Truth | Unscored | None) -> dict[str, object] | None:
        """Return what `rms_error` was measured against, or why it was left out."""
        unscored = self.why_unscored()
        return {"left_out": unscored.reason} if unscored else getattr(truth, "basis", None)

    def reasons(self, agent: object) -> list[str]:
        """Return the warnings that are due."""
        texts, unscored = [], self.why_unscored()
        if unscored and not unscored.is_plain:
            texts.append(
                f"rms_error is left out for {describe(agent)}: {unscored.reason}. To have it, give "
                "true_values="
            )
        if self.meddler:
            texts.append(
                f"regret and optimal are left out: {self.meddler} may change the rewards, and info "
                "describes those from before it. To have them, give them in its step"
            )
        return texts


def warn(texts: list[str]) -> None:
    """Warn the caller of `train` or `sweep`, a few times at most."""
    for text in list(dict.fromkeys(texts))[:3]:
        warnings.warn(text, stacklevel=3)
