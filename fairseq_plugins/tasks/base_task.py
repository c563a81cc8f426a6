"""What both of our tasks add to fairseq's training."""

from typing import Any

import torch
from fairseq.models import BaseFairseqModel
from fairseq.optim import AMPOptimizer
from fairseq.tasks import FairseqTask

from fairseq_plugins.models.direction import is_right_to_left, set_direction, with_reversed_targets
from fairseq_plugins.tasks import resuming, workarounds
from fairseq_plugins.tasks.best_checkpoints import fill_free_place
from fairseq_plugins.tasks.checkpoint_checks import check_model

workarounds.install()


class BaseTask(FairseqTask):
    """Its options are at least those of `BaseTaskConfig`."""

    resume = staticmethod(resuming.resume)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> BaseFairseqModel:
        check_model(cfg)
        model = super().build_model(cfg, from_checkpoint)
        set_direction(model, self.cfg.right_to_left)
        return model

    def batch_for(self, model: BaseFairseqModel, sample: dict[str, Any]) -> dict[str, Any]:
        return with_reversed_targets(sample) if is_right_to_left(model) else sample

    def train_step(
        self, sample: dict[str, Any], model: Any, criterion: Any, *args: Any, **options: Any
    ) -> Any:
        # Around the criterion, since fairseq switches off any autocast that is around itself.
        def in_bf16(model: Any, batch: dict[str, Any]) -> Any:
            with torch.autocast(batch["target"].device.type, torch.bfloat16):
                return criterion(model, batch)

        loss_of = in_bf16 if self.cfg.bf16_autocast else criterion
        return super().train_step(self.batch_for(model, sample), model, loss_of, *args, **options)

    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        if not isinstance(optimizer, AMPOptimizer):
            return super().optimizer_step(optimizer, model, update_num)
        # Its own step names another optimiser than its clipping did, and so unscales twice.
        optimizer.scaler.step(optimizer.optimizer)
        return optimizer.scaler.update()

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: Any) -> tuple[Any, ...]:
        return super().valid_step(self.batch_for(model, sample), model, criterion)

    def get_checkpoint_dict(self) -> dict[str, Any]:
        return {type(self).__name__: workarounds.patience_state()}

    def set_checkpoint_dict(self, state: dict[str, float]) -> None:
        workarounds.restore_patience(state)

    def post_save(self, cp_path: str, num_updates: int) -> None:
        fill_free_place(cp_path, num_updates)
