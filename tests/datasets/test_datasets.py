import pytest

from vi_helpers import datasets

ROWS = {
    "randhie": 20_190,
    "michelson": 100,
    "newcomb": 66,
    "old_faithful": 272,
    "challenger": 23,
    "eight_schools": 8,
    "horse_kicks": 280,
}


@pytest.mark.parametrize("name", ROWS)
def test_has_its_published_size_and_a_credit(name):
    assert len(datasets.load(name)) == ROWS[name]
    assert datasets.describe(name).startswith(name)


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match="randhie, sotu"):
        datasets.load("rand")
