"""Every kind of review, in the order in which they are applied to a student's result."""

from vi_helpers.grading.review.attached_answers import AttachedAnswers
from vi_helpers.grading.review.base import Review
from vi_helpers.grading.review.changed_answers import ChangedAnswers
from vi_helpers.grading.review.drafts import Drafts
from vi_helpers.grading.review.falling_scores import FallingScores
from vi_helpers.grading.review.file_owners import FileOwners
from vi_helpers.grading.review.hidden_overrides import HiddenOverrides
from vi_helpers.grading.review.lapsed_totals import LapsedTotals
from vi_helpers.grading.review.replaced_files import ReplacedFiles
from vi_helpers.grading.review.roster import Roster
from vi_helpers.grading.review.similarity import Similarity
from vi_helpers.grading.review.unread_files import UnreadFiles
from vi_helpers.grading.review.versions import Versions

KINDS: list[type[Review]] = [
    # Which work counts
    LapsedTotals,  # a score for everything was given for other work
    Versions,  # a notebook was handed in more than once. This adds the marks of the right one
    AttachedAnswers,  # a written answer may be in a photo or a document
    UnreadFiles,  # a file could not be graded. This adds a 0 for whatever is then missing
    ChangedAnswers,  # an answer has changed since a person marked it
    ReplacedFiles,  # files that were replaced during a review have come back
    # Whose it is
    Roster,  # the files match no row of the gradebook, or may be a team's
    Drafts,  # the platform says that the work was never submitted
    FileOwners,  # a file may be another student's
    # Whether the score stands
    HiddenOverrides,  # one marker's score for everything hides another's override
    Similarity,  # the work is like a classmate's, or like the published solution
    FallingScores,  # a finished score would fall. It is last, since it waits for all the others
]
