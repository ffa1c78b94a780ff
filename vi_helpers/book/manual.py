"""The pages of docs/, and a page for each file of the checkout that they link to."""

import re
import shutil
from pathlib import Path

from vi_helpers.checking import CourseError

CODE_OR_LINK = re.compile(r"^ *```.*?^ *```|`[^`\n]+`|\]\((?P<path>[^)#:\s]+)(?=[#)])", re.M | re.S)
PICTURES = (".png", ".jpg", ".svg")
LANGUAGES = {".py": "python", ".toml": "toml", ".yml": "yaml", ".js": "javascript"}
OUTSIDE_THE_CONTENTS = "---\norphan: true\nnosearch: true\n---\n\n"


def write(pages: Path, checkout: Path) -> list[str]:
    """Returns the manual's pages: those that the README lists in its order, and then the rest."""
    checkout = checkout.resolve()
    readme = (checkout / "README.md").read_text("utf-8")
    listed = [checkout / name for name in re.findall(r"\| \[.*?\]\((docs/[\w-]+\.md)\)", readme)]
    documents = list(dict.fromkeys([*listed, *sorted(checkout.glob("docs/*.md"))]))
    needed = [*documents, checkout / "LICENSE"]
    for path in needed:  # which grows, as links are found
        place = pages / _page_of(path, checkout)
        place.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix in PICTURES:
            shutil.copyfile(path, place)
        elif path.suffix != ".ipynb":
            text, linked = _with_links_to_pages(path, checkout)
            place.write_text(text if path in documents else OUTSIDE_THE_CONTENTS + text, "utf-8")
            needed += [each for each in dict.fromkeys(linked) if each not in needed]
    return [_page_of(path, checkout) for path in documents]


def _page_of(path: Path, checkout: Path) -> str:
    name = path.relative_to(checkout).as_posix()
    if path.suffix == ".ipynb":
        return path.name
    if name.startswith("docs/"):
        return name
    name = re.sub(r"(^|/)\.", r"\1", name)  # some hosts leave out what is hidden
    return f"files/{name}" if path.suffix in (".md", *PICTURES) else f"files/{name}.md"


def _with_links_to_pages(path: Path, checkout: Path) -> tuple[str, list[Path]]:
    """Its Markdown, and the files that it links to."""
    linked = []

    def to_page(found: re.Match[str]) -> str:
        if not found["path"]:
            return found[0]
        target = (path.parent / found["path"]).resolve()
        if not (target.exists() and target.is_relative_to(checkout)):
            raise CourseError(
                f"{path.name} links to {found['path']}, which is not in the checkout."
            )
        linked.append(target)
        return f"](/{_page_of(target, checkout)}"

    if path.suffix == ".md":
        return CODE_OR_LINK.sub(to_page, path.read_text("utf-8")), linked
    title = f"# `{path.relative_to(checkout).as_posix()}`\n\n"
    if path.is_dir():
        kinds = (".ipynb", ".md", *LANGUAGES)
        files = [each for each in sorted(path.iterdir()) if each.suffix in kinds]
        rows = [f"- [`{each.name}`](/{_page_of(each, checkout)})\n" for each in files]
        return title + "".join(rows), files
    language = LANGUAGES.get(path.suffix, "text")
    return f"{title}``````{language}\n{path.read_text('utf-8')}\n``````\n", []
