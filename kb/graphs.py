"""Two graph walks that never recurse. The libraries that have them take longer to import than a small query."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def reachable(starts: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]) -> list[Vertex]:
    """The starts and all that they lead to, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for vertex in found:
        for successor in successors(vertex):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found


def strong_components(
    starts: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]
) -> Iterator[list[Vertex]]:
    """Each strongly connected component, after those that it leads to (Gabow's method)."""
    position: dict[Vertex, int] = {}
    finished: set[Vertex] = set()
    path: list[Vertex] = []
    boundaries: list[int] = []
    walks: list[tuple[int, Iterator[Vertex]]] = [(-1, iter(starts))]
    while walks:
        here, onward = walks[-1]
        for vertex in onward:
            if vertex not in position:
                position[vertex] = len(path)
                boundaries.append(len(path))
                walks.append((len(path), iter(successors(vertex))))
                path.append(vertex)
                break
            while vertex not in finished and boundaries[-1] > position[vertex]:
                boundaries.pop()
        else:
            walks.pop()
            if boundaries and boundaries[-1] == here:
                component = path[boundaries.pop() :]
                del path[here:]
                finished.update(component)
                yield component[::-1]
