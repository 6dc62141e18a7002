"""The columns that a recording of TRL has besides the dataset's and the reward functions'."""

from rewards.core.code.completions import TRL_ARGUMENTS

BATCH = "batch"  # a number for each batch that the trainer generated, in training or evaluation
TRAINER_STEP = "trainer_step"  # the updates made before the batch was generated
SPLIT = "split"  # "train" or "eval"
PROMPT_TOKENS, COMPLETION_TOKENS = "prompt_tokens", "completion_tokens"
KL = "trainer_kl"  # from the reference model, which RLOO takes off the reward
ARGUMENTS = TRL_ARGUMENTS  # JSON of what the reward functions were given for the completion, by keyword
DATASET_PREFIX = "dataset_"  # of a dataset's column whose own name is taken

# RLOO's reward_clip_range, as two params and a total. The KL term is added after the clip.
CLIP_PARAMS = ("clip_low", "clip_high")
CLIP = "clip(sum, clip_low, clip_high)"
CLIP_BEFORE_KL = f"clip(sum - buckets.{KL}, clip_low, clip_high) + buckets.{KL}"
