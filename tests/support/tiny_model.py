"""A real sentence-transformers model that is small enough to build in a test."""

import string


def save_encoder(folder, seed, *, pool_prompt=True):
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    torch.manual_seed(seed)
    config = BertConfig(
        vocab_size=len(tokens), hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64
    )
    BertModel(config).save_pretrained(folder)
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    modules = [Transformer(str(folder), max_seq_length=128), Pooling(32, include_prompt=pool_prompt)]
    prompts = {"query": "q " * (1 if pool_prompt else 60), "document": "d "}
    SentenceTransformer(modules=modules, prompts=prompts, device="cpu").save(str(folder), create_model_card=False)
    return str(folder)


def save_language_model(folder):
    """Random weights in the built-in model's architecture, with a tokenizer of single bytes."""
    import torch
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import GraniteConfig, GraniteForCausalLM, PreTrainedTokenizerFast

    tokens = ["<|end|>", "<|role|>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({token: number for number, token in enumerate(tokens)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer.add_special_tokens(tokens[:2])
    template = "{% for each in messages %}<|role|>{{ each['content'] }}<|end|>{% endfor %}<|role|>"
    wrapped = PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token=tokens[0], chat_template=template)
    wrapped.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "intermediate_size": 192, "num_hidden_layers": 2, "num_attention_heads": 2}
    ends = {"bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
    config = GraniteConfig(vocab_size=len(tokens), max_position_embeddings=4096, **sizes, **ends)
    GraniteForCausalLM(config).save_pretrained(folder)
    return str(folder)
