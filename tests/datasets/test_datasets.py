import pytest
from sklearn.datasets import load_diabetes, load_digits

from vi_helpers import datasets

ROWS = {
    "randhie": 20_190,
    "michelson": 100,
    "newcomb": 66,
    "old_faithful": 272,
    "challenger": 23,
    "eight_schools": 8,
    "horse_kicks": 280,
    "radon": 919,
    "digits": 1797,
    "diabetes": 442,
}


@pytest.mark.parametrize("name", ROWS)
def test_has_its_published_size_and_a_credit(name):
    assert len(datasets.load(name)) == ROWS[name]
    assert datasets.describe(name).startswith(name)


def test_the_digits_are_those_of_scikit_learn():
    theirs, ours = load_digits(), datasets.load("digits")
    assert (ours["digit"] == theirs.target).all() and (ours.iloc[:, 1:] == theirs.data).all(
        axis=None
    )


def test_the_diabetes_data_are_those_of_scikit_learn():
    theirs = load_diabetes(scaled=False, as_frame=True).frame
    assert (datasets.load("diabetes").to_numpy() == theirs.to_numpy()).all()


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match="radon, randhie, sotu"):
        datasets.load("rand")
