"""Real TRL trainers around a random model that is small enough to train in a moment."""

import torch
from datasets import Dataset
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, LlamaForSequenceClassification, PreTrainedTokenizerFast
from trl import GRPOConfig, GRPOTrainer, RLOOConfig, RLOOTrainer

WORDS = ["<pad>", "<end>", "<unknown>", "so", "well", "then", "<think>", *(f"<answer>{n}</answer>" for n in (1, 2, 3))]
CHAT = "{% for message in messages %}{{ message.content }} {% endfor %}"


def tokenizer():
    words = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, unk_token="<unknown>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    special = {"pad_token": "<pad>", "eos_token": "<end>", "unk_token": "<unknown>"}
    return PreTrainedTokenizerFast(tokenizer_object=words, chat_template=CHAT, **special)


def model(kind=LlamaForCausalLM, **more):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    tokens = {"vocab_size": len(WORDS), "pad_token_id": 0, "eos_token_id": 1, "bos_token_id": None}
    return kind(LlamaConfig(**sizes, **tokens, **more))


def reward_model():
    return model(LlamaForSequenceClassification, num_labels=1, initializer_range=0.5, name_or_path="lab/judge")


def dataset(chat=False):
    questions = ["so " * (1 + index % 3) + "then" for index in range(8)]
    system = {"role": "system", "content": "well"}
    return Dataset.from_dict(
        {
            "prompt": [[system, {"role": "user", "content": it}] for it in questions] if chat else questions,
            "answer": [1, 2, 3, 1, 2, None, 3, 1],
            "topic": ["sums", "shapes"] * 4,
            "spellings": [["1", "one"], ["2"], ["3", "three", "III"], ["1"]] * 2,
            "limits": [{"words": 3 + index % 2, "unit": "word"} for index in range(8)],
        }
    )


def text_of(completion):
    return completion if isinstance(completion, str) else completion[0]["content"]


def length(completions, **_):
    return [len(text_of(completion)) / 10 for completion in completions]


def hedges(completions, answer, **_):
    """Missing where the dataset has no answer."""
    return [gold and text_of(it).count("well") for it, gold in zip(completions, answer, strict=True)]


def trainer(folder, functions, *, rloo=False, chat=False, data=None, **settings):
    """Three steps of 8 completions, in groups of 4."""
    defaults = {
        "max_steps": 3,
        "per_device_train_batch_size": 8,
        "per_device_eval_batch_size": 8,
        "num_generations": 4,
        "max_completion_length": 6,
        "learning_rate": 0.05,
        "logging_steps": 1,
        "use_cpu": True,
        "bf16": False,
        "gradient_checkpointing": False,
        "save_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
    }
    config, kind = (RLOOConfig, RLOOTrainer) if rloo else (GRPOConfig, GRPOTrainer)
    arguments = config(str(folder / "output"), **defaults | settings)
    policy = model()
    if arguments.beta:  # the trainer loads its reference model from where the policy came from
        policy.save_pretrained(folder / "start")
        policy = str(folder / "start")
    data = data or dataset(chat)
    return kind(
        policy,
        reward_funcs=list(functions),
        args=arguments,
        train_dataset=data,
        eval_dataset=data.select(range(4)),
        processing_class=tokenizer(),
        reward_processing_classes=[tokenizer() if isinstance(it, torch.nn.Module) else None for it in functions],
    )


def trained(trainer):
    """Train, and give the completions and advantages that the trainer itself keeps for its log, in order."""
    trainer._logs["completion"], trainer._logs["advantages"] = [], []  # in place of queues of the last batch
    trainer.train()
    return [text_of(completion) for completion in trainer._logs["completion"]], trainer._logs["advantages"]
