from types import SimpleNamespace

import pytest
import torch
from fairseq import options
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.optim.sgd import SGD
from fairseq.trainer import Trainer
from omegaconf import OmegaConf

from fairseq_plugins.tasks.training_defaults import default_options
from fairseq_plugins.tasks.workarounds import make_config


@pytest.mark.parametrize(
    ("arch", "flags"), [("gcn_small", "--dropout 0"), ("transformer", "--optimizer adam --fp16")]
)
def test_skipping_the_defaults_gives_fairseqs_own_configuration(arch, flags):
    args = options.parse_args_and_arch(
        options.get_training_parser(),
        ["Jan's data", "--task", "morph_translation", "--arch", arch, *flags.split()],
        modify_parser=lambda parser: parser.set_defaults(**default_options(arch)),
    )
    quick, stock = make_config(args), convert_namespace_to_omegaconf(args)
    assert OmegaConf.to_container(quick) == OmegaConf.to_container(stock)


def test_a_trainer_on_the_cpu_clips_there_though_there_is_a_gpu(monkeypatch):
    weights = [torch.nn.Parameter(torch.zeros(1)) for _ in range(2)]
    weights[0].grad, weights[1].grad = torch.tensor([3.0]), torch.tensor([4.0])
    optimizer = SGD(SimpleNamespace(lr=[1], momentum=0, weight_decay=0), weights)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    trainer = SimpleNamespace(cuda=False, is_fsdp=False, optimizer=optimizer)
    assert Trainer.clip_grad_norm(trainer, 1.0) == 5
    assert [weight.grad.item() for weight in weights] == pytest.approx([0.6, 0.8])
