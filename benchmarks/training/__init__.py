"""What learners do under a reward with a loophole and under its fix: python -m benchmarks.training."""
