"""The fairseq task and its data. Importing this registers the whole plugin with fairseq."""

from fairseq_plugins.criterions import factored_cross_entropy as factored_cross_entropy
from fairseq_plugins.criterions import smoothed_cross_entropy as smoothed_cross_entropy
from fairseq_plugins.tasks import language_task as language_task
from fairseq_plugins.tasks import optimization as optimization
from fairseq_plugins.tasks import scorers as scorers
from fairseq_plugins.tasks import translation_task as translation_task
