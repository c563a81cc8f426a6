import math
from itertools import product

from fairseq_plugins.lm.spelling import SpellingModel


def test_all_spellings_share_at_most_the_whole_probability():
    model = SpellingModel(["ab", "b", "bab", "aa"])
    words = ("".join(letters) for size in range(9) for letters in product("ab", repeat=size))
    assert 0.2 < sum(math.exp(model.log_probability(word)) for word in words) <= 1


def test_short_words_are_not_cheap_and_long_or_strange_ones_cost_more():
    model = SpellingModel(["kočka", "kočky", "tečka", *map(str, range(97))])
    costs = [-model.log_probability(word) for word in ("1", "tečky", "tečkytečky", "猫猫猫猫猫")]
    assert costs[0] >= math.log(100)
    assert costs == sorted(costs) and costs[1] < costs[2] < costs[3] < math.inf
