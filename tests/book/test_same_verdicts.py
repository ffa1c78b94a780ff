"""Every exercise and family, through the page's own scripts, beside the checker as installed."""

import json

import pytest

from vi_helpers.book.in_browser.tasks import respond
from vi_helpers.checking import Checked, Formula
from vi_helpers.course.catalogue import installed
from vi_helpers.course.problems.families import families_in

pytestmark = pytest.mark.book

ASK = """async (requests) => {
  const { python } = await import("./_static/boxes/python.js");
  return Promise.all(requests.map(python.ask));
}"""
WORK_THROUGH = """async ([name, file]) => {
  const { chapterWork } = await import("./_static/boxes/chapter.js");
  const { answersIn } = await import("./_static/boxes/notebook.js");
  const work = chapterWork(await (await fetch(`_static/boxes/data/notebook-${name}.json`)).json());
  for (const [question, text] of answersIn(file, work).answers) question.text = text;
  const verdicts = {};
  for (const question of work.questions.filter((each) => each.toCheck)) {
    await question.check();
    verdicts[question.slot.key] = question.failure || question.verdict;
  }
  return verdicts;
}"""
TYPESET = """async (texts) => {
  const { prose } = await import("./_static/boxes/typeset.js");
  const isLeft = (made) => made.querySelector(".katex-error") || made.innerHTML.includes("$");
  return texts.filter((text) => isLeft(prose(text)));
}"""


@pytest.fixture(scope="module")
def tab(browser, address):
    page = browser.new_page()
    page.goto(f"{address}check.html")
    return page


def natively(requests):
    return [json.loads(respond(json.dumps(request))) for request in requests]


@pytest.mark.parametrize("name", installed().chapters)
def test_each_solution_passes_in_the_browser(tab, checkout, name):
    solution = (checkout / "solutions" / f"{name}.ipynb").read_text("utf-8")
    verdicts = tab.evaluate(WORK_THROUGH, [name, solution])
    exercises = installed().chapters[name].exercises
    assert list(verdicts) == [key for key, each in exercises.items() if isinstance(each, Checked)]
    for key, verdict in verdicts.items():
        assert not isinstance(verdict, str), (key, verdict)
        assert (verdict["status"], verdict["points"]) == ("correct", 1), (key, verdict)


def test_each_formula_as_text_and_its_mistakes_get_the_same_words(tab):
    requests = [
        {"task": "check exercise", "key": key, "worth": 1, "above": []}
        | {"source": f"{exercise.name} = {formula.written!r}"}
        for chapter in installed().chapters.values()
        for key, exercise in chapter.exercises.items()
        if isinstance(exercise, Formula)
        for formula in [exercise.right, *exercise._wrong[:2]]
    ]
    replies = tab.evaluate(ASK, requests)
    assert replies == natively(requests)
    assert [reply["status"] for reply in replies] == ["correct", "wrong", "wrong"] * (
        len(replies) // 3
    )


@pytest.mark.parametrize(
    "family",
    [family for folder in installed().folders.values() for family in families_in(folder)],
    ids=lambda family: family.name,
)
def test_each_family_draws_marks_and_typesets_alike(tab, family):
    which = {"family": family.name, "number": 7}
    assigned = {"family": family.name, "seed": "0123456789abcdef", "student_id": "Zoë 7"}
    requests = [{"task": "draw problem", "which": each} for each in (which, assigned)]
    slips = {}
    for letter, part in family.numbered(7).by_letter.items():
        answers = slips | {letter: part.formula.right.written}
        requests.append({"task": "check part", "which": which, "worth": 2, "answers": answers})
        slips = slips | {letter: part.formula._wrong[0].written}
    requests.append({"task": "check part", "which": which, "worth": 2, "answers": slips})

    replies = tab.evaluate(ASK, requests)
    assert replies == natively(requests)
    assert {reply["points"] for reply in replies[2:-1]} == {2}
    texts = [problem["setting"] for problem in replies[:2]]
    texts += [part[text] for part in replies[0]["parts"] for text in ("question", "solution")]
    assert tab.evaluate(TYPESET, texts) == []
