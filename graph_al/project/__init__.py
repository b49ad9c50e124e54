"""Keeps a labelling project in a folder: its graph, its history of votes, and a model of both.

`project.Project` is the entry point. Each layer imports only from those listed after it:

- `session` serves annotators who answer one node at a time.
- `project` is the public interface.
- `operations` creates and updates a project, draws batches and records votes.
- `reports` computes predictions, audits and the status.
- `team` assigns nodes to annotators, invites them and measures their agreement.
- `store` and `state` give the project as of its latest journal entry.
- `history` replays the journal, and `model` fits a learner to the votes.
- `storage` reads and writes the files.
"""
