"""An assignment of notebook 03 and a sheet, and a class that hands it in through Canvas."""

import shutil

from assigning import LAB, SHEET, Week
from grading.deciding import decide
from handing_in import LABEL, grade, rows, write, zipped

from vi_helpers.grading.example import RIGHT, filled_in
from vi_helpers.grading.example_week import right_answers, worked_sheet

TERMS = 'notebooks = ["03"]\nproblems = ["mean_field.noisy_sum"]\n'  # 15 points, and 10
EXPLAIN, VARIANCE = "mean_field.explain", "mean_field.variance"


class Term:
    """As on Canvas, a download has only the files of each student's last attempt."""

    def __init__(self, folder, students=("101", "102"), seed="0123456789abcdef"):
        self.folder, self.out = folder, folder / "out"
        self.week = Week(folder, TERMS, seed)
        self.scheme, self.download, self.attachment = self.week.sheet, {}, 9000
        self.export(dict.fromkeys(students, ""))

    def export(self, scores, out_of="100"):
        lines = ["Student,ID,Section,Week 3 (1),Week 4 (2)", f"Points Possible,,,{out_of},100"]
        lines += [f"Same Name,{student},s,{score}," for student, score in scores.items()]
        write(self.folder, {"export.csv": "\n".join(lines)})

    def lab(self, essay="Because.", **changes):
        answers = RIGHT | {"explain": f"{LABEL} {essay}"} | changes
        return {LAB: filled_in(self.week.handed_out(LAB), answers)}

    def sheet(self, student, **changes):
        answers = right_answers(self.scheme, student) | changes
        return {SHEET: worked_sheet(self.week.handed_out(SHEET), student, answers)}

    def hand_in(self, student, files):
        self.download[student] = {}
        for name, work in files.items():
            self.attachment += 1
            self.download[student][f"namesame_{student}_{self.attachment}_{name}"] = work

    def set(self, terms):
        self.week.file.write_text(f'title = "Week 3"\n{TERMS}{terms}', "utf-8")

    def command(self, column="Week 3"):
        """What follows the submissions and the folder."""
        files = {name: work for each in self.download.values() for name, work in each.items()}
        write(self.folder, {"class.zip": zipped(files)})
        export = ["--gradebook", self.folder / "export.csv", "--column", column]
        return ["--assignment", self.week.file, *export]

    def grade(self, *options):
        return grade(self.folder / "class.zip", self.out, *self.command(), *options)

    def decide(self, *arguments, **options):
        return decide(self.out, *arguments, **options)

    def copy(self):
        """As it is given to an assistant."""
        shutil.rmtree(self.folder / "copy", ignore_errors=True)
        return shutil.copytree(self.out, self.folder / "copy")

    @property
    def upload(self):
        return {row["ID"]: float(row["Week 3 (1)"]) for row in rows(self.out / "upload.csv")[1:]}

    def page(self, name):
        return (self.out / name).read_text("utf-8")


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"]
    return {path: path.read_bytes() for path in files}
