"""For tests that work a derivation's result out afresh, and so have no working to show."""

from vi_helpers.checking.kinds.derivation import UNSURE


def has_the_result(verdict):
    return verdict.status == "incomplete" or verdict.for_marker == UNSURE
