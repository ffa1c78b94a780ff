"""For a chapter's author: from a solution to the students' copy and the slides."""
