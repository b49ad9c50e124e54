"""An independent account of what a project's history amounts to. It imports nothing of graph_al."""

from dataclasses import dataclass, field

REVIEWER, PROGRAMS = "reviewer", ("gpt", "bert")


@dataclass
class Drawn:
    """An audit, with all that held when it was drawn."""

    nodes: list
    predicted: dict
    setup: dict
    active: frozenset
    renamings: int
    ended_after: int | None = None


@dataclass
class Reference:
    """Keeps the steps of a history, and works everything out anew from them after each one."""

    first_classes: list
    nodes: set
    setup: dict
    steps: list = field(default_factory=list)  # (number or None, kind, what)
    undone: set = field(default_factory=set)
    audits: list = field(default_factory=list)
    count: int = 1

    def record(self, kind, what):
        """Append a step, and return its number. A renaming has none."""
        self.count += kind != "rename"
        self.steps.append((None if kind == "rename" else self.count, kind, what))
        return self.steps[-1][0]

    def active(self, *kinds):
        return {n for n, kind, _ in self.steps if n and kind in (kinds or [kind])} - self.undone

    def renamings(self):
        return [what for _, kind, what in self.steps if kind == "rename"]

    def replay(self):
        """Return the classes, and the votes as (number, annotator, node, class), oldest first."""
        classes, votes = list(self.first_classes), []
        for number, kind, what in (step for step in self.steps if step[0] not in self.undone):
            if kind in ("rename", "merge"):
                old, new = what
                classes = list(dict.fromkeys(new if name == old else name for name in classes))
                votes = [(*vote[:3], new if vote[3] == old else vote[3]) for vote in votes]
            elif kind == "withdrawal":
                votes = [vote for vote in votes if vote[1:3] != (REVIEWER, what)]
            else:
                votes += [(number, what[0], *row) for row in what[1].items()]
        return classes, votes

    def standing(self, of_programs=False, until=float("inf")):
        """Return each node's standing answers by annotator. None is a skip."""
        by_node = {}
        for number, annotator, node, answer in self.replay()[1]:
            if (annotator in PROGRAMS) == of_programs and number <= until:
                if not annotator and answer:
                    by_node[node] = {}
                by_node.setdefault(node, {})[annotator] = answer
        return by_node

    def possible_labels(self):
        """Return for each labelled node the classes that its label may be: one, unless disputed."""
        return {
            node: {answers[REVIEWER]} if REVIEWER in answers else set(answers.values()) - {None}
            for node, answers in self.standing().items()
            if node in self.nodes and any(answers.values())
        }

    def draw(self, nodes, predicted):
        active, renamings = frozenset(self.active()), len(self.renamings())
        self.audits.append(Drawn(nodes, predicted, dict(self.setup), active, renamings))

    def standing_audits(self):
        """Leave out the audits that were undone with the answers just before them."""
        by_people = {number for number, kind, _ in self.steps if kind == "answers"}
        return [a for a in self.audits if max(a.active, default=0) not in by_people & self.undone]

    def waiting(self):
        running = (audit for audit in self.standing_audits() if audit.ended_after is None)
        return {node for audit in running for node in audit.nodes} & self.nodes - {*self.standing()}

    def is_current(self, audit):
        withdrawals = {number for number, kind, _ in self.steps if kind == "withdrawal"}
        return (
            audit.setup == self.setup
            and audit.active - withdrawals <= self.active()
            and self.active("merge", "program") <= audit.active
        )

    def quoted(self):
        """Return the predictions, by node, that the quoted audit scores. It is empty if none is."""
        pools, labelled = {}, self.possible_labels()
        for audit in filter(self.is_current, self.standing_audits()):
            pool = pools.setdefault(audit.active, {})
            answered = self.standing(until=audit.ended_after or float("inf"))
            for node in audit.nodes:
                if node not in answered:
                    break
                if node in labelled:
                    pool[node] = audit.predicted[node]
                    for old, new in self.renamings()[audit.renamings :]:
                        pool[node] = new if pool[node] == old else pool[node]
        return next(filter(None, reversed(pools.values())), {})
