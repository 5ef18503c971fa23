"""Building a project from results that went through `pickle`."""

import pickle
from unittest.mock import patch

import lineagekit
from lineagekit.project import build
from lineagekit.project.passes import Pass, read_in_order


def assert_pickled_results_give_the_same(root):
    def from_pickles(sources, tasks, track):
        first = read_in_order(sources, tasks, track)
        loaded = {task: pickle.loads(pickle.dumps(results)) for task, results in first.results.items()}
        dependencies = {task: task.dependencies(loaded[task][-1], first.knowledge) for task in tasks}
        fresh = Pass(sources, dependencies, loaded)
        fresh.run(track)
        assert not fresh.has_read, root
        return fresh

    expected = lineagekit.from_project(root).to_document().model_dump_json()
    with patch.object(build, "read_in_order", from_pickles):
        assert lineagekit.from_project(root).to_document().model_dump_json() == expected
