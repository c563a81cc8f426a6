"""Pretrained models as scorers. They need the extra `huggingface`; `loading.load` opens any."""
