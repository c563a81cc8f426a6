"""Dependency trees of toy sentences, and their CoNLL-U form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field


@dataclass(eq=False)
class Word:
    form: str
    lemma: str
    tag: str
    features: dict[str, str] = field(default_factory=dict)
    head: Word | None = None
    relation: str = "root"

    def under(self, head: Word, relation: str) -> Word:
        self.head, self.relation = head, relation
        return self


def uninflected(form: str, tag: str, **features: str) -> Word:
    return Word(form, form, tag, features)


def root_of(words: Sequence[Word]) -> Word:
    return next(word for word in words if word.head is None)


def attach(words: list[Word], head: Word, relation: str) -> list[Word]:
    """Hang a phrase, unless it is empty, under `head`."""
    if words:
        root_of(words).under(head, relation)
    return words


def text_of(words: Sequence[Word]) -> str:
    return "".join(" " * (word.tag != "PUNCT") + word.form for word in words).lstrip()


def conllu_lines(words: Sequence[Word], sentence_id: str) -> Iterator[str]:
    yield f"# sent_id = {sentence_id}"
    yield f"# text = {text_of(words)}"
    for number, word in enumerate(words, 1):
        features = "|".join(f"{name}={value}" for name, value in sorted(word.features.items()))
        head = words.index(word.head) + 1 if word.head else 0
        touches_next = number < len(words) and words[number].tag == "PUNCT"
        columns = (number, word.form, word.lemma, word.tag, "_", features or "_", head)
        misc = "SpaceAfter=No" if touches_next else "_"
        yield "\t".join(map(str, (*columns, word.relation, "_", misc)))
    yield ""
