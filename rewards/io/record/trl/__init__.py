"""Record TRL's trainers: `hooks` watch them, `processes` bring their rows together, and `batches` write those."""

from rewards.io.record.trl.hooks import attach, wrap_rewards

__all__ = ["attach", "wrap_rewards"]
